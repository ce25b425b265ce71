// Slots that the collector scans though they hold no object: its own records, and what native code
// has asked it for.
#include "inspector/decoder/mono/boehm/internal.h"

static bool holds_an_object(struct mono *mono, struct heap *heap, struct range slot)
{
    uint64_t first = peek_word(mono, slot.start);
    return word_may_be_type(heap, first) && heap_type_of(heap, first);
}

// Whether a slot is scanned, and is free or holds one of the collector's records. The tables of
// finalizers and weak links lead only to inverted addresses, so they are not worth following.
static bool is_record(struct mono *mono, struct heap *heap, struct range slot)
{
    const struct boehm_layout *layout = boehm_layout(mono);
    enum space space;
    size_t index;
    return slot.start && heap_locate(heap, slot.start, &space, &index) &&
           (space == SPACE_LARGE ||
            (heap->outside_headers.items[index].flags &
             (OUTSIDE_HAS_REFERENCES | OUTSIDE_HAS_ONLY_OBJECTS)) == OUTSIDE_HAS_REFERENCES) &&
           slot.start != boehm_word(mono, layout->finalizers) &&
           slot.start != boehm_word(mono, layout->weak_links) &&
           slot.start != boehm_word(mono, layout->long_weak_links) &&
           !holds_an_object(mono, heap, slot);
}

// Adds a copy of `root` for each object that is reached from a record through records alone.
static void follow_record(struct mono *mono, struct heap *heap, struct root root,
                          struct range first, struct map *seen)
{
    range_list records = {0};
    uint64_t faults = fault_count(mono);
    vector_push(&records, first);
    while (records.count) {
        struct range record = records.items[--records.count];
        for (address_t at = record.start; at < record.end && fault_count(mono) == faults;
             at += WORD_SIZE) {
            struct range slot = boehm_slot_at(heap, peek_word(mono, at));
            root.value = slot.start;
            if (!slot.start || !map_add(seen, slot.start))
                continue;
            if (is_record(mono, heap, slot))
                vector_push(&records, slot);
            else if (holds_an_object(mono, heap, slot))
                vector_push(&heap->roots, root);
        }
    }
    vector_free(&records);
}

void boehm_follow_records(struct mono *mono, struct heap *heap, size_t first, struct map *seen)
{
    for (size_t i = first, count = heap->roots.count; i < count; i++) {
        struct root root = heap->roots.items[i];
        struct range slot = boehm_slot_at(heap, root.value);
        if (is_record(mono, heap, slot) && map_add(seen, slot.start))
            follow_record(mono, heap, root, slot, seen);
    }
}
