#include "target-runtime/src/heap.h"

#include "target-runtime/src/object.h"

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
    .release = TENURE_VERSION,
};

struct tenure_inline_state tenure_inline_state __attribute__((aligned(CACHE_LINE_SIZE)));

void tenure_heap_reset(void)
{
    tenure_heap = (struct tenure_heap){.layout = tenure_heap.layout, .release = TENURE_VERSION};
    tenure_inline_state = (struct tenure_inline_state){0};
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
