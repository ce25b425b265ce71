// Naming the slots of static fields. That takes many reads, so the pause only copies the tables
// that may change, and the names are worked out after it.
#ifndef INSPECTOR_DECODER_MONO_METADATA_ROOT_NAMES_H
#define INSPECTOR_DECODER_MONO_METADATA_ROOT_NAMES_H

#include "inspector/decoder/mono/runtime.h"

enum root_storage {
    STORAGE_OTHER, // named by its label alone
    STORAGE_STATICS,
    STORAGE_THREAD_STATICS,
    STORAGE_CONTEXT_STATICS,
    STORAGE_UNKNOWN, // statics if a class says so, and otherwise the runtime's own
};

// Consecutive entries of heap.roots that came from one range.
struct root_group {
    size_t first, end;
    enum root_storage storage;
    address_t start;
    uint32_t chunk;   // of thread or context statics
    address_t label;  // Mono's own words for the range
    const char *name; // ours, if it keeps none
};

struct placed_field {
    uint64_t position; // ordered by storage, chunk and offset
    address_t field;
};

// Zero-initialise.
struct root_namer {
    VECTOR(struct root_group) groups;
    address_list vtables;
    VECTOR(struct placed_field) special_statics;
};

// In the pause.
void mono_copy_static_tables(struct mono *mono, struct heap *heap, struct root_namer *namer);
// After it.
void mono_name_roots(struct mono *mono, struct heap *heap, struct root_namer *namer);
// Leaves it ready for another stop.
void mono_root_namer_clear(struct root_namer *namer);

#endif
