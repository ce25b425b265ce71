/* Reading objects: class, size, space and reference slots. */
#ifndef TENURE_OBJECT_H
#define TENURE_OBJECT_H

#include "target-runtime/src/system.h"

#define TENURE_SETTLED (TENURE_SETTLED_EVEN | TENURE_SETTLED_ODD)
#define TENURE_AGE_BITS ((uint64_t)TENURE_MAX_AGE << TENURE_AGE_SHIFT)
#define MAX_MAPPED_SIZE (64 * sizeof(tenure_half_word)) /* that a reference_map covers */

typedef void object_visitor(void *context, char *object);
typedef void typed_visitor(void *context, void *slot, tenure_type type);

/* Slots of one type at equal distances, as far as they start before `end`. */
struct slot_run {
    char *first;
    const char *end;
    size_t stride;
};

typedef void run_visitor(void *context, struct slot_run run, tenure_type type);

TENURE_INLINE uint64_t header_of(const void *object)
{
    return __atomic_load_n((const tenure_word *)object, __ATOMIC_RELAXED);
}

TENURE_INLINE void set_header(void *object, uint64_t header)
{
    __atomic_store_n((tenure_word *)object, header, __ATOMIC_RELAXED);
}

/* A descriptor, or under TENURE_FORWARDED the copy. */
TENURE_INLINE void *header_address(uint64_t header)
{
    return (void *)(header & TENURE_CLASS_MASK);
}

TENURE_INLINE const struct tenure_descriptor *descriptor_of(const void *object)
{
    return header_address(header_of(object));
}

TENURE_INLINE size_t instance_size(const struct tenure_descriptor *descriptor, size_t length)
{
    return round_up(descriptor->api.base_size + descriptor->api.element_size * length, 8);
}

TENURE_INLINE size_t size_with(const void *object, const struct tenure_descriptor *descriptor)
{
    return instance_size(descriptor, descriptor->api.element_size ? tenure_length(object) : 0);
}

TENURE_INLINE size_t size_of(const void *object)
{
    return size_with(object, descriptor_of(object));
}

/* The header goes last: until then a reader takes a block's slot for a free one. */
TENURE_INLINE void initialize_object(void *object, const struct tenure_descriptor *descriptor,
                                     size_t length)
{
    if (descriptor->api.element_size)
        *(tenure_half_word *)((char *)object + offsetof(tenure_array, length)) = (uint32_t)length;
    PUBLISH(*(tenure_word *)object, descriptor->api.header);
}

/* The bit that marks a nursery object as dealt with in the current collection. */
TENURE_INLINE uint64_t settled_bit(void)
{
    return tenure_heap.collection & 1 ? TENURE_SETTLED_ODD : TENURE_SETTLED_EVEN;
}

TENURE_INLINE bool is_dormant(const void *young_object)
{
    return (header_of(young_object) & TENURE_SETTLED) == TENURE_SETTLED;
}

/* Of all three spaces. */
TENURE_INLINE size_t committed_bytes(void)
{
    return tenure_heap.nursery.committed_bytes + tenure_heap.major.extent.committed_bytes +
           tenure_heap.large.extent.committed_bytes;
}

/* What counts against the heap's limit. */
TENURE_INLINE size_t used_bytes(void)
{
    return tenure_heap.nursery.committed_bytes + tenure_heap.major.extent.used_bytes +
           tenure_heap.large.extent.used_bytes;
}

TENURE_INLINE size_t nursery_size(void)
{
    return tenure_heap.nursery.size;
}

TENURE_INLINE bool in_nursery(const void *address)
{
    return (uintptr_t)address - tenure_heap.nursery.start <
           tenure_heap.nursery.end - tenure_heap.nursery.start;
}

/* False for NULL and for static objects. */
TENURE_INLINE bool in_heap(const void *address)
{
    return (uintptr_t)address - tenure_inline_state.heap_start < tenure_inline_state.heap_size;
}

/* The object in the heap that a value refers to, or NULL. */
TENURE_INLINE char *value_object(tenure_value value)
{
    char *address = (char *)(value & tenure_inline_state.address_mask);
    if (!in_heap(address))
        return NULL;
    for (size_t i = 0; i < tenure_heap.values.tags.count; i++) {
        const struct tenure_tag_info *tag = &tenure_heap.values.tags.items[i];
        if ((value & tag->mask) == tag->bits)
            return tag->type == TENURE_REFERENCE ? address : NULL;
    }
    return NULL;
}

/* The same tag on the object's new address. */
TENURE_INLINE tenure_value value_moved_to(tenure_value value, const void *object)
{
    return (value & ~tenure_inline_state.address_mask) | (uintptr_t)object;
}

/* The object in the heap that a slot refers to, or NULL. For an ephemeron, the key. */
TENURE_INLINE char *slot_object(const void *slot, tenure_type type)
{
    if (type == TENURE_REFERENCE || type == TENURE_WEAK_REFERENCE)
        return tenure_load(slot);
    return value_object(__atomic_load_n((const tenure_word *)slot, __ATOMIC_ACQUIRE));
}

/* For an address that is known to be in one of the two old spaces. */
TENURE_INLINE bool is_large(const void *address)
{
    return (uintptr_t)address >= __atomic_load_n(&tenure_heap.large.extent.start, __ATOMIC_RELAXED);
}

#define END_OF_MEMORY ((const char *)UINTPTR_MAX)

/* Leaves out the first slot if it lies before `low`. An ephemeron counts if either half does. */
TENURE_INLINE void visit_run_from(const char *low, struct slot_run run, tenure_type type,
                                  run_visitor *visit, void *context)
{
    if (run.first + (type == TENURE_EPHEMERON ? sizeof(tenure_value) : 0) < low)
        run.first += run.stride;
    if (run.first < run.end)
        visit(context, run, type);
}

/*
 * The slots in [low, high) that reference_offsets does not list: a run for each special field, and
 * one for each slot of the elements. These functions are always inlined so that `visit` is too.
 */
TENURE_INLINE void each_further_run(char *object, const struct tenure_descriptor *descriptor,
                                    const char *low, const char *high, run_visitor *visit,
                                    void *context)
{
    for (size_t i = 0, count = descriptor->special_count; i < count; i++) {
        char *slot = object + descriptor->special_slots[i].offset;
        if (slot < high)
            visit_run_from(low, (struct slot_run){slot, slot + 1, 1},
                           descriptor->special_slots[i].type, visit, context);
    }
    size_t stride = descriptor->api.element_size;
    if (!stride)
        return;
    char *element = object + descriptor->api.base_size;
    const char *end = element + tenure_length(object) * stride;
    if (high < end)
        end = high;
    if (low > object && low > element)
        element += (size_t)(low - element) / stride * stride;
    for (size_t i = 0, count = descriptor->element_reference_count; i < count; i++) {
        char *first = element + descriptor->element_reference_offsets[i];
        visit_run_from(low, (struct slot_run){first, end, stride}, TENURE_REFERENCE, visit,
                       context);
    }
    for (size_t i = 0, count = descriptor->element_special_count; i < count; i++) {
        const struct tenure_special_slot *special = &descriptor->element_special_slots[i];
        visit_run_from(low, (struct slot_run){element + special->offset, end, stride},
                       special->type, visit, context);
    }
}

struct typed_visit {
    typed_visitor *visit;
    void *context;
};

TENURE_INLINE void visit_each_of_run(void *context, struct slot_run run, tenure_type type)
{
    const struct typed_visit *typed = context;
    for (char *slot = run.first; slot < run.end; slot += run.stride)
        typed->visit(typed->context, slot, type);
}

/* Every slot of any type, one at a time. */
static inline void each_slot(char *object, typed_visitor *visit, void *context)
{
    const struct tenure_descriptor *descriptor = descriptor_of(object);
    for (size_t i = 0; i < descriptor->reference_count; i++)
        visit(context, object + descriptor->reference_offsets[i], TENURE_REFERENCE);
    each_further_run(object, descriptor, object, END_OF_MEMORY, visit_each_of_run,
                     &(struct typed_visit){visit, context});
}

#endif
