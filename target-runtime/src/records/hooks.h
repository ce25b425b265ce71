/* Empty functions for a profiler outside the process, which sets hardware breakpoints on them and
 * reads their arguments. pinspect relies on their names and on the order of the arguments. */
#ifndef TENURE_HOOKS_H
#define TENURE_HOOKS_H

#include "target-runtime/src/layout.h"

#include <stdint.h>

/* A profiler can afford only a few hits at a time, and from a burst it would see only the start. So
 * in bursts the two hooks of allocation are called for a random part, and their counts give the
 * rest. */
bool tenure_hook_is_due(struct tenure_hook_pace *pace);

/* An object of `size` bytes did not fit its thread's TLAB, and starts a new one. `thread_bytes` is
 * what the thread has put in TLABs before it. */
void tenure_buffer_taken(const void *descriptor, uint64_t size, uint64_t thread_bytes,
                         uint64_t buffer_size);

/* An object was born outside the nursery. `earlier` counts the thread's earlier ones. */
void tenure_old_object_placed(const void *descriptor, uint64_t size, uint64_t earlier);

/* Called with the heap's lock held, once the threads may run again. `suspend_ns` is the part of the
 * pause that went to stopping them. */
void tenure_pause_ended(uint64_t collection, uint64_t generation, uint64_t pause_ns,
                        uint64_t suspend_ns, uint64_t committed_bytes);

#endif
