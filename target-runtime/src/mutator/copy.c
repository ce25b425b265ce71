/* Copying many slots at once, with the write barrier. */
#include "target-runtime/src/system.h"

void tenure_copy_references(void *to, const void *from, size_t count)
{
    size_t size = tenure_reference_size();
    bool backward = (uintptr_t)to > (uintptr_t)from;
    /* Slot by slot, because the marker must never see half a reference. */
    for (size_t i = 0; i < count; i++) {
        size_t offset = (backward ? count - 1 - i : i) * size;
        tenure_store((char *)to + offset, tenure_load((const char *)from + offset));
    }
}

void tenure_copy_values(tenure_value *to, const tenure_value *from, size_t count)
{
    bool backward = (uintptr_t)to > (uintptr_t)from;
    for (size_t i = 0; i < count; i++) {
        size_t index = backward ? count - 1 - i : i;
        tenure_store_value(&to[index], tenure_load_value(&from[index]));
    }
}
