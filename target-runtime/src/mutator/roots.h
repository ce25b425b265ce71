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
/* With `young_only`, these may skip what is known to be old. */
void tenure_update_precise_roots(root_updater *update, bool young_only);
void tenure_update_handles(tenure_handle_kind kind, root_updater *update, bool young_only);

void tenure_roots_shutdown(void);

#endif
