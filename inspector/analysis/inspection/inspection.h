// One look at a target: the stop, what was read in it, and what has been worked out since.
#ifndef INSPECTOR_ANALYSIS_INSPECTION_INSPECTION_H
#define INSPECTOR_ANALYSIS_INSPECTION_INSPECTION_H

#include "inspector/analysis/blame/assembly_owners.h"
#include "inspector/analysis/blame/ownership.h"
#include "inspector/analysis/graph/retention.h"
#include "inspector/analysis/graph/shortest_paths.h"
#include "inspector/analysis/native/native_memory.h"
#include "inspector/model/decoder.h"

struct inspection {
    struct heap *heap;
    struct heap_bytes *heap_bytes;
    enum stop_quality quality;
    bool is_live;
    bool is_exact;       // no thread was changing the heap's structure
    bool is_approximate; // the target was not stopped at all
    double pause_ms;     // of all the stops together
    unsigned stops;

    struct malloc_heap malloc_heap; // from the pause until inspection_native
    struct census *census;
    struct graph *graph;
    struct ownership *ownership;
    const struct shortest_paths *shortest_paths; // those of `ownership`, once it has ended
    struct inverse *inverse;
    struct retention *retention;
    struct assembly_owners *assembly_owners;
};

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
// Sets `retention`, and `ownership`, whose search may have gone any part of its way.
bool inspection_prepare_blame(struct inspection *inspection, struct error *error);
const struct assembly_owners *inspection_assembly_owners(struct inspection *inspection,
                                                         struct error *error);
// Empty if the heap lacks PART_NATIVE. If a process was not asked for that, malloc's blocks are
// unknown.
const struct native_memory *inspection_native(struct inspection *inspection, struct error *error);

// Gives the ownership's memory back; it is worked out again if it is needed.
void inspection_drop_ownership(struct inspection *inspection);
// The same, but the caller gets it, to change and to free.
struct ownership *inspection_take_ownership(struct inspection *inspection);
// The same for the graph, and all that rests on it.
void inspection_drop_graph(struct inspection *inspection);
// And for the resident pages of a core, before another inspection takes its turn.
void inspection_set_aside(struct inspection *inspection);
// Gives back the objects' bytes too, for good. The heap's description and its damage remain.
void inspection_drop_objects(struct inspection *inspection);

// By type, all objects or only the reachable ones. The caller frees the list.
bool inspection_types(struct inspection *inspection, bool only_live, tally_list *by_type,
                      struct error *error);
// The same by class, most bytes first.
bool inspection_classes(struct inspection *inspection, bool only_live, class_tally_list *classes,
                        struct error *error);

#endif
