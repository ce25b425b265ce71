/*
 * Dormant objects. A pinned object cannot be tenured, so many long-lived pins would cost every
 * minor collection as much as the first. Instead such objects become dormant: they stay where they
 * are without being pinned, traced or swept, until a review finds them free. They remain young for
 * the write barrier, so stores into them are found by watching their pages.
 */
#ifndef TENURE_DORMANT_H
#define TENURE_DORMANT_H

#include "target-runtime/src/collect/tracer.h"
#include "target-runtime/src/spaces/start_map.h"

bool tenure_dormant_init(void);

/* For pauses. Whether this collection must look at all that sleeps, to mark what it refers to. */
bool tenure_dormant_begin(enum trace_mode mode);
/*
 * A review wakes those that nothing holds any more. It comes before any pin. A long one is spread
 * over a few minor collections.
 */
bool tenure_dormant_review_goes_on(void);
extern struct start_map tenure_dormant_held __attribute__((visibility("hidden")));
void tenure_dormant_wake_unheld(void);
/* Queues the dormant objects that may refer to something that needs tracing. */
void tenure_dormant_scan(void);
/* After that, for an object that has been pinned. */
void tenure_dormant_add(char *object);

#endif
