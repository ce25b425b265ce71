// Tagged values, weak slots, ephemerons and conservative words. Out of line, since few types have
// any.
#include "inspector/analysis/walk/heap_bytes.h"
#include "inspector/model/decoder.h"

// False past the last element, or the last that `offsets` reaches.
static bool next_element(struct special_cursor *cursor)
{
    const struct type_layout *layout = &cursor->object->type->layout;
    uint64_t first = layout->elements_offset, stride = layout->element_size;
    if (!layout->element_specials.count)
        return false;
    cursor->index = 0;
    if (cursor->element)
        cursor->element += stride;
    else
        cursor->element = first + (max_u64(cursor->offsets.start, first) - first) / stride * stride;
    return cursor->element <
           min_u64(cursor->offsets.end, first + stride * object_length(cursor->object));
}

bool special_next(struct special_cursor *cursor)
{
    const struct type_layout *layout = &cursor->object->type->layout;
    do {
        struct special_list slots = cursor->element ? layout->element_specials : layout->specials;
        while (cursor->index < slots.count) {
            struct special_slot slot = slots.items[cursor->index++];
            cursor->offset = cursor->element + slot.offset;
            cursor->kind = slot.kind;
            if (range_contains(cursor->offsets, cursor->offset))
                return true;
        }
    } while (next_element(cursor));
    return false;
}

// Changes nothing in heap_bytes, since the slot may be in another thread's block. The bytes may be
// put in `buffer`, which has room for a header.
static const uint8_t *peek_header(const struct heap_bytes *heap_bytes, enum space space,
                                  size_t index, struct range slot, uint8_t *buffer)
{
    const struct heap *heap = heap_bytes->heap;
    size_t size = min_u64(range_size(slot), MAX_HEADER_SIZE);
    if (!heap_bytes->target_has_resumed)
        return target_read(heap_bytes->target, slot.start, buffer, size) == size ? buffer : NULL;
    if (space == SPACE_LARGE)
        return heap_bytes->large[index].bytes;
    const uint8_t *block = heap_bytes->blocks[index];
    return block ? block + (slot.start - heap->blocks.items[index]) : NULL;
}

// The object in the slot that a word points into, or 0.
static address_t conservative_referent(const struct heap *heap, uint64_t word)
{
    enum space space;
    size_t index;
    // Nearly every word is a small number, which needs no search.
    if (!heap->block_format.has_outside_headers || !heap_may_hold(heap, word) ||
        !heap_locate(heap, word, &space, &index) || space == SPACE_NURSERY)
        return 0;
    const struct large_object *large = heap->large.items;
    struct range slot =
        space == SPACE_MAJOR
            ? block_slot_around(heap, index, word)
            : (struct range){large[index].address, large[index].address + large[index].size};
    uint8_t buffer[MAX_HEADER_SIZE];
    const uint8_t *bytes =
        range_size(slot) ? peek_header(heap->bytes, space, index, slot, buffer) : NULL;
    const struct heap_type *type = bytes && word_may_be_type(heap, load_u64(bytes))
                                       ? heap_type_of(heap->bytes->heap, load_u64(bytes))
                                       : NULL;
    return type && layout_fits_slot(&type->layout, bytes, range_size(slot), heap->block_format.size)
               ? slot.start
               : 0;
}

address_t special_next_target(const struct heap *heap, struct special_cursor *cursor)
{
    while (special_next(cursor)) {
        if (cursor->kind != SPECIAL_TAGGED && cursor->kind != SPECIAL_CONSERVATIVE)
            continue;
        uint64_t word = load_u64(cursor->object->bytes + cursor->offset);
        address_t target = cursor->kind == SPECIAL_TAGGED
                               ? tagged_target(&heap->objects.values, word)
                               : conservative_referent(heap, word);
        if (target)
            return target;
    }
    return 0;
}

static bool lists_conservative_words(struct special_list slots)
{
    for (uint32_t i = 0; i < slots.count; i++)
        if (slots.items[i].kind == SPECIAL_CONSERVATIVE)
            return true;
    return false;
}

bool layout_has_conservative_words(const struct type_layout *layout)
{
    return lists_conservative_words(layout->specials) ||
           lists_conservative_words(layout->element_specials);
}

bool layout_is_conservative_at(const struct type_layout *layout, uint64_t offset)
{
    struct special_list slots = layout->specials;
    if (layout->element_size && offset >= layout->elements_offset) {
        slots = layout->element_specials;
        offset = (offset - layout->elements_offset) % layout->element_size;
    }
    for (uint32_t i = 0; i < slots.count; i++)
        if (slots.items[i].offset == offset)
            return slots.items[i].kind == SPECIAL_CONSERVATIVE;
    return false;
}

void object_visit_weak_references_in(const struct heap *heap, const struct object *object,
                                     struct range offsets, reference_visitor *visit, void *context)
{
    // An ephemeron may start one word before the range.
    struct special_cursor cursor = {
        .object = object, .offsets = {excess(offsets.start, sizeof(uint64_t)), offsets.end}};
    while (special_next(&cursor)) {
        bool is_strong = cursor.kind == SPECIAL_TAGGED || cursor.kind == SPECIAL_CONSERVATIVE;
        unsigned words = cursor.kind == SPECIAL_EPHEMERON ? 2 : !is_strong;
        for (uint64_t at = cursor.offset; words--; at += sizeof(uint64_t)) {
            if (!range_contains(offsets, at))
                continue;
            address_t target =
                cursor.kind == SPECIAL_WEAK_REFERENCE
                    ? load_reference(&heap->objects, object->bytes + at)
                    : tagged_target(&heap->objects.values, load_u64(object->bytes + at));
            if (target)
                visit(context, at, target);
        }
    }
}
