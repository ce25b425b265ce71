// The live heap, reduced to a table that outlives the heap: which classes lie behind
// which fields. Tables of several inspections share their names, so they can be compared.
#ifndef INSPECTOR_ANALYSIS_LEAKS_HOLDER_TABLE_H
#define INSPECTOR_ANALYSIS_LEAKS_HOLDER_TABLE_H

#include "inspector/analysis/inspection/inspection.h"

enum {
    FEW_OWNERS = 16 // up to this many objects of a class each have branches of their own
};

// Of a holder, a root, a class or an assembly.
struct holder_name {
    const char *text;
    bool is_users;           // it is a field of the program's own
    bool is_passing;         // a stack, an async method or the like, which objects enter and leave
    bool is_element;         // it is the name of an element of a table
    VECTOR(uint32_t) fields; // of a class: the names of the holders that were seen in it
};

// Zero-initialise.
struct holder_names {
    VECTOR(struct holder_name) list;
    struct name_set set;
    struct map class_fields;
    struct arena arena;
};

// What lies behind a root or a field, up to the next fields. Collections, delegates and the links
// of a chain start no branch.
struct branch {
    uint32_t parent;       // an earlier branch; 0 for a root's
    uint32_t holder, root; // names
    uint32_t depth;
    uint64_t
        route; // a hash of the holders since the last passing one, which other inspections share
    uint64_t bytes_below; // in it and in all the branches that come from it
};

// The objects of one type in one branch that belong to one assembly.
struct leaf {
    uint32_t branch, class_name;
    struct tally tally;
    uint32_t assembly; // a name; 0 for none
    node_t nearest;    // to the root, but not held by it directly unless all are
};

struct holder_table {
    VECTOR(struct branch) branches; // the first is unused
    VECTOR(struct leaf) leaves;
    bool has_assemblies, has_several_assemblies;
};

// What ties a table to its heap. It is as large as the heap, so only the last table's is kept.
struct holder_paths {
    const struct graph *graph;
    struct ownership *ownership;
    struct packed leaf_by_node;
};

// Takes the inspection's ownership. The caller frees both results even if this fails.
bool holder_table_take(struct inspection *inspection, struct holder_names *names,
                       struct holder_table *table, struct holder_paths *paths, struct error *error);
void holder_table_free(struct holder_table *table);
void holder_paths_free(struct holder_paths *paths);
void holder_names_free(struct holder_names *names);

#endif
