#include "inspector/analysis/dotnet/spins.h"

#include "inspector/analysis/dotnet/instances.h"

#define GENERIC "System.Collections.Generic."

enum {
    // The collection's method may have called a comparer, and that a property.
    INNER_FRAMES = 6,
    MOST_NODES = 1 << 19,
    MAX_STEPS_TO_OWNER = 128,
};

// `classes` matches the methods of a collection, and its arrays and nodes.
static const struct family {
    const char *classes, *replacement;
    bool is_walked_inline; // the program's own loop follows its links
} FAMILIES[] = {
    {GENERIC "Dictionary*", "ConcurrentDictionary", false},
    {GENERIC "HashSet*", "ConcurrentDictionary", false},
    {GENERIC "Sorted*", NULL, false},
    {GENERIC "LinkedList*", NULL, true},
};

bool thread_is_computing(const struct heap_thread *thread)
{
    VECTOR_EACH(frame, &thread->frames)
        if (frame->kind == FRAME_MANAGED)
            return !thread->wait.is_asleep || frame->method.wrapper != WRAPPER_NATIVE_CALL ||
                   text_matches("*_state_poll", frame->name);
    return false;
}

// The outermost frame that may refer to the collection that the thread is in; NULL if it is in no
// collection of this family.
static const struct frame *last_frame_in(const struct heap_thread *thread,
                                         const struct family *family)
{
    const struct frame *last = NULL;
    bool is_caller = family->is_walked_inline;
    size_t met = 0;
    VECTOR_EACH(frame, &thread->frames) {
        if (frame->kind != FRAME_MANAGED || frame->method.wrapper)
            continue;
        if (met++ == INNER_FRAMES)
            break;
        bool is_inside = text_matches(family->classes, frame->name);
        if (is_inside || is_caller)
            last = frame;
        is_caller = is_inside;
    }
    return last;
}

// A register may hold only an array or a node of it. A SortedDictionary keeps its tree in a set.
static struct value collection_around(const struct graph *graph, struct lazy_paths owners,
                                      struct values *values, node_t node,
                                      const struct family *family)
{
    struct value found = {0};
    for (unsigned step = 0; step < MAX_STEPS_TO_OWNER; step++) {
        struct value value = instance_value(graph, values, node);
        if (family->is_walked_inline && value_is_a(values, value, GENERIC "LinkedListNode<*>"))
            return value_field(values, value, "list");
        bool is_collection =
            known_class_of(values, value) && value_is_a(values, value, family->classes);
        if (found.form == FORM_OBJECT)
            return is_collection ? value : found;
        if (is_collection && !value_is_a(values, value, GENERIC "TreeSet<*>"))
            return value;
        if (is_collection)
            found = value;
        else if (!text_matches(family->classes, value.object.type->name))
            break;
        const struct shortest_paths *paths = owners.find(owners.context);
        edge_t edge = paths ? shortest_paths_edge(paths, node) : NO_EDGE;
        if (edge == NO_EDGE)
            break;
        node = digraph_source(&graph->digraph, edge);
    }
    return found;
}

static bool has_cycle(struct values *values, const struct collection *collection)
{
    return collection_has_cycle(values, collection,
                                collection->known->kind == KNOWN_HASHED_SLOTS ? UINT64_MAX
                                                                              : MOST_NODES);
}

bool address_has_cycle(struct values *values, address_t collection)
{
    struct collection open;
    return collection_open(values, value_at(values, collection), &open) &&
           collection_can_have_cycle(&open) && has_cycle(values, &open);
}

// Returns its number in `found`, counted from 1, or 0 if it is sound.
static uint64_t search(struct values *values, struct value value, const struct family *family,
                       cyclic_collection_list *found)
{
    struct collection collection;
    if (!collection_open(values, value, &collection) || !collection_can_have_cycle(&collection))
        return 0;
    bool is_certain = has_cycle(values, &collection);
    if (!is_certain) {
        if (!values->heap_bytes->target_has_resumed ||
            collection.storage.object.space != SPACE_LARGE)
            return 0;
        collection_load_late(values, &collection);
        if (!has_cycle(values, &collection))
            return 0;
    }
    vector_push(found, (struct cyclic_collection){value.object, family->replacement,
                                                  .is_suspicion = !is_certain});
    return found->count;
}

// `numbers` has the result of each search.
static void add_thread(struct values *values, struct value value, const struct family *family,
                       const struct heap_thread *thread, struct map *numbers,
                       cyclic_collection_list *found)
{
    if (value.form != FORM_OBJECT)
        return;
    if (!map_find(numbers, value.object.address))
        *map_at(numbers, value.object.address) = search(values, value, family, found);
    uint64_t number = *map_at(numbers, value.object.address);
    thread_list *threads = number ? &found->items[number - 1].threads : NULL;
    if (threads && (!threads->count || threads->items[threads->count - 1] != thread))
        vector_push(threads, thread);
}

cyclic_collection_list cyclic_collections_find(const struct graph *graph, struct lazy_paths owners,
                                               struct values *values, const thread_list *threads)
{
    cyclic_collection_list found = {0};
    struct map numbers = {0};
    VECTOR_EACH(thread, threads) {
        for (const struct family *family = FAMILIES; family < FAMILIES + COUNT_OF(FAMILIES);
             family++) {
            const struct frame *last = last_frame_in(*thread, family);
            for (size_t i = 0; last && i < graph->root_table.placed.count; i++) {
                const struct resolved_root *root = &graph->root_table.placed.items[i];
                if (root->thread != *thread || root->kind < ROOT_STACK ||
                    (root->frame && root->frame > last))
                    continue;
                node_t node = graph_node(graph, root->object.address);
                if (node != NO_NODE)
                    add_thread(values, collection_around(graph, owners, values, node, family),
                               family, *thread, &numbers, &found);
            }
        }
    }
    map_free(&numbers);
    return found;
}
