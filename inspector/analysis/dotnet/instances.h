// Finding the objects of the few classes that a question about threads needs.
#ifndef INSPECTOR_ANALYSIS_DOTNET_INSTANCES_H
#define INSPECTOR_ANALYSIS_DOTNET_INSTANCES_H

#include "inspector/analysis/graph/graph.h"
#include "inspector/analysis/values/value.h"

typedef VECTOR(node_t) instance_list;
typedef bool type_test(struct heap *heap, struct heap_type *type);

// By type. The caller frees it.
bool *types_passing(struct heap *heap, type_test *test);
// Ascending. Reads only the graph's table of types, and not even that if no type passes.
instance_list instances_find(const struct graph *graph, type_test *test);

static inline struct value instance_value(const struct graph *graph, struct values *values,
                                          node_t node)
{
    struct object object = graph_object(graph, node);
    return value_of_object(values, &object);
}

// A large collection of numbers or structs fills its array for long without adding a byte.
struct filled_array {
    address_t address; // large objects do not move
    uint64_t count;
};

// Of a collection or a stream; its address is 0 for anything else.
struct filled_array instance_filled_array(const struct graph *graph, struct values *values,
                                          node_t node);

// What each thread has in a thread-static field, given as "Namespace.Class.field": by the thread's
// index, or 0. The caller frees it.
address_t *thread_static_values(const struct heap *heap, const char *field);

#endif
