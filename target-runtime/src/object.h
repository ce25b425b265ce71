/* Reading objects: class, size, space and reference slots. */
#ifndef TENURE_OBJECT_H
#define TENURE_OBJECT_H

#include "target-runtime/src/system.h"

#define TENURE_SETTLED (TENURE_SETTLED_EVEN | TENURE_SETTLED_ODD)
#define TENURE_AGE_BITS ((uint64_t)TENURE_MAX_AGE << TENURE_AGE_SHIFT)

typedef void object_visitor(void *context, char *object);
typedef void slot_visitor(void *context, void *slot);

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

TENURE_INLINE size_t nursery_size(void)
{
    return tenure_heap.nursery.end - tenure_heap.nursery.start;
}

TENURE_INLINE bool in_nursery(const void *address)
{
    return (uintptr_t)address - tenure_heap.nursery.start < nursery_size();
}

/* For an address that is known to be in one of the two old spaces. */
TENURE_INLINE bool is_large(const void *address)
{
    return (uintptr_t)address >= __atomic_load_n(&tenure_heap.large.extent.start, __ATOMIC_RELAXED);
}

TENURE_INLINE void each_element_slot(char *object, const struct tenure_descriptor *descriptor,
                                     const char *low, const char *high, slot_visitor *visit,
                                     void *context)
{
    size_t stride = descriptor->api.element_size;
    char *element = object + descriptor->api.base_size;
    const char *end = element + tenure_length(object) * stride;
    if (high < end)
        end = high;
    if (low > element)
        element += (size_t)(low - element) / stride * stride;

    if (descriptor->element_type == TENURE_REFERENCE) {
        for (; element < end; element += stride)
            visit(context, element);
        return;
    }
    for (; element < end; element += stride) {
        for (uint32_t i = 0; i < descriptor->element_reference_count; i++) {
            char *slot = element + descriptor->element_reference_offsets[i];
            if (slot >= low && slot < high)
                visit(context, slot);
        }
    }
}

/* These are always inlined, so that `visit` is too. */
TENURE_INLINE void each_slot(char *object, slot_visitor *visit, void *context)
{
    const struct tenure_descriptor *descriptor = descriptor_of(object);
    const uint32_t *offsets = descriptor->reference_offsets;
    for (size_t i = 0, count = descriptor->reference_count; i < count; i++)
        visit(context, object + offsets[i]);
    if (descriptor->element_reference_count)
        each_element_slot(object, descriptor, object, (char *)UINTPTR_MAX, visit, context);
}

/* Only the slots in [low, high), both of which are 8-aligned. */
TENURE_INLINE void each_slot_within(char *object, const char *low, const char *high,
                                    slot_visitor *visit, void *context)
{
    const struct tenure_descriptor *descriptor = descriptor_of(object);
    for (uint32_t i = 0; i < descriptor->reference_count; i++) {
        char *slot = object + descriptor->reference_offsets[i];
        if (slot >= low && slot < high)
            visit(context, slot);
    }
    if (descriptor->element_reference_count)
        each_element_slot(object, descriptor, low, high, visit, context);
}

#endif
