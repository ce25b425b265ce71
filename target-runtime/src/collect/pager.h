/*
 * Page faults can cost more than all the copying of a pause, so they are taken beforehand. While a
 * heap grows, a thread of the library's takes them on another processor. Callers hold the heap
 * lock.
 */
#ifndef TENURE_PAGER_H
#define TENURE_PAGER_H

#include "target-runtime/src/system.h"

void tenure_pager_init(bool may_use_thread);
void tenure_pager_shutdown(void);
/* In the child of a fork, which does not have the thread. */
void tenure_pager_forked(void);

/* The most that should be populated now, if the caller is not to be held up for long. */
size_t tenure_pager_step(void);
/* Makes free memory of the old generation resident, now or very soon. */
void tenure_pager_populate(struct tenure_range range);

#endif
