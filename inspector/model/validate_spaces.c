// Makes what a decoder read about the spaces safe to walk, whatever the target held.
#include "inspector/model/heap.h"

#include "inspector/model/errors.h"
#include "support/sort.h"

enum {
    MAX_MARK_SHIFT = 3 // which leaves the smallest block one word of marks
};

static bool member_fits(struct member member, uint32_t size)
{
    return member.size <= sizeof(uint64_t) && (uint64_t)member.offset + member.size <= size;
}

static bool block_format_is_sound(const struct block_format *format)
{
    uint32_t size = format->size;
    const struct member members[] = {format->slot_size,  format->state,          format->free_list,
                                     format->pinned,     format->has_references, format->has_pinned,
                                     format->is_to_space};
    for (size_t i = 0; i < COUNT_OF(members); i++)
        if (!member_fits(members[i], size))
            return false;
    return size >= PAGE_BYTES && size <= MAX_BLOCK_SIZE && (size & (size - 1)) == 0 &&
           format->mark_shift <= MAX_MARK_SHIFT && format->first_slot < size &&
           format->first_slot % OBJECT_ALIGNMENT == 0 &&
           (uint64_t)format->marks_offset + size / OBJECT_ALIGNMENT / 8 <= size;
}

static bool object_format_is_sound(const struct object_format *format)
{
    return (format->reference_size == 4 || format->reference_size == 8) &&
           format->reference_shift < 32 && format->max_small_size <= MAX_BLOCK_SIZE &&
           format->nursery_padding <= MAX_HEADER_SIZE &&
           format->nursery_padding % OBJECT_ALIGNMENT == 0;
}

static bool is_aligned(struct range range)
{
    return (range.start | range.end) % OBJECT_ALIGNMENT == 0;
}

static bool is_beside_nursery(const struct heap *heap, address_t start, uint64_t size)
{
    return start && start < ADDRESS_LIMIT &&
           !range_size(range_overlap(heap->nursery.range, (struct range){start, start + size}));
}

// Each of these returns how many entries it dropped.

static size_t validate_ranges(range_list *ranges, struct range bounds)
{
    vector_sort(ranges, compare_leading_address);
    size_t count = ranges->count, kept = 0;
    VECTOR_EACH(range, ranges) {
        if (range->start < bounds.start || range->end > bounds.end || range->start > range->end ||
            !is_aligned(*range))
            continue;
        bounds.start = range->end;
        ranges->items[kept++] = *range;
    }
    ranges->count = kept;
    return count - kept;
}

// Headers go by index, so their blocks can be neither sorted nor dropped.
static bool outside_headers_are_sound(const struct heap *heap)
{
    uint32_t size = heap->block_format.size;
    address_t previous = 0;
    VECTOR_EACH(block, &heap->blocks) {
        if (*block <= previous || *block & (size - 1) || !is_beside_nursery(heap, *block, size))
            return false;
        previous = *block;
    }
    return heap->outside_headers.count == heap->blocks.count;
}

static size_t validate_blocks(struct heap *heap)
{
    size_t count = heap->blocks.count, kept = 0;
    uint32_t size = heap->block_format.size;
    addresses_sort_unique(&heap->blocks);
    VECTOR_EACH(block, &heap->blocks)
        if ((*block & (size - 1)) == 0 && is_beside_nursery(heap, *block, size))
            heap->blocks.items[kept++] = *block;
    heap->blocks.count = kept;
    return count - kept;
}

static size_t validate_large_objects(struct heap *heap)
{
    size_t count = heap->large.count, kept = 0;
    address_t free_from = 0;
    vector_sort_by_address(&heap->large);
    VECTOR_EACH(object, &heap->large) {
        if (object->address < free_from || object->address % OBJECT_ALIGNMENT ||
            object->size < OBJECT_ALIGNMENT || object->size > MAX_OBJECT_SIZE ||
            !is_beside_nursery(heap, object->address, object->size))
            continue;
        free_from = object->address + object->size;
        heap->large.items[kept++] = *object;
    }
    heap->large.count = kept;
    return count - kept;
}

bool heap_validate_spaces(struct heap *heap, struct error *error)
{
    struct range nursery = heap->nursery.range;
    uint32_t card_shift = heap->card_format.shift;
    const char *damaged = NULL;
    if (!block_format_is_sound(&heap->block_format))
        damaged = "block layout";
    else if (!object_format_is_sound(&heap->objects))
        damaged = "object layout";
    else if (heap->lacks & PART_CARDS ? card_shift != 0 : card_shift < 3 || card_shift > 16)
        damaged = "card size";
    else if (nursery.start > nursery.end || nursery.end > ADDRESS_LIMIT || !is_aligned(nursery) ||
             range_size(nursery) > (heap->lacks & PART_NURSERY ? 0 : MAX_NURSERY_SIZE))
        damaged = "nursery range";
    else if (heap->block_format.has_outside_headers && !outside_headers_are_sound(heap))
        damaged = "list of blocks";
    if (damaged) {
        return error_raise(error, ERROR_HEAP_DAMAGED, "the collector's %s makes no sense", damaged);
    }
    if (heap->blocks.count > MAX_BLOCKS) {
        return error_raise(error, ERROR_PAST_A_LIMIT, "the heap has more than %d blocks",
                           MAX_BLOCKS);
    }
    if (validate_ranges(&heap->nursery.runs, nursery) +
        validate_ranges(&heap->nursery.fragments, nursery))
        heap_add_gap(heap, "the nursery's list of free ranges is damaged");
    if (!heap->block_format.has_outside_headers && validate_blocks(heap))
        heap_add_gap(heap, "the list of major blocks is damaged; some were left out");
    if (validate_large_objects(heap))
        heap_add_gap(heap, "the list of large objects is damaged; some were left out");
    return true;
}
