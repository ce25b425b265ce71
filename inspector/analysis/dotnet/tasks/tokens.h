// The CancellationTokens that can end a wait.
#ifndef INSPECTOR_ANALYSIS_DOTNET_TASKS_TOKENS_H
#define INSPECTOR_ANALYSIS_DOTNET_TASKS_TOKENS_H

#include "inspector/analysis/dotnet/instances.h"
#include "inspector/analysis/dotnet/tasks/awaits.h"

struct token {
    address_t source; // 0 if there is none
    bool is_timed;    // a timer will cancel that source, or one that it is linked to
};

// One for each wait, and then one for each await. The caller frees the array.
struct token *tokens_find(const struct graph *graph, struct values *values, const wait_list *waits,
                          const struct awaits *awaits);

#endif
