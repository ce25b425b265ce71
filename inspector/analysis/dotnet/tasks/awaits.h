// Who awaits whom: unfinished async methods, the tasks between them, and threads blocked on tasks.
#ifndef INSPECTOR_ANALYSIS_DOTNET_TASKS_AWAITS_H
#define INSPECTOR_ANALYSIS_DOTNET_TASKS_AWAITS_H

#include "inspector/analysis/dotnet/tasks/pool.h"
#include "inspector/analysis/dotnet/tasks/state_machines.h"
#include "inspector/analysis/stacks/wait.h"

enum {
    NO_AWAIT = -1
};

// An async method together with its task, any other pending task, or a blocked thread.
struct await {
    node_t node;                      // of the machine or the task
    const char *method;               // NULL unless it is an async method
    const struct heap_thread *thread; // NULL unless it is a blocked thread
    enum await_state state;
    struct source_place source;       // of a method: its pending `await`, or where it is running
    const char *awaited_class;        // of a plain task, its own
    bool needs_context, is_in_pool;   // of one that is AWAIT_READY
    const struct heap_thread *runner; // that is in it now; may be NULL
    address_t semaphore;              // that it waits to enter, or 0
    const char *field;                // that holds the semaphore; may be NULL
    bool awaits_another;
    int32_t first_link; // to those that await it
    int32_t cause;      // the innermost await that this one cannot finish without
};

struct await_link {
    int32_t outer, next;
    bool is_optional; // the outer one may go on without the inner, as Task.WhenAny does
};

struct awaits {
    VECTOR(struct await) items;
    VECTOR(struct await_link) links;
    struct map by_thread; // by tid, the index
    struct arena arena;
};

// NOLINTBEGIN(bugprone-macro-parentheses): a declared name cannot be parenthesised
#define AWAIT_EACH_LINK(link, awaits, index)                                                       \
    for (const struct await_link *link =                                                           \
             await_link_at(awaits, (awaits)->items.items[index].first_link);                       \
         link; link = await_link_at(awaits, link->next))
// NOLINTEND(bugprone-macro-parentheses)

static inline const struct await_link *await_link_at(const struct awaits *awaits, int32_t index)
{
    return index == NO_AWAIT ? NULL : &awaits->links.items[index];
}

// Unless all are wanted, it may leave out those that no blocked thread depends on.
struct awaits awaits_find(const struct graph *graph, struct values *values, const wait_list *waits,
                          const struct pool *pool, bool wants_all);
void awaits_free(struct awaits *awaits);

// What keeps a thread blocked on a task; NULL if it is not, or if nothing in particular does.
const struct await *awaits_cause_of(const struct awaits *awaits, const struct heap_thread *thread);

#endif
