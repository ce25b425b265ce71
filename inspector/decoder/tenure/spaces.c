// The nursery, blocks, large objects and their cards. Only a concurrent marker's cards make us
// touch each block.
#include "inspector/decoder/errors.h"
#include "inspector/decoder/tenure/internal.h"
#include "support/sort.h"

enum {
    MAX_RELEASE_LENGTH = 64,
    MAX_MAPPINGS = 1 << 16,
};

bool tenure_fail_unreadable(const struct tenure_decoder *self, struct error *error)
{
    struct target *target = self->base.target;
    return error_raise(
        error, target_is_live(target) ? ERROR_PROCESS_UNREADABLE : ERROR_CORE_LACKS_DATA,
        "libtenure's state at " ADDRESS_FORMAT " cannot be read", self->base.reader->last_fault);
}

static struct range range_at(const struct tenure_decoder *self, address_t address)
{
    return (struct range){member_at(self, address, self->layout.range.start),
                          member_at(self, address, self->layout.range.end)};
}

static void read_status(struct tenure_decoder *self, struct heap *heap)
{
    const struct tenure_layout *layout = &self->layout;
    char release[MAX_RELEASE_LENGTH] = "";
    reader_bytes(self->base.reader, self->heap_address + layout->heap.release.offset, release,
                 min_u64(layout->heap.release.size, sizeof release));
    heap->runtime_name = "libtenure";
    heap->runtime_version = text_name(&heap->arena, release, strnlen(release, sizeof release), 1);
    heap->collector =
        arena_format(&heap->arena, "generational, %s marking%s%s",
                     heap_value(self, layout->heap.concurrent) ? "concurrent" : "serial",
                     heap_value(self, layout->heap.evacuation) ? ", evacuation" : "",
                     heap_value(self, layout->heap.compressed) ? ", compressed references" : "");
    int64_t phase = (int64_t)heap_value(self, layout->heap.phase);
    heap->is_collecting = phase == layout->heap.pause;
    heap->heap_quota.limit = heap_value(self, layout->heap.limit);
    heap->is_marking = phase == layout->heap.marking;
    for (size_t i = 0; i < COUNT_OF(layout->counters); i++) {
        const struct counter_layout *counter = &layout->counters[i];
        vector_push(&heap->counters,
                    (struct counter){counter->name, heap_value(self, counter->member)});
    }
    uint64_t pretenured =
        layout->pretenured_bytes.exists ? heap_value(self, layout->pretenured_bytes) : 0;
    if (pretenured)
        vector_push(&heap->counters, (struct counter){"pretenured_bytes", pretenured});
    uint64_t external = self->language.exists ? heap_value(self, self->language.external_bytes) : 0;
    if (external)
        vector_push(&heap->counters, (struct counter){"external_bytes", external});
}

static void read_formats(struct tenure_decoder *self, struct heap *heap)
{
    const struct tenure_layout *layout = &self->layout;
    heap->objects = (struct object_format){
        .type_mask = heap_value(self, layout->constants.class_mask),
        .forwarded_bit = heap_value(self, layout->constants.forwarded_bit),
        .reference_size = sizeof(uint64_t),
        .max_small_size = heap_value(self, layout->constants.max_small_size),
    };
    if (heap_value(self, layout->heap.compressed)) {
        heap->objects.reference_size = sizeof(uint32_t);
        heap->objects.reference_shift = heap_value(self, layout->constants.reference_shift);
        heap->objects.reference_base = heap_value(self, layout->heap.reference_base);
    }
    heap->block_format = layout->block_format;
    heap->block_format.size = heap_value(self, layout->constants.block_size);
    heap->block_format.first_slot = heap_value(self, layout->constants.first_slot_offset);
    heap->card_format = (struct card_format){
        .table = heap_value(self, layout->heap.card_bytes),
        .origin = heap_value(self, layout->heap.card_origin),
        .index_mask = heap_value(self, layout->heap.card_mask),
        .shift = heap_value(self, layout->constants.card_shift),
    };
}

static void list_mutators(struct tenure_decoder *self, struct heap *heap)
{
    struct map seen = {0};
    self->mutators.count = 0;
    for (address_t mutator = heap_value(self, self->layout.heap.threads); mutator;) {
        uint64_t next;
        if (!reader_bytes(self->base.reader, mutator + self->layout.mutator.next.offset, &next,
                          sizeof next) ||
            !map_add(&seen, mutator) || self->mutators.count == MAX_THREADS) {
            heap_add_gap(heap, "the list of attached threads is broken at " ADDRESS_FORMAT,
                         mutator);
            break;
        }
        vector_push(&self->mutators, mutator);
        mutator = next;
    }
    map_free(&seen);
}

static void read_tlabs(struct tenure_decoder *self, struct nursery *nursery, range_list *holes)
{
    const struct tenure_layout *layout = &self->layout;
    VECTOR_EACH(mutator, &self->mutators) {
        const struct target_thread *thread = tenure_thread_of(self, *mutator);
        struct tlab tlab = {
            .range = {member_at(self, *mutator, layout->mutator.tlab_start),
                      member_at(self, *mutator, layout->mutator.tlab_end)},
            .next = member_at(self, *mutator, layout->mutator.tlab_next),
            .tid = thread ? thread->tid : (int32_t)member_at(self, *mutator, layout->mutator.tid),
        };
        vector_push(holes, (struct range){tlab.next, tlab.range.end});
        tlab.range = range_overlap(tlab.range, nursery->range);
        if (range_size(tlab.range) && tlab.next >= tlab.range.start && tlab.next <= tlab.range.end)
            vector_push(&nursery->tlabs, tlab);
    }
}

static void read_nursery(struct tenure_decoder *self, struct heap *heap)
{
    const struct tenure_layout *layout = &self->layout;
    struct nursery *nursery = &heap->nursery;
    range_list holes = {0};
    read_tlabs(self, nursery, &holes);
    for (struct rows rows = tenure_rows(self, heap, &layout->nursery.fragments);
         tenure_next_row(&rows);) {
        struct range fragment = range_overlap(range_at(self, rows.address), nursery->range);
        if (range_size(fragment)) {
            vector_push(&nursery->fragments, fragment);
            vector_push(&holes, fragment);
        }
    }
    ranges_subtract(nursery->range, &holes, &nursery->runs);
    vector_free(&holes);
}

static void read_nursery_bounds(struct tenure_decoder *self, struct heap *heap)
{
    const struct tenure_layout *layout = &self->layout;
    heap->nursery.range = (struct range){heap_value(self, layout->nursery.start),
                                         heap_value(self, layout->nursery.end)};
    heap->nursery.min_fragment_size = heap_value(self, layout->nursery.min_fragment_size);
    heap->nursery.is_degraded = heap_value(self, layout->nursery.degraded);
    struct member committed = self->language.nursery_committed;
    heap->committed[SPACE_NURSERY] =
        committed.size ? heap_value(self, committed) : range_size(heap->nursery.range);
    self->filler = heap_value(self, layout->nursery.filler);
}

static void read_old_spaces(struct tenure_decoder *self, struct heap *heap)
{
    const struct tenure_layout *layout = &self->layout;
    heap->committed[SPACE_MAJOR] = heap_value(self, layout->heap.major.committed);
    heap->committed[SPACE_LARGE] = heap_value(self, layout->heap.large.committed);
    tenure_read_words(self, heap, self->heap_address, &layout->heap.blocks, &heap->blocks);
    for (struct rows rows = tenure_rows(self, heap, &layout->heap.large_objects);
         tenure_next_row(&rows);)
        vector_push(&heap->large,
                    (struct large_object){member_at(self, rows.address, layout->large.object),
                                          member_at(self, rows.address, layout->large.size)});
}

bool tenure_read_spaces(struct decoder *decoder, struct heap *heap, struct error *error)
{
    struct tenure_decoder *self = tenure_decoder_of(decoder);
    uint64_t faults = decoder->reader->faults;
    read_status(self, heap);
    read_formats(self, heap);
    read_nursery_bounds(self, heap);
    if (decoder->reader->faults != faults)
        return tenure_fail_unreadable(self, error);
    if (member_is(self, self->heap_address, self->layout.heap.phase,
                  self->layout.heap.uninitialized)) {
        return error_raise(error, ERROR_TENURE_NOT_STARTED,
                           "the target uses libtenure but has no heap");
    }
    heap->class_operations = &tenure_class_operations;
    map_free(&self->static_names);
    self->has_static_names = false;
    self->fiber_roots.count = 0;
    tenure_read_tags(self, heap);
    list_mutators(self, heap);
    read_nursery(self, heap);
    read_old_spaces(self, heap);
    decoder->type_version = 1; // classes are never unloaded
    return heap_validate_spaces(heap, error);
}

static struct range block_range(const struct heap *heap, address_t block)
{
    return (struct range){block, block + heap->block_format.size};
}

static void read_mod_union_cards(struct tenure_decoder *self, struct heap *heap)
{
    const struct tenure_layout *layout = &self->layout;
    address_list tables = {0};
    VECTOR_EACH(block, &heap->blocks)
        vector_push(&tables, *block + layout->block_mod_union.offset);
    decoder_read_block_mod_unions(&self->base, heap, &heap->blocks, &tables);
    vector_free(&tables);
    struct map seen = {0};
    for (struct rows rows = tenure_rows(self, heap, &layout->heap.large_objects);
         tenure_next_row(&rows);) {
        // The heap's own list has been checked, so the bounds come from there.
        enum space space;
        size_t index;
        address_t object = member_at(self, rows.address, layout->large.object);
        if (!heap_locate(heap, object, &space, &index) || space != SPACE_LARGE ||
            !map_add(&seen, index))
            continue;
        struct large_object large = heap->large.items[index];
        decoder_read_mod_union(&self->base, heap,
                               (struct range){large.address, large.address + large.size},
                               member_at(self, rows.address, layout->large.mod_union));
    }
    map_free(&seen);
}

void tenure_read_cards(struct tenure_decoder *self, struct heap *heap)
{
    if (heap->is_marking)
        read_mod_union_cards(self, heap);
    struct member partial = self->layout.heap.partial_card_bytes;
    decoder_read_cards(&self->base, heap, partial.size ? heap_value(self, partial) : 0);
}

static void add_area(struct heap *heap, struct range range, enum area_kind kind)
{
    if (range_size(range))
        vector_push(&heap->areas, (struct area){range, kind});
}

// Adds the part of `rest` that is below `used`, and leaves in it the part above.
static void add_area_before(struct heap *heap, struct range *rest, struct range used,
                            enum area_kind kind)
{
    add_area(heap, (struct range){rest->start, min_u64(used.start, rest->end)}, kind);
    rest->start = max_u64(rest->start, used.end);
}

static struct range extent_range(const struct tenure_decoder *self, struct extent_layout extent)
{
    return (struct range){heap_value(self, extent.start), heap_value(self, extent.end)};
}

void tenure_read_areas(struct tenure_decoder *self, struct heap *heap)
{
    struct range rest = extent_range(self, self->layout.heap.major);
    VECTOR_EACH(block, &heap->blocks)
        add_area_before(heap, &rest, block_range(heap, *block), AREA_MAJOR);
    add_area(heap, rest, AREA_MAJOR);

    rest = extent_range(self, self->layout.heap.large);
    VECTOR_EACH(large, &heap->large) {
        struct range pages = {large->address,
                              align_up(large->address + large->size, self->base.arch->page_size)};
        add_area_before(heap, &rest, pages, AREA_LARGE);
    }
    add_area(heap, rest, AREA_LARGE);

    struct member mappings = self->layout.heap.mappings;
    for (uint32_t i = 0; i < min_u64(array_length(mappings), MAX_MAPPINGS); i++)
        add_area(heap, range_at(self, array_item(self->heap_address, mappings, i)), AREA_TABLES);
}
