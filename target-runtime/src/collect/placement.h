/* Which processors the collector's own threads run on. */
#ifndef TENURE_PLACEMENT_H
#define TENURE_PLACEMENT_H

#include <pthread.h>
#include <stddef.h>

/* How many the calling thread may use. */
size_t tenure_processor_count(void);

/*
 * Lets `thread` run wherever the caller may, except where the caller is now. Unless a processor is
 * idle, Linux tends to wake a thread beside its waker, and the two then merely take turns.
 */
void tenure_place_elsewhere(pthread_t thread);
/* Lends the caller's processor to a thread that it must wait for, and that has lost its own. */
void tenure_place_here(pthread_t thread);

#endif
