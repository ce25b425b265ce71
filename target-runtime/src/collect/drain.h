/* The loop that takes items of work off a tracer's stack. */
#ifndef TENURE_DRAIN_H
#define TENURE_DRAIN_H

#include "target-runtime/src/collect/tracing.h"

/* Does a few hundred items, or a batch of cards. */
void tenure_drain_some(struct tracer *tracer);
/* Does one item, and if that is an object to scan, shows it to `watch` first. */
void tenure_drain_one(struct tracer *tracer, void (*watch)(char *object));

#endif
