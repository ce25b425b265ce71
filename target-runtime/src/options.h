/* Start-up options: the host's, then $TENURE_OPTIONS, then defaults and limits. */
#ifndef TENURE_OPTIONS_H
#define TENURE_OPTIONS_H

#include "target-runtime/src/system.h"

#define DEFAULT_NURSERY_SIZE (32 * MIB)

enum {
    MAX_WORKERS = 4 /* the limit of pause_threads */
};

enum {
    MAX_TRACE_OPTIONS = 16
};

struct settings {
    tenure_options options;
    size_t nursery_room;      /* by how much pins may make it grow */
    const char *limit_source; /* what set max_heap_size, in words */
    uint64_t traced[MAX_TRACE_OPTIONS];
    size_t traced_count;
};

/* Reads a struct from a host built for an older or newer release. `from` may be NULL. */
bool tenure_copy_sized(void *to, size_t to_size, const void *from, size_t from_size);

/* Completes `settings`, whose options are the host's. */
bool tenure_resolve_settings(struct settings *settings, int reference_bits);

#endif
