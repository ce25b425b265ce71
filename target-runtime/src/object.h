/* Reading objects: class, size, space and reference slots. */
#ifndef TENURE_OBJECT_H
#define TENURE_OBJECT_H

#include "target-runtime/src/system.h"

#define TENURE_SETTLED (TENURE_SETTLED_EVEN | TENURE_SETTLED_ODD)
#define TENURE_AGE_BITS ((uint64_t)TENURE_MAX_AGE << TENURE_AGE_SHIFT)
#define MAX_MAPPED_SIZE (64 * sizeof(tenure_half_word)) /* that a reference_map covers */

typedef void object_visitor(void *context, char *object);
typedef void slot_visitor(void *context, void *slot);
typedef void special_visitor(void *context, void *slot, tenure_type type);
/* Deals with an object's special slots in [low, high), usually through each_special_slot(). */
typedef void special_scanner(char *object, const char *low, const char *high);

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

/* The object in the heap that a special slot refers to, or NULL. For an ephemeron, the key. */
TENURE_INLINE char *special_object(const void *slot, tenure_type type)
{
    if (type == TENURE_WEAK_REFERENCE)
        return tenure_load(slot);
    return value_object(__atomic_load_n((const tenure_word *)slot, __ATOMIC_ACQUIRE));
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

TENURE_INLINE void each_listed_slot(char *start, const struct tenure_special_slot *slots,
                                    size_t count, const char *low, const char *high,
                                    special_visitor *visit, void *context)
{
    for (size_t i = 0; i < count; i++) {
        char *slot = start + slots[i].offset;
        char *last_word = slots[i].type == TENURE_EPHEMERON ? slot + sizeof(tenure_value) : slot;
        if (last_word >= low && slot < high)
            visit(context, slot, slots[i].type);
    }
}

/* An ephemeron is visited if either half of it is in [low, high). */
TENURE_INLINE void each_special_slot(char *object, const char *low, const char *high,
                                     special_visitor *visit, void *context)
{
    const struct tenure_descriptor *descriptor = descriptor_of(object);
    each_listed_slot(object, descriptor->special_slots, descriptor->special_count, low, high, visit,
                     context);
    if (!descriptor->element_special_count)
        return;
    size_t stride = descriptor->api.element_size;
    char *element = object + descriptor->api.base_size;
    const char *end = element + tenure_length(object) * stride;
    if (low > element)
        element += (size_t)(low - element) / stride * stride;
    for (; element < end && element < high; element += stride)
        each_listed_slot(element, descriptor->element_special_slots,
                         descriptor->element_special_count, low, high, visit, context);
}

#define END_OF_MEMORY ((const char *)UINTPTR_MAX)

TENURE_INLINE void each_further_slot(char *object, const struct tenure_descriptor *descriptor,
                                     const char *low, const char *high, slot_visitor *visit,
                                     void *context, special_scanner *scan_special)
{
    if (descriptor->element_reference_count)
        each_element_slot(object, descriptor, low, high, visit, context);
    if (scan_special && descriptor->has_special_slots)
        scan_special(object, low, high);
}

/*
 * Visits the strong references, and leaves other slots to `scan_special`, which may be NULL. This
 * is always inlined so that `visit` is too; the scanner stays out of line, so that hosts with only
 * plain references do not pay for it.
 */
TENURE_INLINE void each_slot(char *object, slot_visitor *visit, void *context,
                             special_scanner *scan_special)
{
    const struct tenure_descriptor *descriptor = descriptor_of(object);
    const uint32_t *offsets = descriptor->reference_offsets;
    for (size_t i = 0, count = descriptor->reference_count; i < count; i++)
        visit(context, object + offsets[i]);
    if (descriptor->has_more_slots)
        each_further_slot(object, descriptor, object, END_OF_MEMORY, visit, context, scan_special);
}

/* Only the slots in [low, high), both of which are 8-aligned. */
TENURE_INLINE void each_slot_within(char *object, const char *low, const char *high,
                                    slot_visitor *visit, void *context,
                                    special_scanner *scan_special)
{
    const struct tenure_descriptor *descriptor = descriptor_of(object);
    for (uint32_t i = 0; i < descriptor->reference_count; i++) {
        char *slot = object + descriptor->reference_offsets[i];
        if (slot >= low && slot < high)
            visit(context, slot);
    }
    if (descriptor->has_more_slots)
        each_further_slot(object, descriptor, low, high, visit, context, scan_special);
}

#endif
