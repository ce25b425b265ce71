// Room for a copy of the heap, made ready before the stop so that no page faults during it.
#ifndef INSPECTOR_ANALYSIS_WALK_COPY_BUFFER_H
#define INSPECTOR_ANALYSIS_WALK_COPY_BUFFER_H

#include "support/address.h"
#include "support/error.h"

struct copy_buffer;

// `expected` bytes are made ready, and there is room for `capacity`. The buffer is an unlinked file
// if `expected` bytes and the `beside` that analysis will add do not fit in the memory we may use.
struct copy_buffer *copy_buffer_create(uint64_t expected, uint64_t capacity, uint64_t beside,
                                       struct error *error);
void copy_buffer_destroy(struct copy_buffer *copy);

// Zeroed bytes, as aligned within a cache line as `source`; NULL when full. Thread-safe.
uint8_t *copy_buffer_take(struct copy_buffer *copy, address_t source, uint64_t size);

#endif
