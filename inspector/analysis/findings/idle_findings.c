#include "inspector/analysis/findings/idle_findings.h"

#include "inspector/analysis/dotnet/locks/pending.h"
#include "inspector/analysis/dotnet/roles.h"
#include "inspector/analysis/threads/locks.h"
#include "inspector/analysis/threads/queue_watch.h"
#include "support/group.h"

enum {
    MOST_GROUPS = 16, // that are searched for a lost signal
};

struct examination {
    struct diagnosis *diagnosis;
    const struct wait_analysis *analysis;
    const struct graph *graph;
    struct values *values;
};

typedef VECTOR(struct idle_group) group_list;

static bool is_in_own_code(const struct wait *wait)
{
    return wait->caller && method_is_users(&wait->caller->method);
}

static void add_to_group(const struct examination *examination, group_list *groups,
                         struct map *numbers, const struct wait *wait)
{
    const uint64_t parts[] = {wait->caller ? hash_text(wait->caller->name) : 0, wait->kind};
    struct idle_group *group = vector_group(groups, numbers, hash_bytes(parts, sizeof parts));
    if (group->count++)
        return;
    group->wait = wait_kept(examination->diagnosis, wait);
    const struct await *cause = awaits_cause_of(&examination->analysis->awaits, wait->thread);
    if (!cause)
        return;
    group->cause = *cause;
    // The promise itself says less than the method that awaits it.
    const struct awaits *awaits = &examination->analysis->awaits;
    const struct await_link *link = await_link_at(awaits, cause->first_link);
    const char *method =
        cause->method || !link ? cause->method : awaits->items.items[link->outer].method;
    group->cause.method =
        method ? arena_format(&examination->diagnosis->arena, "%s", method) : NULL;
}

static void note_groups(struct diagnosis *diagnosis, enum finding_kind kind, group_list *groups)
{
    if (groups->count) {
        struct idle_threads found = {
            arena_copy(&diagnosis->arena, groups->items, groups->count, sizeof *groups->items),
            groups->count};
        diagnosis_note(diagnosis, kind, &found, sizeof found);
    }
    vector_free(groups);
}

// After Main the launcher waits for the foreground threads. A host that embeds Mono has no
// launcher.
static bool has_main_returned(const struct heap *heap)
{
    const struct heap_thread *main_thread = thread_with_tid(heap, heap->provenance.pid);
    bool is_in_launcher = false;
    for (size_t i = 0; main_thread && i < main_thread->frames.count; i++) {
        const struct frame *frame = &main_thread->frames.items[i];
        if (frame->kind != FRAME_NATIVE || text_matches("mono_jit_exec*", frame->name))
            return false;
        is_in_launcher |= strcmp(frame->name, "mono_main") == 0 ||
                          text_matches("mono_thread_manage*", frame->name);
    }
    return is_in_launcher && main_thread->wait.is_asleep;
}

static void examine_exit(const struct examination *examination)
{
    const struct heap *heap = examination->graph->heap;
    if (!heap->execution.knows_background || !has_main_returned(heap))
        return;
    group_list groups = {0};
    struct map numbers = {0};
    VECTOR_EACH(wait, &examination->analysis->waits)
        if (wait->caller && !wait->thread->is_background)
            add_to_group(examination, &groups, &numbers, wait);
    note_groups(examination->diagnosis, FINDING_MAIN_RETURNED, &groups);
    map_free(&numbers);
}

static bool awaits_signal(const struct examination *examination, const struct wait *wait)
{
    const struct await *cause = awaits_cause_of(&examination->analysis->awaits, wait->thread);
    if (wait->limit != WAIT_FOREVER || !is_in_own_code(wait))
        return is_in_own_code(wait) && wait->kind == WAIT_SOCKET &&
               blocked_call_of(wait->thread) == CALL_READ;
    if (wait->kind == WAIT_TASK)
        return cause && cause->state == AWAIT_COMPLETION && !cause->runner;
    VECTOR_EACH(at, &examination->analysis->synchronizers)
        if (at->object.address == wait->object.address)
            return at->kind <= SYNCHRONIZER_EMPTY_QUEUE ||
                   (at->kind == SYNCHRONIZER_COUNTDOWN && !at->count);
    return wait->kind == WAIT_PULSE || wait->kind == WAIT_HANDLE;
}

// The search for owners tries the stacks last, so it has found a way from one only if nothing else
// leads there.
static bool has_no_lasting_root(const struct examination *examination, node_t node)
{
    const struct shortest_paths *paths =
        inspection_shortest_paths(examination->diagnosis->inspection, NULL);
    if (!paths || !shortest_paths_reach(paths, node))
        return paths;
    for (edge_t edge; (edge = shortest_paths_edge(paths, node)) != NO_EDGE;)
        node = digraph_source(&examination->graph->digraph, edge);
    const struct resolved_root *root = graph_root(examination->graph, node, NULL);
    return root && root->kind >= ROOT_STACK;
}

// An event in no field was never meant to be set, nor was a task that no method awaits: both are
// ways to sleep for ever.
static bool is_out_of_reach(const struct examination *examination, const struct idle_group *group)
{
    const struct wait *first = &group->wait;
    bool is_task = first->kind == WAIT_TASK;
    node_t node =
        is_task ? group->cause.node : graph_node(examination->graph, first->object.address);
    bool is_main = first->thread->tid == examination->graph->heap->provenance.pid;
    size_t number = first->thread - examination->graph->heap->threads.items;
    if (node == NO_NODE ||
        (is_task ? is_main || examination->analysis->tokens[number].source : !first->field) ||
        !has_no_lasting_root(examination, node))
        return false;
    const wait_list *waits = &examination->analysis->waits;
    bool *is_waiter = memory_new(waits->count + 1, sizeof *is_waiter);
    for (size_t i = 0; i < waits->count; i++)
        is_waiter[i] = i == number || (!is_task && waits->items[i].limit == WAIT_FOREVER &&
                                       waits->items[i].object.address == first->object.address);
    bool *is_reached = reach_without_threads(examination->graph, is_waiter);
    bool is_lost = !is_reached[node];
    free(is_reached);
    free(is_waiter);
    return is_lost;
}

// The monitor is the queue itself, or is in a field beside it. Every such queue must have work.
static void find_queued_work(const struct examination *examination, struct lost_signal *found)
{
    const struct graph *graph = examination->graph;
    const struct wait *wait = &found->waiters.wait;
    node_t monitor = graph_node(graph, wait->object.address);
    const struct shortest_paths *paths =
        inspection_shortest_paths(examination->diagnosis->inspection, NULL);
    if (monitor == NO_NODE || !paths || !shortest_paths_reach(paths, monitor))
        return;
    instance_list near = {0};
    edge_t inward = shortest_paths_edge(paths, monitor);
    const char *dot = wait->field ? strrchr(wait->field, '.') : NULL;
    if (is_library_queue(graph_type(graph, monitor))) {
        vector_push(&near, monitor);
    } else if (inward != NO_EDGE || type_is_users(graph->heap, graph_type(graph, monitor))) {
        node_t owner = type_is_users(graph->heap, graph_type(graph, monitor))
                           ? monitor
                           : digraph_source(&graph->digraph, inward);
        EDGE_EACH(edge, &graph->digraph, owner)
            vector_push(&near, graph->digraph.targets[edge]);
    } else if (dot) {
        VECTOR_EACH(root, &graph->root_table.placed)
            if (root->kind == ROOT_STATIC &&
                strncmp(root->name, wait->field, dot - wait->field + 1) == 0)
                vector_push(&near, graph_node(graph, root->object.address));
    }
    VECTOR_EACH(node, &near) {
        if (*node == NO_NODE || !is_library_queue(graph_type(graph, *node)))
            continue;
        struct value queue = instance_value(graph, examination->values, *node);
        found->queued = queue_length(examination->values, queue);
        found->queue_field = lock_field(examination->diagnosis->inspection, queue.object.address);
        if (!found->queued)
            break;
    }
    vector_free(&near);
}

// Then the queue may be full and they its producers, or that thread may be about to pulse.
static bool is_anybody_at_work(const struct examination *examination)
{
    VECTOR_EACH(wait, &examination->analysis->waits)
        if (wait_is_at_work(wait))
            return true;
    return examination->analysis->pool.queued.count;
}

static bool has_missed_pulse(const struct examination *examination, struct lost_signal *found)
{
    const struct wait *wait = &found->waiters.wait;
    if (wait->kind != WAIT_PULSE || is_anybody_at_work(examination))
        return false;
    find_queued_work(examination, found);
    const struct heap_thread *thread = wait->thread;
    struct watched_queue watched = {.threads = {&thread, 1, 1}};
    queues_watch(examination->diagnosis->inspection, &watched, found->queued > 0,
                 STALL_MILLISECONDS);
    return found->queued && watched.movement != MOVEMENT_SEEN;
}

void examine_idle_threads(struct diagnosis *diagnosis, const struct wait_analysis *wait_analysis,
                          struct values *values)
{
    struct examination examination = {diagnosis, wait_analysis, diagnosis->inspection->graph,
                                      values};
    if (!examination.graph->heap->execution.has_class_library)
        return;
    examine_exit(&examination);
    // What else is stuck may be why a signal does not come.
    if (diagnosis_has(diagnosis, ~(kind_set)0))
        return;
    group_list groups = {0}, idle = {0};
    struct map numbers = {0};
    VECTOR_EACH(wait, &wait_analysis->waits)
        if (awaits_signal(&examination, wait))
            add_to_group(&examination, &groups, &numbers, wait);
    for (size_t i = 0; i < groups.count; i++) {
        struct lost_signal found = {.waiters = groups.items[i]};
        if (i < MOST_GROUPS && (is_out_of_reach(&examination, &found.waiters) ||
                                has_missed_pulse(&examination, &found)))
            diagnosis_add(diagnosis, FINDING_LOST_SIGNAL, &found, sizeof found);
        else if (found.waiters.wait.thread->is_background ||
                 !has_main_returned(examination.graph->heap))
            vector_push(&idle, groups.items[i]);
    }
    note_groups(diagnosis, FINDING_AWAITED_SIGNALS, &idle);
    vector_free(&groups);
    map_free(&numbers);
}
