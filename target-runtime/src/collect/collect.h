/* What a pause does. Callers hold the heap lock and are at a safepoint. */
#ifndef TENURE_COLLECT_H
#define TENURE_COLLECT_H

#include "target-runtime/src/mutator/threads.h"

bool tenure_collect_init(bool verify);

/* Runs whatever collection is due before `size` bytes are taken from the nursery or the old heap.
 */
void tenure_collect_if_due(struct tenure_mutator *mutator, size_t size, bool young);

/* Frees all that can be freed. */
void tenure_collect_fully(struct tenure_mutator *mutator);

#endif
