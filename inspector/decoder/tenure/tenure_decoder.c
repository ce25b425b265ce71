// Finding libtenure in a target, and the operations that need no file of their own.
#include "inspector/decoder/tenure/tenure_decoder.h"

#include "inspector/decoder/errors.h"
#include "inspector/decoder/resolver.h"
#include "inspector/decoder/tenure/internal.h"
#include "inspector/decoder/tenure/probes.h"
#include "symbols/errors.h"

enum {
    OLDEST_LAYOUT_VERSION = 1, // never to be raised: old cores keep opening
    LANGUAGE_LAYOUT_VERSION = 2,
    NEWEST_LAYOUT_VERSION = 5,
};

static const char pin_queue_hook[] = "tenure_pin_queue_ready";

static void destroy(struct decoder *decoder)
{
    struct tenure_decoder *self = tenure_decoder_of(decoder);
    vector_free(&self->mutators);
    vector_free(&self->fiber_roots);
    map_free(&self->static_names);
    free(self);
}

static enum stop_quality classify_stop(struct decoder *decoder)
{
    struct tenure_decoder *self = tenure_decoder_of(decoder);
    if (member_is(self, self->heap_address, self->layout.heap.phase, self->layout.heap.pause))
        return STOP_IN_COLLECTION;
    return heap_value(self, self->layout.heap.busy) ? STOP_IN_ALLOCATOR : STOP_EXACT;
}

static bool read_pins(struct tenure_decoder *self, struct heap *heap, struct pin_queue *queue)
{
    queue->collection = heap_value(self, self->layout.heap.collection);
    queue->generation = heap_value(self, self->layout.heap.generation);
    struct member overflowed = self->layout.heap.pin_queue_overflowed;
    queue->has_overflowed = overflowed.size && heap_value(self, overflowed);
    if (heap && queue->has_overflowed)
        heap_add_gap(heap, PIN_QUEUE_OVERFLOW_GAP);
    return tenure_read_words(self, heap, self->heap_address, &self->layout.heap.pin_queue,
                             &queue->addresses);
}

static void read_parts(struct decoder *decoder, struct heap *heap)
{
    struct tenure_decoder *self = tenure_decoder_of(decoder);
    uint64_t faults = decoder->reader->faults;
    if (heap->parts & (PART_THREADS | PART_PINNING_ROOTS | PART_ROOTS | PART_AREAS))
        tenure_read_threads(self, heap);
    if (heap->parts & (PART_PINNING_ROOTS | PART_ROOTS))
        tenure_read_roots(self, heap);
    if (heap->parts & PART_FINALIZERS)
        tenure_read_finalizers(self, heap);
    if (heap->parts & PART_CARDS)
        tenure_read_cards(self, heap);
    if (heap->parts & (PART_PINNING_ROOTS | PART_CARDS) && self->layout.nursery.cemented.count.size)
        tenure_read_words(self, heap, self->heap_address, &self->layout.nursery.cemented,
                          &heap->cemented);
    if (heap->parts & PART_LAST_PINS)
        read_pins(self, heap, &heap->last_pins);
    if (heap->parts & PART_AREAS)
        tenure_read_areas(self, heap);
    if (heap->parts & PART_RECORDS)
        tenure_read_records(self, heap);
    map_free(&self->names);
    if (decoder->reader->faults != faults)
        heap_add_gap(heap, "libtenure's state at " ADDRESS_FORMAT " cannot be read",
                     decoder->reader->last_fault);
}

static void name_parts(struct decoder *decoder, struct heap *heap)
{
    tenure_name_frames(decoder, heap);
    tenure_name_fiber_roots(tenure_decoder_of(decoder), heap);
}

static address_t pinning_done_function(struct decoder *decoder)
{
    return tenure_decoder_of(decoder)->pin_queue_ready;
}

static bool read_pin_queue(struct decoder *decoder, struct pin_queue *queue)
{
    return read_pins(tenure_decoder_of(decoder), NULL, queue);
}

static const struct decoder_operations operations = {
    .destroy = destroy,
    .classify_stop = classify_stop,
    .read_spaces = tenure_read_spaces,
    .read_block = block_read_inline_header,
    .read_parts = read_parts,
    .name_parts = name_parts,
    .locate_code = decoder_locate_native,
    .read_layout = tenure_read_layout,
    .read_name = tenure_read_name,
    .read_fields = tenure_read_fields,
    .pinning_done_function = pinning_done_function,
    .read_pin_queue = read_pin_queue,
    .probes = &tenure_probe_operations,
};

// A stripped program that has libtenure linked in keeps none of its symbols, only its strings.
static struct module *find_stripped_host(const struct decoder *base)
{
    const char *program = target_program(base->target);
    VECTOR_EACH(mapping, target_mappings(base->target)) {
        if (!program || !mapping->path || strcmp(mapping->path, program) != 0)
            continue;
        struct module *module = symbols_module_at(base->symbols, mapping->range.start);
        bool is_host = module && !module_defines(module, "main") &&
                       module_contains_text(module, "TENURE_OPTIONS");
        return is_host ? module : NULL;
    }
    return NULL;
}

static bool load_dwarf(struct module *module, struct error *error)
{
    if (module_load_dwarf(module, error)) {
        if (module_type_size(module, "tenure_heap"))
            return true;
        error_raise(error, ERROR_NO_DEBUG_INFORMATION,
                    "the debug information of %s leaves out libtenure", module_path(module));
    }
    if (error->kind != ERROR_NO_DEBUG_INFORMATION)
        return false;
    return error_refine(error, ERROR_TENURE_STRIPPED);
}

// The version is read first and alone, since nothing else need be there in another one.
static bool find_heap(struct tenure_decoder *self, struct module *module, struct error *error)
{
    struct resolver resolver = {.module = module};
    self->heap_address = resolve_variable(&resolver, "tenure_heap").address;
    struct member version_member = resolve_member(&resolver, "tenure_heap", "layout.version");
    if (!resolver_finish(&resolver, error))
        return false;
    uint64_t faults = self->base.reader->faults;
    uint64_t version = heap_value(self, version_member);
    if (self->base.reader->faults != faults)
        return tenure_fail_unreadable(self, error);
    if (version >= OLDEST_LAYOUT_VERSION && version <= NEWEST_LAYOUT_VERSION)
        return version < LANGUAGE_LAYOUT_VERSION ||
               tenure_language_layout_resolve(&self->language, module, version, error);
    return error_raise(error, ERROR_TENURE_TOO_NEW,
                       "the libtenure in %s has layout version %" PRIu64
                       ", and the newest that this pinspect reads is %d",
                       module_path(module), version, NEWEST_LAYOUT_VERSION);
}

struct decoder *tenure_decoder_create(const struct decoder *base, struct error *error)
{
    struct module *module = symbols_module_defining(base->symbols, pin_queue_hook);
    if (!module)
        module = find_stripped_host(base);
    if (!module || !load_dwarf(module, error))
        return NULL;
    struct tenure_decoder *self = memory_new(1, sizeof *self);
    self->base = *base;
    self->base.operations = &operations;
    self->pin_queue_ready = module_function(module, pin_queue_hook);
    if (find_heap(self, module, error) && tenure_layout_resolve(&self->layout, module, error))
        return &self->base;
    destroy(&self->base);
    return NULL;
}
