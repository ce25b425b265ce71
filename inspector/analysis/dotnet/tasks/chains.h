// The logical stacks of pending awaits.
#ifndef INSPECTOR_ANALYSIS_DOTNET_TASKS_CHAINS_H
#define INSPECTOR_ANALYSIS_DOTNET_TASKS_CHAINS_H

#include "inspector/analysis/dotnet/tasks/awaits.h"
#include "inspector/analysis/graph/shortest_paths.h"

enum {
    // Where awaits part and join again and again, the different chains grow exponentially. Both
    // limits are on top of what a heap without such forks would need.
    MAX_CHAIN_STEPS = 1 << 20,   // in finding them
    MAX_CHAIN_METHODS = 1 << 24, // in all of them together
};

// A chain runs from an async method that awaits no other out to one that no other awaits. Where
// several await one task, or one awaits several, each way counts.
struct chain {
    uint64_t count;
    VECTOR(const struct await *) methods; // of one example, innermost first
    bool is_circular;                     // the last method is awaited by one before it
    bool is_abandoned;                    // nothing alive can resume it
    thread_list blocked;                  // on one of its methods
};

typedef VECTOR(struct chain) chain_list;

// Equal chains are merged. Those that block threads come first, then the commonest. `reachable` is
// a finished search from the roots. `is_whole` is false if there are too many to list or to count.
chain_list chains_find(const struct awaits *awaits, const struct shortest_paths *reachable,
                       bool *is_whole);
void chains_free(chain_list *chains);

#endif
