// Every object and every strong reference, in flat arrays.
#ifndef INSPECTOR_ANALYSIS_GRAPH_GRAPH_H
#define INSPECTOR_ANALYSIS_GRAPH_GRAPH_H

#include "inspector/analysis/graph/digraph.h"
#include "inspector/analysis/graph/graph_roots.h"
#include "inspector/analysis/graph/numbering.h"
#include "inspector/analysis/walk/census.h"

// What graph_slot gives in place of a slot.
#define SLOT_DANGLING UINT32_MAX // the reference named no object; the edge leads back to its source
#define SLOT_EPHEMERON (UINT32_MAX - 1) // from a key to its value, in a table that is alive
enum {
    SLOT_UNIT = 4
};

// An entry of a weak table. Its value lives while both its key and its table do.
struct ephemeron {
    node_t key, value, table;
};

typedef VECTOR(struct ephemeron) ephemeron_list;

struct graph {
    struct digraph digraph; // its roots are those of `root_table`, by number
    struct heap_bytes *heap_bytes;
    struct heap *heap;
    struct numbering numbering;
    struct packed types, sizes; // by node; the sizes in units of OBJECT_ALIGNMENT
    struct packed slots;        // by edge
    uint64_t edge_capacity;
    ephemeron_list ephemerons; // those that have an edge
    struct graph_roots root_table;
};

// The whole heap must be at hand: a core, or a kept copy. `census` may be NULL; it saves time.
struct graph *graph_build(struct heap_bytes *heap_bytes, const struct census *census,
                          struct error *error);
void graph_destroy(struct graph *graph);

// In heap.types.
static inline uint32_t graph_type_index(const struct graph *graph, node_t node)
{
    return packed_in_runs_at(&graph->types, node);
}

static inline uint64_t graph_size(const struct graph *graph, node_t node)
{
    return packed_in_runs_at(&graph->sizes, node) * OBJECT_ALIGNMENT;
}

// The edge's offset in its source, in SLOT_UNITs, or one of the values above.
static inline uint32_t graph_slot(const struct graph *graph, edge_t edge)
{
    return packed_at(&graph->slots, edge);
}

// A bit for each node. The caller frees them.
uint64_t *graph_nodes_of_types(const struct graph *graph, const bool *is_wanted);
// The same for the PACKED_GROUP nodes from `first`, which is a multiple of that.
uint64_t graph_group_of_types(const struct graph *graph, const bool *is_wanted, size_t first);
// The first node from `node` on whose type is wanted, or else one past the last.
node_t graph_next_of_types(const struct graph *graph, const bool *is_wanted, node_t node);

// NOLINTBEGIN(bugprone-macro-parentheses): a name that is declared cannot be parenthesised
#define NODE_OF_TYPES_EACH(node, graph, is_wanted)                                                 \
    for (node_t node = 0;                                                                          \
         (node = graph_next_of_types(graph, is_wanted, node)) < (graph)->digraph.node_count;       \
         node++)
// NOLINTEND(bugprone-macro-parentheses)

static inline struct heap_type *graph_type(const struct graph *graph, node_t node)
{
    return graph->heap->types.items[graph_type_index(graph, node)];
}

// The node that starts at `address`, or NO_NODE.
node_t graph_node(const struct graph *graph, address_t address);
struct object graph_object(const struct graph *graph, node_t node);

// Calls `visit` for each node, on all cores.
typedef void node_visitor(void *context, unsigned worker, node_t node, const struct object *object);
bool graph_visit(const struct graph *graph, node_visitor *visit, void *context,
                 struct error *error);

// Sums the nodes into `count` groups. One whose group is NO_GROUP is left out.
#define NO_GROUP UINT32_MAX
typedef uint32_t node_grouping(const void *context, node_t node);
bool graph_tally(const struct graph *graph, node_grouping *group_of, const void *context,
                 size_t count, tally_list *tallies, struct error *error);
// Adds some nodes to the sums of their types. `nodes` has a bit for each.
void graph_tally_types(const struct graph *graph, const uint64_t *nodes, struct tally *by_type);

#endif
