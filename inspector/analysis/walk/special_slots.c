// Tagged values, weak slots and ephemerons in an object. Out of line, since Mono has none.
#include "inspector/analysis/walk/object.h"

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

address_t special_next_target(const struct object_format *format, struct special_cursor *cursor)
{
    while (special_next(cursor)) {
        if (cursor->kind != SPECIAL_TAGGED)
            continue;
        address_t target =
            tagged_target(&format->values, load_u64(cursor->object->bytes + cursor->offset));
        if (target)
            return target;
    }
    return 0;
}

void object_visit_weak_references_in(const struct heap *heap, const struct object *object,
                                     struct range offsets, reference_visitor *visit, void *context)
{
    // An ephemeron may start one word before the range.
    struct special_cursor cursor = {
        .object = object,
        .offsets = {offsets.start - min_u64(offsets.start, sizeof(uint64_t)), offsets.end}};
    while (special_next(&cursor)) {
        unsigned words = cursor.kind == SPECIAL_EPHEMERON ? 2 : cursor.kind != SPECIAL_TAGGED;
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
