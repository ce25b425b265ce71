// The one assembly that each live object belongs to, by the rule in assembly_rule.h.
//
// What several assemblies reach goes to the one that the others are built on. So a mod that only
// points at the game's world is not charged with it.
#ifndef INSPECTOR_ANALYSIS_BLAME_ASSEMBLY_OWNERS_H
#define INSPECTOR_ANALYSIS_BLAME_ASSEMBLY_OWNERS_H

#include "inspector/analysis/blame/assembly_rule.h"
#include "inspector/analysis/graph/retention.h"

struct assembly_owners {
    struct assembly_rule rule;
    assembly_t *by_node; // 0 for garbage; NULL, at no cost, if there is nothing to tell apart
};

struct assembly_owners *assembly_owners_find(const struct graph *graph, struct error *error);
void assembly_owners_destroy(struct assembly_owners *owners);

// These three names are NULL where no assembly is to be named.
static inline const char *assembly_owner_name(const struct assembly_owners *owners, node_t node)
{
    return owners->by_node ? owners->rule.names[owners->by_node[node]] : NULL;
}
// That of `node`, if nothing held it but `source`, or else the root of this number.
const char *assembly_owner_through(const struct assembly_owners *owners, node_t source, size_t root,
                                   node_t node);
// The one that has most of the objects in these subtrees, judged on a sample.
const char *assembly_owner_of_most(const struct assembly_owners *owners,
                                   const struct retention *retention, const preorder_list *tops);

// Most bytes first, but what belongs to none comes last and has no name. They add up to the live
// heap, unless the list is empty.
bool assembly_owners_tally(const struct assembly_owners *owners, class_tally_list *shares,
                           struct error *error);

#endif
