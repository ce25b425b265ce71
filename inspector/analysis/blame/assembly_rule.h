// Which of the program's assemblies an object belongs to, given that of the object that holds it.
//
// It stays with its holder, so a mod answers for the game's objects and the collections that it
// keeps. It goes to the assembly of its own class if that has put itself there: a plugin in its
// loader's list, a subscriber in an event. The sign is that the holder's assembly was compiled
// without knowing it.
#ifndef INSPECTOR_ANALYSIS_BLAME_ASSEMBLY_RULE_H
#define INSPECTOR_ANALYSIS_BLAME_ASSEMBLY_RULE_H

#include "inspector/analysis/graph/graph.h"

// From 1, each after those that it is built on. The last stands for no assembly of the program's.
typedef uint16_t assembly_t;

enum {
    MAX_ASSEMBLIES = 4000 // any more are looked through, as the framework is
};

struct type_origin {
    assembly_t assembly;
    bool is_single;   // its class has one object, so that is a service and no item of a collection
    bool has_handler; // it is a delegate, or a timer or the like that has one
    uint32_t method_offset; // of a delegate; otherwise 0
};

struct assembly_rule {
    const struct graph *graph;
    assembly_t none;
    const char **names; // by number; NULL for `none`
    bool *is_host;      // by number: the main program or the game, or what those refer to
    bool *knows;        // by two numbers: the first refers to the second, perhaps by way of others
    struct type_origin *types;
    struct map numbers; // by the hash of a name
};

// False if there is nothing to tell apart: the program has one assembly, or the heap does not list
// them. Free it either way.
bool assembly_rule_init(struct assembly_rule *rule, const struct graph *graph);
void assembly_rule_free(struct assembly_rule *rule);

// `name` may be NULL.
assembly_t assembly_numbered(const struct assembly_rule *rule, const char *name);

// That of an object of `type`, whose class or else whose handler is in the assembly `own`.
static inline assembly_t assembly_of_held(const struct assembly_rule *rule, assembly_t holder,
                                          const struct type_origin *type, assembly_t own)
{
    if (own == holder || own == rule->none)
        return holder;
    if (holder == rule->none)
        return own;
    bool stands_alone = type->is_single || type->has_handler;
    // A program's layers each answer for their own services, but a mod answers for its libraries.
    if (rule->knows[(size_t)holder * rule->none + own])
        return rule->is_host[holder] && stands_alone ? own : holder;
    // What one mod has attached to the game's objects stays with another mod that keeps those.
    return rule->is_host[holder] || stands_alone || rule->knows[(size_t)own * rule->none + holder]
               ? own
               : holder;
}

// The same for any node, on the main thread only.
assembly_t assembly_after(const struct assembly_rule *rule, assembly_t holder, node_t node);

#endif
