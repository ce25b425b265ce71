/*
 * Fibers that have not run for a while are asleep: the kernel watches their stacks, and a minor
 * collection skips them. Other code may write to such a stack, as a channel does to hand over a
 * value, so it is any write that wakes one, and not the switch. Callers hold the heap lock.
 */
#ifndef TENURE_SLEEPERS_H
#define TENURE_SLEEPERS_H

#include "target-runtime/src/mutator/threads.h"

/* A new fiber is awake. False if there is no memory to list it. */
bool tenure_sleepers_add(struct tenure_fiber *fiber);
void tenure_sleepers_remove(struct tenure_fiber *fiber);
void tenure_sleepers_shutdown(void);

size_t tenure_sleepers_count(void);

/* The rest is for pauses. */

/*
 * Wakes those that were written to, and lets idle ones fall asleep. It precedes any scan. Returns
 * the nanoseconds that the latter took.
 */
uint64_t tenure_sleepers_update(void);
/* For when what they hold could not be made dormant. */
void tenure_sleepers_wake_all(void);

/* Returns how many of the fiber's words point into the nursery. */
typedef size_t fiber_visitor(void *context, const struct tenure_fiber *fiber);

/* Both return the sum of the visitor's results, as last given for each fiber of their kind. */
size_t tenure_each_awake_fiber(fiber_visitor *visit, void *context);
/* Without `all`, visits only those that fell asleep in this collection. */
size_t tenure_each_sleeping_fiber(bool all, fiber_visitor *visit, void *context);

#endif
