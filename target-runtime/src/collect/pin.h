/* Builds the pin queue from stacks, registers, conservative ranges and pinned handles. */
#ifndef TENURE_PIN_H
#define TENURE_PIN_H

#include "target-runtime/src/collect/tracer.h"

void tenure_pin_all(enum trace_mode mode);

/* Whether the current collection pinned the object. */
bool tenure_was_pinned(const void *object);

#endif
