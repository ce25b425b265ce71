/*
 * The nursery's free space under a quarantine. Every gap is a fragment and is closed. Whole pages
 * are taken in turn from a range far larger than the nursery's size, and opened as they are.
 */
#ifndef TENURE_ROTATION_H
#define TENURE_ROTATION_H

#include "target-runtime/src/spaces/quarantine.h"

void tenure_rotation_init(void);

/* A fragment with whole pages for `size` bytes, or NULL. */
struct tenure_range *tenure_rotation_find(size_t size);
/* How much of it to use: `size` where an object is to be alone, and else up to `wanted`. */
size_t tenure_rotation_share(const struct tenure_range *fragment, size_t size, size_t wanted);
void tenure_rotation_consume(struct tenure_range *fragment, size_t size);

/* For pauses, in this order. */
void tenure_rotation_begin(void);
void tenure_rotation_extend(void);
void tenure_rotation_add_gap(uintptr_t start, uintptr_t end);
void tenure_rotation_close_gaps(void);

#endif
