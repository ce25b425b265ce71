/* Copying many slots at once, with the write barrier. */
#include "target-runtime/src/object.h"

/*
 * Slot by slot, because the marker and other threads must never see half a word. The limits of the
 * barrier change only in a pause, so they are read once, and most words need no more than that.
 */
TENURE_INLINE void copy_words(tenure_word *to, const tenure_word *from, size_t count,
                              uint64_t address_mask)
{
    const struct tenure_inline_state state = {
        .old_start = tenure_inline_state.old_start,
        .remember_up_to = tenure_inline_state.remember_up_to,
        .marks = tenure_inline_state.marks,
        .marked_size = tenure_inline_state.marked_size,
    };
    bool backward = (uintptr_t)to - (uintptr_t)from < count * sizeof *to;
    if ((uintptr_t)to < state.old_start && !backward) {
        for (size_t i = 0; i < count; i++)
            __atomic_store_n(&to[i], __atomic_load_n(&from[i], __ATOMIC_RELAXED), __ATOMIC_RELEASE);
        return;
    }
    for (size_t i = backward ? count - 1 : 0; count--; i += backward ? SIZE_MAX : 1) {
        uint64_t word = __atomic_load_n(&from[i], __ATOMIC_RELAXED);
        __atomic_store_n(&to[i], word, __ATOMIC_RELEASE);
        uintptr_t address = word & address_mask;
        size_t offset = address - state.old_start;
        if (address > state.remember_up_to ||
            (offset < state.marked_size &&
             __atomic_load_n(&state.marks[offset / 512], __ATOMIC_RELAXED) >> offset / 8 % 64 & 1))
            continue;
        if (in_heap((void *)address))
            tenure_remember(&to[i], address);
    }
}

void tenure_copy_references(void *to, const void *from, size_t count)
{
    if (tenure_reference_size() == sizeof(tenure_word)) {
        copy_words(to, from, count, UINT64_MAX);
        return;
    }
    bool backward = (uintptr_t)to > (uintptr_t)from;
    for (size_t i = 0; i < count; i++) {
        size_t offset = (backward ? count - 1 - i : i) * sizeof(tenure_half_word);
        tenure_store((char *)to + offset, tenure_load((const char *)from + offset));
    }
}

void tenure_copy_values(tenure_value *to, const tenure_value *from, size_t count)
{
    copy_words(to, from, count, tenure_inline_state.address_mask);
}
