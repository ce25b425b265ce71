// What would be freed with each object: the dominator tree, weighed in bytes.
#ifndef INSPECTOR_ANALYSIS_GRAPH_RETENTION_H
#define INSPECTOR_ANALYSIS_GRAPH_RETENTION_H

#include "inspector/analysis/graph/dominators.h"
#include "inspector/analysis/graph/graph.h"

// See dominators.h for positions.
struct retention {
    const struct graph *graph;
    preorder_t count;
    node_t *nodes;              // by position; nothing at position 0
    struct packed descendants;  // by position, how many
    struct packed bytes_before; // by position and one more, in units of OBJECT_ALIGNMENT
    struct packed types;        // by position; empty unless the graph is scattered
    preorder_t
        *reaches; // by piece of the positions, the furthest end of a subtree that starts there
};

typedef VECTOR(preorder_t) preorder_list;

struct retention *retention_build(const struct graph *graph, struct error *error);
void retention_destroy(struct retention *retention);

static inline node_t retention_node(const struct retention *retention, preorder_t position)
{
    return retention->nodes[position];
}

// The first position after its subtree.
static inline preorder_t retention_end(const struct retention *retention, preorder_t position)
{
    return position + 1 + packed_at(&retention->descendants, position);
}

// The sizes of all earlier objects. `position` may be the count.
static inline uint64_t retention_bytes_before(const struct retention *retention,
                                              preorder_t position)
{
    return packed_at(&retention->bytes_before, position) * OBJECT_ALIGNMENT;
}

static inline uint64_t retained_bytes(const struct retention *retention, preorder_t position)
{
    return retention_bytes_before(retention, retention_end(retention, position)) -
           retention_bytes_before(retention, position);
}

// One group of positions, unpacked, for a loop that goes through many in order. Zero-initialise.
struct subtree_window {
    size_t end;
    uint64_t descendants[PACKED_GROUP], bytes_before[PACKED_GROUP];
};

struct subtree {
    size_t end;
    uint64_t bytes;
};

static inline void subtree_window_move(struct subtree_window *window,
                                       const struct retention *retention, size_t position)
{
    window->end = align_up(position + 1, PACKED_GROUP);
    packed_unpack(retention->descendants.groups[position / PACKED_GROUP], window->descendants);
    packed_unpack(retention->bytes_before.groups[position / PACKED_GROUP], window->bytes_before);
}

// For a position that the window has.
static ALWAYS_INLINE struct subtree subtree_in(const struct retention *retention,
                                               const struct subtree_window *window, size_t position)
{
    size_t place = position % PACKED_GROUP, count = 1 + window->descendants[place];
    uint64_t after = __builtin_expect(place + count < PACKED_GROUP, 1)
                         ? window->bytes_before[place + count]
                         : packed_at(&retention->bytes_before, position + count);
    return (struct subtree){position + count,
                            (after - window->bytes_before[place]) * OBJECT_ALIGNMENT};
}

static ALWAYS_INLINE struct subtree subtree_at(const struct retention *retention,
                                               struct subtree_window *window, size_t position)
{
    if (__builtin_expect(position >= window->end, 0))
        subtree_window_move(window, retention, position);
    return subtree_in(retention, window, position);
}

enum {
    TYPE_WINDOW = 8 * PACKED_GROUP
};

// The same for the types of several groups. Zero-initialise.
struct type_window {
    size_t end;
    uint64_t types[TYPE_WINDOW];
};

void type_window_move(struct type_window *window, const struct retention *retention,
                      size_t position);

// In heap.types.
static ALWAYS_INLINE uint32_t type_index_at(const struct retention *retention,
                                            struct type_window *window, size_t position)
{
    if (__builtin_expect(position >= window->end, 0))
        type_window_move(window, retention, position);
    return window->types[position % TYPE_WINDOW];
}

static inline uint32_t retention_type_index(const struct retention *retention, preorder_t position)
{
    return retention->types.groups
               ? packed_at(&retention->types, position)
               : graph_type_index(retention->graph, retention_node(retention, position));
}

static inline struct heap_type *retention_type(const struct retention *retention,
                                               preorder_t position)
{
    return retention->graph->heap->types.items[retention_type_index(retention, position)];
}

// Of the object that has this byte, if all were laid end to end by position.
preorder_t retention_position_of_byte(const struct retention *retention, uint64_t byte);

// The child of `parent` whose subtree has `position`, which must lie under `parent`.
preorder_t retention_child_over(const struct retention *retention, preorder_t parent,
                                preorder_t position);

// Release both lists.
struct children {
    preorder_list top; // those that retain the most first
    // Of them all: how many, and what they retain. Most bytes first. Empty if all are in `top`.
    class_tally_list classes;
};

// With up to `most` in `top`.
struct children retention_children(const struct retention *retention, preorder_t parent,
                                   size_t most);

// For each class, its live objects and what they retain; an object that lies under another of its
// class is not counted twice. Most bytes first. These are lower bounds: what only several objects
// keep alive together lies under none of them. See retained_set.h for the exact figure.
class_tally_list retention_by_class(const struct retention *retention);
// The same for some subtrees, which are ascending and apart, with or without their tops.
class_tally_list retention_by_class_under(const struct retention *retention,
                                          const preorder_list *tops, bool counts_tops);
// For each class, the objects in such subtrees and their own sizes, with or without the tops.
class_tally_list retention_contents(const struct retention *retention, const preorder_list *tops,
                                    bool counts_tops);

// Those that retain the most first. Those that retain the same must be ascending, and stay so.
void retention_sort(const struct retention *retention, preorder_list *positions);
// Every position but 0, those that retain the most first.
preorder_list retention_ranking(const struct retention *retention);

#endif
