// The pause: stopping a target, reading what a command needs, and letting it go.
#ifndef INSPECTOR_ANALYSIS_CAPTURE_CAPTURE_H
#define INSPECTOR_ANALYSIS_CAPTURE_CAPTURE_H

#include "inspector/analysis/inspection/inspection.h"
#include "support/atomic_file.h"

enum extent {
    EXTENT_LITTLE, // only the objects that the plan's parts name, and what `prepare` touches
    EXTENT_CENSUS, // every object is counted, and none kept
    EXTENT_GRAPH,  // a copy of all that the object graph needs
    EXTENT_WHOLE,  // a copy of everything, which answers every command without the target
};

enum {
    PARTS_FOR_PINS = PART_THREADS | PART_PINNING_ROOTS,
    PARTS_FOR_GRAPH = PARTS_FOR_PINS | PART_ROOTS | PART_FINALIZERS,
};

struct plan {
    unsigned parts; // of enum heap_part
    unsigned needs; // the parts without which the answer is partial
    enum extent extent;
    uint64_t least_malloc; // PART_NATIVE is not worth a longer pause if malloc has fewer bytes
    bool never_pauses;
    bool copies_nursery;  // all of it, since the next collection will empty it
    bool walks_by_name;   // `prepare` goes through every object, and needs the names of their types
    bool distrusts_cores; // a core's references are followed, which alone shows some damage
    // About as much as the copy will be written to this, which may be memory too. May be NULL.
    const struct atomic_file *output;
    // Runs last in the stop, to touch the bytes that will be needed. May be NULL.
    bool (*prepare)(struct heap_bytes *heap_bytes, void *context, struct error *error);
    void *context;
};

// Stops the target, again if need be, reads what the plan asks for and lets it go.
struct inspection *inspection_take(struct decoder *decoder, const struct plan *plan,
                                   struct error *error);

#endif
