// The logical stacks of pending awaits.
#ifndef INSPECTOR_ANALYSIS_THREADS_CHAINS_H
#define INSPECTOR_ANALYSIS_THREADS_CHAINS_H

#include "inspector/analysis/graph/shortest_paths.h"
#include "inspector/analysis/threads/awaits.h"

enum {
    MAX_CHAIN_LENGTH = 1024
};

// A chain runs from an async method that awaits no other out to one that no other awaits. Where
// several await one task, or one awaits several, each way counts.
struct chain {
    uint64_t count;
    VECTOR(const char *) methods;  // innermost first
    bool is_cut;                   // at MAX_CHAIN_LENGTH
    bool is_circular;              // the last method is awaited by one before it
    const struct await *innermost; // of one example
    bool is_abandoned;             // nothing alive can resume it
    thread_list blocked;           // on one of its methods
};

typedef VECTOR(struct chain) chain_list;

// Equal chains are merged. Those that block threads come first, then the commonest. `reachable` is
// a finished search from the roots.
chain_list chains_find(const struct awaits *awaits, const struct shortest_paths *reachable);
void chains_free(chain_list *chains);

#endif
