/*
 * How the collector's threads read and write slots. Loads acquire and stores release, so a thread
 * that finds an object through a slot also sees it whole, with its block, its extent and its mark.
 */
#ifndef TENURE_SLOTS_H
#define TENURE_SLOTS_H

#include "target-runtime/src/object.h"

TENURE_INLINE char *load_reference(const void *slot, bool compressed)
{
    if (!compressed)
        return (char *)__atomic_load_n((const tenure_word *)slot, __ATOMIC_ACQUIRE);
    uintptr_t bits = __atomic_load_n((const tenure_half_word *)slot, __ATOMIC_ACQUIRE);
    return bits ? (char *)(tenure_inline_state.reference_base + (bits << TENURE_REFERENCE_SHIFT))
                : NULL;
}

TENURE_INLINE void store_reference(void *slot, const char *object, bool compressed)
{
    uintptr_t bits = (uintptr_t)object;
    if (compressed)
        __atomic_store_n((tenure_half_word *)slot,
                         (bits - tenure_inline_state.reference_base) >> TENURE_REFERENCE_SHIFT,
                         __ATOMIC_RELEASE);
    else
        __atomic_store_n((tenure_word *)slot, bits, __ATOMIC_RELEASE);
}

TENURE_INLINE tenure_value load_value(const void *slot)
{
    return __atomic_load_n((const tenure_word *)slot, __ATOMIC_ACQUIRE);
}

TENURE_INLINE void store_value(void *slot, tenure_value value)
{
    __atomic_store_n((tenure_word *)slot, value, __ATOMIC_RELEASE);
}

/* The object in the heap that a special slot refers to, or NULL. For an ephemeron, the key. */
TENURE_INLINE char *load_special(const void *slot, tenure_type type)
{
    return type == TENURE_WEAK_REFERENCE ? load_reference(slot, tenure_heap.compressed)
                                         : value_object(load_value(slot));
}

#endif
