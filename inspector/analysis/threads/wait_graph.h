// Who cannot go on before whom. It knows nothing of locks or tasks.
#ifndef INSPECTOR_ANALYSIS_THREADS_WAIT_GRAPH_H
#define INSPECTOR_ANALYSIS_THREADS_WAIT_GRAPH_H

#include "support/vector.h"

typedef VECTOR(uint32_t) waiter_list;

struct waiter {
    waiter_list needs, needed_by;
    bool needs_any;    // one of `needs` is enough; otherwise it takes them all
    bool has_way_out;  // it goes on whatever the others do, as after a timeout
    bool is_abandoned; // it also needs something that will never come
};

typedef VECTOR(struct waiter) wait_graph;

void wait_graph_link(wait_graph *graph, size_t waiter, size_t needed);
void wait_graph_free(wait_graph *graph);

// By waiter, whether it can never go on. The caller frees the array.
bool *wait_graph_stuck(const wait_graph *graph);
// By waiter, a number that it shares with those that it needs and that need it, directly or not; 0
// unless it is stuck. The caller frees the array.
uint32_t *wait_graph_cycles(const wait_graph *graph, const bool *is_stuck);

#endif
