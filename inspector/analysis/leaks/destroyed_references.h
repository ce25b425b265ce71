// The references from what is alive to what the engine has destroyed, by the field to fix.
#ifndef INSPECTOR_ANALYSIS_LEAKS_DESTROYED_REFERENCES_H
#define INSPECTOR_ANALYSIS_LEAKS_DESTROYED_REFERENCES_H

#include "inspector/analysis/blame/blame.h"
#include "inspector/analysis/inspection/inspection.h"

struct destroyed_field {
    char *name;
    const char *assembly;
    struct blame blame;
    uint64_t like_example; // references whose paths have the shape of the blame's
    uint64_t owners;
    address_list targets; // nodes, each once
};

struct destroyed_references {
    VECTOR(struct destroyed_field) fields; // most targets first
    uint64_t *is_destroyed;                // a bit for each node
    struct shortest_paths *paths; // to all that is reached without passing a destroyed object
};

static inline bool node_is_destroyed(const struct destroyed_references *found, node_t node)
{
    return found->is_destroyed[node / 64] >> node % 64 & 1;
}

// The caller frees the result even if this fails.
bool destroyed_references_find(struct inspection *inspection, struct destroyed_references *found,
                               struct error *error);
void destroyed_references_free(struct destroyed_references *found);

#endif
