/* The collector's side of roots and handles. */
#ifndef TENURE_ROOTS_H
#define TENURE_ROOTS_H

#include "target-runtime/src/system.h"

static inline bool handle_is_free(uintptr_t slot)
{
    return slot & 1;
}

/* Replaces each object, or NULL, by what `update` returns for it. */
typedef void *root_updater(void *object);

/* Writes only on a change, to leave the host's pages clean. */
static inline void update_word(tenure_word *word, root_updater *update)
{
    uintptr_t updated = (uintptr_t)update((void *)*word);
    if (updated != *word)
        *word = updated;
}

/* With `young_only`, these may skip what is known to be old. */
void tenure_update_precise_roots(root_updater *update, bool young_only);
void tenure_update_handles(tenure_handle_kind kind, root_updater *update, bool young_only);

/* Where a root's words are now; none for a static object. */
struct tenure_range tenure_root_words(const struct tenure_root *root);
bool tenure_is_static(const void *object);

/* Needs the lock. */
void tenure_remove_roots_within(uintptr_t start, uintptr_t end);
void tenure_roots_shutdown(void);

#endif
