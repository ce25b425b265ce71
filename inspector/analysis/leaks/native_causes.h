// Native memory, divided by what one would do about it.
#ifndef INSPECTOR_ANALYSIS_LEAKS_NATIVE_CAUSES_H
#define INSPECTOR_ANALYSIS_LEAKS_NATIVE_CAUSES_H

#include "inspector/analysis/leaks/native_owners.h"

enum {
    // Less is the noise of compiling code and growing stacks.
    LEAST_NATIVE_GROWTH = 16 << 20
};

enum native_cause_kind {
    CAUSE_OWNER,
    CAUSE_UNOWNED, // blocks from malloc
    CAUSE_FREE,
    CAUSE_RUNTIME, // its pools, images and code
    CAUSE_ENGINE,  // in Unity, in place of the unowned blocks and of the next two
    CAUSE_OTHER,   // not from malloc
    CAUSE_UNKNOWN, // the allocator is not understood, or the snapshot is too old to tell
};

// It lasts as long as the heap.
struct native_cause {
    enum native_cause_kind kind;
    uint64_t resident;
    // Of CAUSE_UNOWNED, these are the dead objects that point at the most of it, if any do.
    struct native_owner owner;
    struct native_size commonest; // of CAUSE_UNOWNED and CAUSE_ENGINE

    // Set by native_causes_compare, which also makes `commonest` the blocks that were added.
    bool is_compared;
    uint64_t grown, grown_count;
    int64_t managed_growth; // of the resident managed heap meanwhile
};

struct native_causes {
    struct heap *heap;
    size_t count;
    struct native_cause *items; // most resident first, in the heap's arena
};

bool native_causes_find(struct inspection *inspection, struct native_causes *causes,
                        struct error *error);
// Puts those that grew most first.
void native_causes_compare(struct native_causes *causes, const struct native_causes *earlier);

// Of all native memory; 0 if it has shrunk.
uint64_t native_growth(struct heap *later, struct heap *earlier);

// What explains a good part of the native memory, or of its growth if `earlier` is not NULL. Its
// `resident` is 0 if nothing does.
bool native_cause_of_most(struct inspection *inspection, const struct native_causes *earlier,
                          struct native_cause *cause, struct error *error);

#endif
