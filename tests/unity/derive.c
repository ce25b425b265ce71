// usage: derive PID [spoil]
// Derives the layout of a Mono, and prints each member and variable that differs from what its
// debug information says, and each gap. With "spoil", does that once for each member, having first
// moved it from where 6.12 has it.
#include "inspector/decoder/mono/layout/derived/derived.h"
#include "inspector/decoder/mono/layout/stripped/stripped.h"

#include <err.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define ITEM(path)                                                                                 \
    {                                                                                              \
#path, offsetof(struct mono_layout, path)                                                  \
    }

struct item {
    const char *name;
    size_t offset;
};

// clang-format off
static const struct item MEMBERS[] = {
    ITEM(container.pointer_array.pdata), ITEM(container.pointer_array.len),
    ITEM(container.glib_hash.table), ITEM(container.glib_hash.key),
    ITEM(container.glib_hash.value), ITEM(container.object_hash.values),
    ITEM(object.string_length), ITEM(object.string_chars), ITEM(object.array_bounds),
    ITEM(object.array_length), ITEM(object.array_data),
    ITEM(object.vtable.klass), ITEM(object.vtable.gc_descr), ITEM(object.vtable.domain),
    ITEM(object.vtable.rank), ITEM(object.vtable.has_static_fields), ITEM(object.vtable.slots),
    ITEM(metadata.klass.name), ITEM(metadata.klass.name_space), ITEM(metadata.klass.nested_in),
    ITEM(metadata.klass.parent), ITEM(metadata.klass.image), ITEM(metadata.klass.type_token),
    ITEM(metadata.klass.element_class), ITEM(metadata.klass.byval_arg),
    ITEM(metadata.klass.gc_descr), ITEM(metadata.klass.rank), ITEM(metadata.klass.instance_size),
    ITEM(metadata.klass.element_size), ITEM(metadata.klass.vtable_size),
    ITEM(metadata.klass.valuetype), ITEM(metadata.klass.enumtype),
    ITEM(metadata.klass.has_references), ITEM(metadata.klass.fields),
    ITEM(metadata.klass.field_count), ITEM(metadata.klass.first_field),
    ITEM(metadata.klass.static_size), ITEM(metadata.klass.has_cctor),
    ITEM(metadata.klass.methods_by_slot), ITEM(metadata.klass.interface_count),
    ITEM(metadata.klass.interfaces), ITEM(metadata.klass.interface_offsets),
    ITEM(object.vtable.initialized),
    ITEM(metadata.type.data), ITEM(metadata.type.attrs), ITEM(metadata.type.type),
    ITEM(metadata.type.byref),
    ITEM(metadata.generic.container_class), ITEM(metadata.generic.class_inst),
    ITEM(metadata.generic.cached_class), ITEM(metadata.generic.argument_count),
    ITEM(metadata.generic.arguments), ITEM(metadata.generic.parameter_name),
    ITEM(metadata.field.type), ITEM(metadata.field.name), ITEM(metadata.field.parent),
    ITEM(metadata.field.offset),
    ITEM(metadata.method.klass), ITEM(metadata.method.name), ITEM(metadata.method.token),
    ITEM(metadata.method.wrapper_type), ITEM(metadata.method.is_inflated),
    ITEM(metadata.method.method_inst), ITEM(metadata.method.flags), ITEM(metadata.method.slot),
    ITEM(metadata.method.declaring),
    ITEM(metadata.image.file), ITEM(metadata.image.name), ITEM(metadata.image.guid),
    ITEM(metadata.image.dynamic), ITEM(metadata.image.strings), ITEM(metadata.image.blobs),
    ITEM(metadata.image.guids), ITEM(metadata.image.tables), ITEM(metadata.image.assembly),
    ITEM(metadata.image.of_assembly), ITEM(metadata.image.table_base),
    ITEM(metadata.image.table_rows), ITEM(metadata.image.table_row_size),
    ITEM(metadata.image.table_widths),
    ITEM(metadata.assembly.name), ITEM(metadata.assembly.key_token),
    ITEM(metadata.domain.vtables), ITEM(metadata.domain.special_static_fields),
    ITEM(metadata.domain.jit_info_table), ITEM(metadata.domain.state), ITEM(metadata.domain.id),
    ITEM(metadata.domain.name), ITEM(metadata.domain.assemblies),
    ITEM(metadata.pool.of_domain), ITEM(metadata.pool.of_image), ITEM(metadata.pool.of_image_set),
    ITEM(metadata.pool.image_sets),
    ITEM(thread.key), ITEM(thread.stack_limit), ITEM(thread.stack_end), ITEM(thread.handle_stack),
    ITEM(thread.internal.tid), ITEM(thread.internal.managed_id), ITEM(thread.internal.static_data),
    ITEM(thread.internal.name_utf8), ITEM(thread.internal.name_length),
    ITEM(thread.handles.interior), ITEM(thread.lmf.head), ITEM(thread.lmf.rsp),
    ITEM(code.jit.chunk_count), ITEM(code.jit.element_count), ITEM(code.jit.elements),
    ITEM(code.jit.last_code_end), ITEM(code.jit.method), ITEM(code.jit.code_start),
    ITEM(code.jit.code_size), ITEM(code.jit.unwind_info), ITEM(code.jit.clause_count),
    ITEM(code.jit.clauses), ITEM(code.jit.is_trampoline), ITEM(code.jit.has_arch_info),
    ITEM(code.jit.epilog_size), ITEM(code.jit.trampoline_name), ITEM(code.jit.domain_info),
    ITEM(code.jit.sequence_points),
    ITEM(execution.monitor.count), ITEM(execution.monitor.monitors), ITEM(execution.monitor.gate),
    ITEM(execution.thread.small_id), ITEM(execution.thread.handle),
    ITEM(execution.thread.owned_mutexes), ITEM(execution.thread.state),
    ITEM(execution.counters.throws), ITEM(execution.delegates.table), ITEM(execution.signature),
    ITEM(execution.signal_stack),
};

static const struct item VARIABLES[] = {
    ITEM(metadata.domain.list), ITEM(metadata.domain.count), ITEM(metadata.domain.freed_code_size),
    ITEM(thread.list), ITEM(thread.managed), ITEM(thread.finalizer), ITEM(code.jit.programs),
    ITEM(execution.monitor.arrays), ITEM(execution.counters.pointer),
};
// clang-format on

static void *find(struct mono_layout *layout, const struct item *item)
{
    return (char *)layout + item->offset;
}

static void compare_number(const char *name, uint64_t derived, uint64_t truth)
{
    if (derived != truth)
        printf("%s is %#" PRIx64 ", not %#" PRIx64 "\n", name, derived, truth);
}

static uint64_t place_of(const struct member *member)
{
    return member->exists
               ? (uint64_t)member->stride << 32 | member->offset << 4 | member->bit_offset
               : UINT64_MAX;
}

static void compare(struct mono_layout *derived, struct mono_layout *truth)
{
    for (const struct item *item = MEMBERS; item < MEMBERS + COUNT_OF(MEMBERS); item++)
        compare_number(item->name, place_of(find(derived, item)), place_of(find(truth, item)));
    for (const struct item *item = VARIABLES; item < VARIABLES + COUNT_OF(VARIABLES); item++)
        compare_number(item->name, ((struct variable *)find(derived, item))->address,
                       ((struct variable *)find(truth, item))->address);
#define NUMBER(sum) compare_number(#sum, sum(derived), sum(truth))
#define IN_POOL(layout, member)                                                                    \
    ((layout)->execution.pool.worker.address + (layout)->execution.pool.member.offset)
#define WORKING(layout) IN_POOL(layout, working)
#define LIMIT(layout) IN_POOL(layout, limit)
#define FIELD_SIZE(layout) (layout)->metadata.field.size
#define GATE_SIZE(layout) (layout)->execution.monitor.gate_size
#define TRACE_ENTRY(layout) (layout)->execution.trace_entry_size
    NUMBER(WORKING), NUMBER(LIMIT), NUMBER(FIELD_SIZE), NUMBER(GATE_SIZE), NUMBER(TRACE_ENTRY);
}

static void resolve_nothing(struct mono *mono, struct resolver *resolver)
{
    (void)mono, (void)resolver;
}

// What it could not establish is not compared: the answers say so.
static void derive(struct mono *mono, struct derivation *derivation, struct mono_layout *truth)
{
    struct error error;
    struct heap heap = {.parts = PART_ALL};
    if (!derivation_advance(derivation, PART_ALL, &error)) {
        printf("refused: %s\n", error.cause);
        return;
    }
    derivation_report(derivation, PART_ALL, &heap);
    stripped_mono_add_gaps(mono->stripped, &heap);
    VECTOR_EACH(gap, &heap.gaps)
        printf("gap: %s\n", *gap);
    if (truth && !heap.gaps.count)
        compare(&mono->layout, truth);
}

// Each in a process of its own, so that the library's code is read only once.
static void spoil_each(struct mono *mono, struct derivation *derivation, struct mono_layout *truth)
{
    for (const struct item *item = MEMBERS; item < MEMBERS + COUNT_OF(MEMBERS); item++) {
        printf("== %s\n", item->name);
        fflush(stdout);
        if (fork() == 0) {
            ((struct member *)find(&mono->layout, item))->offset += WORD_SIZE;
            derive(mono, derivation, truth);
            fflush(stdout);
            _exit(0);
        }
        int status;
        if (wait(&status) < 0 || status)
            errx(1, "%s was not survived", item->name);
    }
}

int main(int count, char **arguments)
{
    if (count < 2)
        errx(2, "usage: derive PID [spoil]");
    struct error error = {0};
    struct reader reader;
    struct target *target = target_open_process((pid_t)strtol(arguments[1], NULL, 10), &error);
    if (!target)
        errx(1, "%s", error.cause);
    struct decoder base = {.target = target,
                           .arch = target_arch(target),
                           .symbols = symbols_create(&(struct symbols_options){0}),
                           .reader = &reader};
    reader_init(&reader, target);
    target_report_modules(target, base.symbols, &error);
    struct resolver resolver = {
        .module = symbols_module_with_function(base.symbols, "mono_get_root_domain")};
    struct mono_layout truth = {0};
    bool has_truth = module_load_dwarf(resolver.module, &error);
    if (has_truth)
        mono_resolve_layout(&resolver, &truth);
    else
        puts("no debug information");
    struct mono mono = {base, resolver.module,
                        .collector = &(struct mono_collector){.resolve_layout = resolve_nothing}};
    (count > 2 ? spoil_each : derive)(&mono, derivation_open(&mono), has_truth ? &truth : NULL);
    fflush(stdout);
    _exit(0);
}
