// The classes of a language that the target interprets. A host says which fields lead from an
// object to its class's name, and each name found so becomes a type of its own.
#ifndef INSPECTOR_ANALYSIS_WALK_GUEST_TYPES_H
#define INSPECTOR_ANALYSIS_WALK_GUEST_TYPES_H

#include "inspector/analysis/walk/object.h"

enum {
    GUEST_CACHE_BITS = 8
};

struct heap_bytes;

// What has been found, so that every pass over the heap names an object alike.
struct guest_types {
    pthread_mutex_t lock;
    struct map by_host; // from a type's index to what is known of its objects' names
    VECTOR(struct guest_host *) hosts;
    size_t class_count;
};

// One thread's share of that, which needs no lock.
struct guest_cache {
    const struct heap_type *host;
    const struct field *field; // the first of the host's path; NULL if it has no such field
    struct guest_line {
        const struct heap_type *host;
        address_t class_address;
        struct heap_type *type;
    } lines[1 << GUEST_CACHE_BITS];
};

void guest_types_free(struct guest_types *guests);

// For an object whose type has a name_path: the guest's type, or its own if the path leads nowhere.
struct heap_type *guest_type_of(struct heap_bytes *heap_bytes, struct guest_cache *cache,
                                const struct object *object);

#endif
