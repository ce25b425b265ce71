// One look at a target: the stop, what was read in it, and what has been worked out since.
#ifndef INSPECTOR_ANALYSIS_CAPTURE_INSPECTION_H
#define INSPECTOR_ANALYSIS_CAPTURE_INSPECTION_H

#include "inspector/analysis/blame/ownership.h"
#include "inspector/analysis/graph/retention.h"
#include "inspector/analysis/graph/shortest_paths.h"
#include "inspector/model/decoder.h"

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
    enum extent extent;
    bool never_pauses;
    bool copies_nursery;  // all of it, since the next collection will empty it
    bool walks_by_name;   // `prepare` goes through every object, and needs the names of their types
    bool distrusts_cores; // a core's references are followed, which alone shows some damage
    // Runs last in the stop, to touch the bytes that will be needed. May be NULL.
    bool (*prepare)(struct heap_bytes *heap_bytes, void *context, struct error *error);
    void *context;
};

struct inspection {
    struct heap *heap;
    struct heap_bytes *heap_bytes;
    enum stop_quality quality;
    bool is_live;
    bool is_exact;       // no thread was changing the heap's structure
    bool is_approximate; // the target was not stopped at all
    double pause_ms;     // of all the stops together
    unsigned stops;

    struct census *census;
    struct graph *graph;
    struct ownership *ownership;
    const struct shortest_paths *shortest_paths; // those of `ownership`, once it has ended
    struct inverse *inverse;
    struct retention *retention;
};

// Stops the target, again if need be, reads what the plan asks for and lets it go.
struct inspection *inspection_take(struct decoder *decoder, const struct plan *plan,
                                   struct error *error);
void inspection_destroy(struct inspection *inspection);

// Each is worked out on first use and then kept. All but the census need EXTENT_GRAPH.
const struct census *inspection_census(struct inspection *inspection, struct error *error);
const struct graph *inspection_graph(struct inspection *inspection, struct error *error);
struct ownership *inspection_ownership(struct inspection *inspection, struct error *error);
// The owners' paths, taken to the end.
const struct shortest_paths *inspection_shortest_paths(struct inspection *inspection,
                                                       struct error *error);
const struct inverse *inspection_inverse(struct inspection *inspection, struct error *error);
const struct retention *inspection_retention(struct inspection *inspection, struct error *error);

// Gives the ownership's memory back; it is worked out again if it is needed.
void inspection_drop_ownership(struct inspection *inspection);
// The same for the graph, and all that rests on it.
void inspection_drop_graph(struct inspection *inspection);

// By type, all objects or only the reachable ones. The caller frees the list.
bool inspection_types(struct inspection *inspection, bool only_live, tally_list *by_type,
                      struct error *error);
// The same by class, most bytes first.
bool inspection_classes(struct inspection *inspection, bool only_live, class_tally_list *classes,
                        struct error *error);

#endif
