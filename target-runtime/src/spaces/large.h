/* Objects too large for a block. They never move. Callers hold the heap lock. */
#ifndef TENURE_LARGE_H
#define TENURE_LARGE_H

#include "target-runtime/src/spaces/marks.h"

TENURE_INLINE bool large_is_marked(const void *object)
{
    return header_of(object) & TENURE_LARGE_MARK;
}

/* False if another thread came first. */
TENURE_INLINE bool large_mark(void *object)
{
    return !(__atomic_fetch_or((tenure_word *)object, TENURE_LARGE_MARK, __ATOMIC_RELAXED) &
             TENURE_LARGE_MARK);
}

/* The mod-union cards follow the object in its pages. */
TENURE_INLINE uint8_t *large_mod_union(char *object)
{
    return (uint8_t *)object + size_of(object);
}

void tenure_large_init(void);
void *tenure_large_alloc(const struct tenure_descriptor *descriptor, size_t length);

/* Whether the address is in the pages of a large object. */
bool tenure_large_holds(uintptr_t address);

/* The rest is for pauses, and needs tenure_large_sort() first. */
void tenure_large_sort(void);
/* The object that contains `address`, or NULL. */
char *tenure_large_find(uintptr_t address);
void tenure_large_discard_marks(void);
/* Frees the unmarked. Unmarks the rest, and adds them to `live`. */
void tenure_large_sweep(struct live_bytes *live);
void tenure_large_trim(size_t spare);

#endif
