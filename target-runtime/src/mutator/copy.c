/* Copying many slots at once, with the write barrier. */
#include "target-runtime/src/object.h"

/*
 * A young object needs no barrier, and the marker never reads it. Other threads may, so each slot
 * is still written whole. False if the slots are not young words.
 */
TENURE_INLINE bool copy_young_words(void *to, const void *from, size_t count)
{
    if (!in_nursery(to) || (uintptr_t)to - (uintptr_t)from < count * sizeof(tenure_word))
        return false;
    for (size_t i = 0; i < count; i++)
        __atomic_store_n((tenure_word *)to + i,
                         __atomic_load_n((const tenure_word *)from + i, __ATOMIC_RELAXED),
                         __ATOMIC_RELEASE);
    return true;
}

void tenure_copy_references(void *to, const void *from, size_t count)
{
    size_t size = tenure_reference_size();
    if (size == sizeof(tenure_word) && copy_young_words(to, from, count))
        return;
    bool backward = (uintptr_t)to > (uintptr_t)from;
    /* Slot by slot, because the marker must never see half a reference. */
    for (size_t i = 0; i < count; i++) {
        size_t offset = (backward ? count - 1 - i : i) * size;
        tenure_store((char *)to + offset, tenure_load((const char *)from + offset));
    }
}

void tenure_copy_values(tenure_value *to, const tenure_value *from, size_t count)
{
    if (copy_young_words(to, from, count))
        return;
    bool backward = (uintptr_t)to > (uintptr_t)from;
    for (size_t i = 0; i < count; i++) {
        size_t index = backward ? count - 1 - i : i;
        tenure_store_value(&to[index], tenure_load_value(&from[index]));
    }
}
