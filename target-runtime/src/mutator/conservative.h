/* The words that may be pointers: stacks, registers, conservative ranges and pinned handles. */
#ifndef TENURE_CONSERVATIVE_H
#define TENURE_CONSERVATIVE_H

#include <stddef.h>

typedef void words_visitor(void *context, const void *start, size_t count);

/* For pauses. */
void tenure_each_conservative_range(words_visitor *visit, void *context);

#endif
