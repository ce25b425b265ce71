#include "target-runtime/src/heap.h"

#include "target-runtime/src/object.h"

/* For builds that do not come from configure. */
#ifndef PACKAGE_VERSION
#define PACKAGE_VERSION "unreleased"
#endif

struct tenure_heap tenure_heap = {
    .layout =
        {
            .version = TENURE_LAYOUT_VERSION,
            .class_mask = TENURE_CLASS_MASK,
            .forwarded_bit = TENURE_FORWARDED,
            .age_shift = TENURE_AGE_SHIFT,
            .age_mask = TENURE_MAX_AGE,
            .length_offset = offsetof(tenure_array, length),
            .max_small_size = TENURE_MAX_SMALL_SIZE,
            .block_size = TENURE_BLOCK_SIZE,
            .first_slot_offset = TENURE_FIRST_SLOT_OFFSET,
            .card_shift = TENURE_CARD_SHIFT,
            .reference_shift = TENURE_REFERENCE_SHIFT,
        },
    .release = PACKAGE_VERSION,
};

/* A cache line of its own: every store in every thread reads it. */
struct tenure_inline_state tenure_inline_state __attribute__((aligned(64)));
struct tenure_strip_state tenure_strip_state __attribute__((aligned(32)));
struct tenure_value_state tenure_value_state __attribute__((aligned(32)));

_Static_assert(sizeof tenure_inline_state == 48 && sizeof tenure_value_state == 24 &&
                   sizeof tenure_strip_state == 24,
               "programs that are already linked have room for only this much");

void tenure_heap_reset(void)
{
    tenure_heap = (struct tenure_heap){.layout = tenure_heap.layout, .release = PACKAGE_VERSION};
    tenure_inline_state = (struct tenure_inline_state){0};
    tenure_strip_state = (struct tenure_strip_state){0};
    tenure_value_state = (struct tenure_value_state){0};
}

tenure_space tenure_space_of(const void *object)
{
    if (in_nursery(object))
        return TENURE_SPACE_NURSERY;
    if ((uintptr_t)object - tenure_inline_state.old_start >= tenure_inline_state.old_size)
        return TENURE_SPACE_NONE;
    /* The thread that made the object may have extended the space for it a moment before. */
    arch_order_loads();
    return is_large(object) ? TENURE_SPACE_LARGE : TENURE_SPACE_MAJOR;
}
