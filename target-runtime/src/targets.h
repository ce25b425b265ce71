/* Lists the objects that an object refers to, for code that is simple rather than quick. */
#ifndef TENURE_TARGETS_H
#define TENURE_TARGETS_H

#include "target-runtime/src/object.h"

/* `type` is the slot's. Both halves of an ephemeron are visited, as TENURE_EPHEMERON. */
typedef void target_visitor(char *object, void *slot, tenure_type type, char *target);

/* Skips NULL, immediates and static objects. */
void tenure_each_target(char *object, target_visitor *visit);

static inline bool type_is_strong(tenure_type type)
{
    return type == TENURE_REFERENCE || type == TENURE_VALUE;
}

#endif
