#include "inspector/decoder/mono/decoder/mono_decoder.h"

#include "inspector/decoder/common.h"
#include "inspector/decoder/errors.h"
#include "inspector/decoder/mono/arch/arch.h"
#include "inspector/decoder/mono/boehm/boehm.h"
#include "inspector/decoder/mono/execution/threads.h"
#include "inspector/decoder/mono/layout/derived/derived.h"
#include "inspector/decoder/mono/layout/stripped/checks.h"
#include "inspector/decoder/mono/layout/stripped/stripped.h"
#include "inspector/decoder/mono/lines/locate.h"
#include "inspector/decoder/mono/metadata/assemblies.h"
#include "inspector/decoder/mono/metadata/fields.h"
#include "inspector/decoder/mono/metadata/names.h"
#include "inspector/decoder/mono/metadata/root_names.h"
#include "inspector/decoder/mono/metadata/statics.h"
#include "inspector/decoder/mono/sgen/sgen.h"
#include "inspector/decoder/mono/stacks/imports.h"
#include "symbols/errors.h"

#include <stdio.h>

static const struct mono_collector *const COLLECTORS[] = {&sgen_collector, &boehm_collector};

struct mono_decoder {
    struct mono mono;
    struct decoder_operations operations;
    char version[32];
    struct error no_dwarf; // why a stripped Mono's layout is not from DWARF
    // What read_parts leaves to name_parts.
    struct root_namer roots;
    frame_code_list frames;
    struct code_tables code_tables; // for lines, and for naming the frames of exceptions
};

static struct mono_decoder *self_of(struct decoder *decoder)
{
    return (struct mono_decoder *)decoder;
}

static void drop_unnamed_parts(struct mono_decoder *self)
{
    mono_root_namer_clear(&self->roots);
    vector_free(&self->frames);
    mono_code_tables_free(&self->code_tables);
}

static void destroy(struct decoder *decoder)
{
    drop_unnamed_parts(self_of(decoder));
    map_free(&mono_of(decoder)->image_states);
    mono_forget_symbol_files(mono_of(decoder));
    mono_of(decoder)->collector->release(mono_of(decoder));
    free(mono_of(decoder)->collector_state);
    derivation_close(mono_of(decoder)->derivation);
    stripped_mono_close(mono_of(decoder)->stripped);
    free(decoder);
}

static enum stop_quality classify_stop(struct decoder *decoder)
{
    struct mono *mono = mono_of(decoder);
    // Freeing an app domain takes its objects out of the heap, as a collection would.
    return mono_is_freeing_domain(mono) ? STOP_IN_COLLECTION : mono->collector->classify_stop(mono);
}

static const char *read_native_name(struct decoder *decoder, struct heap *heap,
                                    enum native_kind kind, address_t address)
{
    if (kind == NATIVE_CODE || kind == NATIVE_CODE_RECORD)
        return mono_name_traced_code(mono_of(decoder), heap, &self_of(decoder)->code_tables, kind,
                                     address);
    return mono_read_native_name(mono_of(decoder), heap, kind, address);
}

static void read_native_memory(struct decoder *decoder, struct heap *heap,
                               runtime_block_list *blocks)
{
    mono_list_runtime_blocks(mono_of(decoder), blocks);
    mono_read_imports(mono_of(decoder), heap);
}

static const struct class_operations class_operations = {
    .read_ancestry = mono_read_ancestry,
    .read_loaded_classes = mono_read_loaded_classes,
    .read_defined_classes = mono_read_defined_classes,
    .read_program_assemblies = mono_read_program_assemblies,
    .read_sync_calls = mono_read_sync_calls,
    .read_static_fields = mono_read_static_fields,
    .read_native_name = read_native_name,
    .read_native_memory = read_native_memory,
    .read_override_name = mono_override_name,
};

static bool count_throws(struct decoder *decoder, uint32_t *count)
{
    struct mono *mono = mono_of(decoder);
    const struct execution_layout *layout = &mono->layout.execution;
    address_t counters = layout->counters.pointer.address && layout->counters.throws.exists
                             ? peek_variable(mono, layout->counters.pointer)
                             : 0;
    return counters && target_read(decoder->target, counters + layout->counters.throws.offset,
                                   count, sizeof *count) == sizeof *count;
}

// The way out of any trouble with a stripped Mono is its debug information.
static bool explain_stripped(struct mono_decoder *self, struct error *error)
{
    if (!error || error->kind != ERROR_UNREADABLE)
        return false;
    return error_raise(error, self->no_dwarf.kind, "%s; %s", self->no_dwarf.cause, error->cause);
}

static bool read_spaces(struct decoder *decoder, struct heap *heap, struct error *error)
{
    struct mono_decoder *self = self_of(decoder);
    if (self->mono.derivation ? !derivation_advance(self->mono.derivation, heap->parts, error)
                              : !mono_confirm_layout(&self->mono, error))
        return explain_stripped(self, error);
    heap->has_built_in_layout = self->mono.stripped;
    map_free(&self->mono.image_states);
    self->mono.image_states = (struct map){0};
    mono_forget_symbol_files(&self->mono);
    heap->class_operations = &class_operations;
    heap->runtime_name = "mono";
    heap->runtime_version = arena_format(&heap->arena, "%s", self->version);
    return self->mono.collector->read_spaces(&self->mono, heap, error);
}

static void read_parts(struct decoder *decoder, struct heap *heap)
{
    struct mono_decoder *self = self_of(decoder);
    struct mono *mono = &self->mono;
    drop_unnamed_parts(self);
    if (mono->stripped)
        stripped_mono_add_gaps(mono->stripped, heap);
    if (self->mono.derivation)
        derivation_report(self->mono.derivation, heap->parts, heap);
    struct map thread_by_statics = {0};
    if (heap->parts & (PART_THREADS | PART_PINNING_ROOTS | PART_ROOTS | PART_AREAS))
        mono_read_threads(mono, heap, &self->frames, &thread_by_statics);
    mono->collector->read_parts(mono, heap, &thread_by_statics, &self->roots);
    map_free(&thread_by_statics);
    if (heap->parts & PART_STATICS)
        mono_read_statics(mono, heap);
    if (heap->parts & PART_DOMAINS)
        mono_read_app_domains(mono, heap);
}

static void name_parts(struct decoder *decoder, struct heap *heap)
{
    struct mono_decoder *self = self_of(decoder);
    if (self->mono.collector->finish_parts)
        self->mono.collector->finish_parts(&self->mono, heap);
    mono_name_frames(&self->mono, heap, &self->frames);
    VECTOR_EACH(thread, &heap->threads)
        mono_review_fault(thread);
    mono_review_native_calls(&self->mono, heap, &self->frames);
    mono_name_roots(&self->mono, heap, &self->roots);
    drop_unnamed_parts(self);
}

static bool read_layout(struct decoder *decoder, struct heap *heap, address_t key,
                        struct type_layout *layout)
{
    return mono_of(decoder)->collector->read_layout(mono_of(decoder), heap, key, layout);
}

static const char *read_name(struct decoder *decoder, struct heap *heap, address_t key)
{
    struct mono *mono = mono_of(decoder);
    return mono_class_name(mono, heap, peek(mono, key, mono->layout.object.vtable.klass));
}

static struct source_place locate_code(struct decoder *decoder, struct heap *heap, address_t ip)
{
    // This may be asked long after the pause, when the process has gone.
    if (symbols_has_lines_open(decoder->symbols, ip))
        return decoder_locate_native(decoder, heap, ip);
    struct code code = mono_code_at(mono_of(decoder), &self_of(decoder)->code_tables, ip);
    return mono_locate_code(mono_of(decoder), heap, &code, ip);
}

static struct source_place locate_await(struct decoder *decoder, struct heap *heap,
                                        address_t type_key, uint32_t state)
{
    struct mono *mono = mono_of(decoder);
    return mono_locate_await(mono, heap, peek(mono, type_key, mono->layout.object.vtable.klass),
                             state);
}

static void read_arguments(struct decoder *decoder, struct heap *heap)
{
    mono_read_arguments(mono_of(decoder), heap, &self_of(decoder)->code_tables);
}

static const struct decoder_operations operations = {
    .destroy = destroy,
    .classify_stop = classify_stop,
    .classify_types = mono_classify_types,
    .has_freed_types = mono_has_freed_types,
    .count_throws = count_throws,
    .read_spaces = read_spaces,
    .read_block = block_read_header,
    .read_parts = read_parts,
    .name_parts = name_parts,
    .read_layout = read_layout,
    .read_name = read_name,
    .read_fields = mono_read_fields,
    .locate_code = locate_code,
    .locate_await = locate_await,
    .read_arguments = read_arguments,
};

static bool is_library(const struct module *module)
{
    return strstr(basename(module_path(module)), ".so") != NULL;
}

const struct mono_collector *mono_collector_in(struct module *module)
{
    for (size_t i = 0; i < COUNT_OF(COLLECTORS); i++)
        if (COLLECTORS[i]->is_in(module))
            return COLLECTORS[i];
    return NULL;
}

static const struct mono_collector *find_collector(struct module *module, struct error *error)
{
    const struct mono_collector *collector = mono_collector_in(module);
    if (!collector)
        error_record(
            error, is_library(module) ? ERROR_BOEHM_LIBRARY : ERROR_BOEHM_PROGRAM,
            "%s is Mono with a Boehm collector that pinspect cannot read; it reads the one "
            "in Mono 6.12 and in Unity, on x86-64",
            module_path(module));
    return collector;
}

static bool is_version(const char *text)
{
    return strchr(text, '.') && text[strspn(text, "0123456789.")] == '\0';
}

// No variable holds the version. The function that formats it loads the literal among its first
// few instructions.
static void read_version(struct mono *mono, char *version, size_t size)
{
    snprintf(version, size, "unknown");
    address_t function = mono->layout.build_info_function;
    address_list literals = {0};
    if (function)
        mono_arch(mono)->list_loaded_addresses(mono, function, &literals);
    VECTOR_EACH(literal, &literals) {
        text_buffer text = {0};
        bool is_found = reader_string(mono->base.reader, *literal, size - 1, &text) &&
                        is_version(text_string(&text));
        if (is_found)
            snprintf(version, size, "%s", text_string(&text));
        vector_free(&text);
        if (is_found)
            break;
    }
    vector_free(&literals);
}

// Doing it now keeps it out of the pause. A runtime that has not started is left to read_spaces.
static bool derive_layout(struct mono_decoder *self, struct error *error)
{
    self->mono.derivation = derivation_open(&self->mono);
    bool can_read = derivation_advance(self->mono.derivation, PART_ALL, error);
    reader_forget(self->mono.base.reader);
    return can_read || error->kind == ERROR_MONO_NOT_STARTED;
}

static bool read_stripped_layout(struct mono_decoder *self, struct error *error)
{
    struct mono *mono = &self->mono;
    if (!mono->collector->rules)
        return derive_layout(self, error);
    self->no_dwarf = *error;
    self->no_dwarf.kind =
        is_library(mono->module) ? ERROR_MONO_LIBRARY_STRIPPED : ERROR_MONO_PROGRAM_STRIPPED;
    mono->stripped = stripped_mono_open(mono, error);
    if (!mono->stripped || !stripped_mono_resolve(mono, error))
        return explain_stripped(self, error);
    // Checking now keeps it out of the pause. What cannot be checked yet is left to read_spaces.
    return mono_confirm_layout(mono, error) || error->kind != ERROR_UNREADABLE ||
           explain_stripped(self, error);
}

static bool find_layout(struct mono_decoder *self, struct error *error)
{
    struct resolver resolver = {.module = self->mono.module};
    if (!module_load_dwarf(resolver.module, error))
        return error->kind == ERROR_NO_DEBUG_INFORMATION && read_stripped_layout(self, error);
    mono_resolve_layout(&resolver, &self->mono.layout);
    self->mono.collector->resolve_layout(&self->mono, &resolver);
    return resolver_finish(&resolver, error);
}

struct decoder *mono_decoder_create(const struct decoder *base, struct error *error)
{
    // The program and the library are each a whole runtime, and a host may have any name.
    struct module *module = symbols_module_with_function(base->symbols, "mono_get_root_domain");
    const struct mono_collector *collector = module ? find_collector(module, error) : NULL;
    if (!collector)
        return NULL;
    struct mono_decoder *self = memory_new(1, sizeof *self);
    self->mono.base = *base;
    self->operations = operations;
    self->operations.pinning_done_function = collector->pinning_done_function;
    self->operations.read_pin_queue = collector->read_pin_queue;
    self->operations.probes = collector->probes;
    self->mono.base.operations = &self->operations;
    self->mono.collector = collector;
    self->mono.collector_state = memory_new(1, collector->state_size);
    self->mono.module = module;
    if (!find_layout(self, error)) {
        destroy(&self->mono.base);
        return NULL;
    }
    read_version(&self->mono, self->version, sizeof self->version);
    return &self->mono.base;
}
