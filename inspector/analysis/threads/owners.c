// A `lock` statement keeps its object in the method's frame, to release it with.
#include "inspector/analysis/threads/owners.h"

#include "inspector/analysis/dotnet/methods.h"
#include "inspector/analysis/roots/frame_index.h"

static uint64_t pair_of(const struct heap_thread *thread, address_t object)
{
    const uint64_t pair[] = {thread->tid, object};
    return hash_bytes(pair, sizeof pair);
}

// Native frames and wrappers have many unused slots, and a new thread also inherits the stack.
static bool can_lock(const struct frame *frame)
{
    return frame->kind == FRAME_MANAGED &&
           (!frame->method.wrapper || frame->method.wrapper == WRAPPER_SYNCHRONIZED);
}

// Interpreted methods have no frames, and a thread that runs may be entering or leaving the lock.
static bool are_frames_reliable(const struct heap_thread *thread)
{
    VECTOR_EACH(frame, &thread->frames)
        if (can_lock(frame))
            return thread->wait.is_asleep;
    return false;
}

// The locals of an async method or an iterator are fields of its state machine.
static void add_state_machines(struct owners *owners, const struct graph *graph)
{
    const struct digraph *digraph = &graph->digraph;
    VECTOR_EACH(root, &graph->root_table.placed) {
        if (!root->thread || !root->method || !runs_state_machine(root->method, root->object.type))
            continue;
        node_t node = graph_node(graph, root->object.address);
        if (node == NO_NODE)
            continue;
        EDGE_EACH(edge, digraph, node)
            map_add(&owners->references,
                    pair_of(root->thread, graph_object(graph, digraph->targets[edge]).address));
    }
}

struct owners owners_gather(const struct heap *heap, const struct graph *graph,
                            const struct thread_ids *ids)
{
    struct owners owners = {.heap = heap, .ids = ids};
    struct frame_index index = {0};
    bool uses_frames = false;
    VECTOR_EACH(root, &heap->roots) {
        if (root->kind < ROOT_STACK || root->thread == NO_THREAD)
            continue;
        const struct heap_thread *thread = &heap->threads.items[root->thread];
        if (index.thread != thread) {
            frame_index_fill(&index, thread);
            uses_frames = are_frames_reliable(thread);
        }
        const struct frame_span *span =
            frame_index_find(&index, root->owner ? root->owner : root->slot);
        if (!uses_frames || !span || can_lock(span->frame))
            map_add(&owners.references, pair_of(thread, root->value));
    }
    vector_free(&index.spans);
    if (graph)
        add_state_machines(&owners, graph);
    return owners;
}

bool owner_is_certain(const struct owners *owners, const struct heap_thread *thread,
                      address_t object)
{
    return thread->tid == owners->heap->provenance.pid ||
           map_find(&owners->references, pair_of(thread, object)) ||
           (owners->ids && map_find(&owners->ids->first_with_lock_id, thread->tid));
}
