// Leak suspects: the clusters, each with what is in it and who is to blame.
#ifndef INSPECTOR_ANALYSIS_LEAKS_SUSPECTS_H
#define INSPECTOR_ANALYSIS_LEAKS_SUSPECTS_H

#include "inspector/analysis/blame/blame.h"
#include "inspector/analysis/blame/clusters.h"
#include "inspector/analysis/leaks/destroyed.h"

enum {
    CLASSES_INSIDE = 3
};

struct suspect {
    enum cluster_kind kind;
    uint64_t count, retained; // of its members
    uint64_t objects;         // the members and all that they retain
    node_t node;              // a member with the commonest kind of path
    size_t node_step;         // where that is on the path
    bool is_of_one_class;     // all its members are of that one's class
    uint64_t root_count;      // how many differently named roots hold the members

    // The classes with the most bytes under the members; those after the last have no name.
    struct class_tally inside[CLASSES_INSIDE];
    uint64_t of_other_classes; // the bytes under the members that those leave out
    // If the members are the framework's, the program's own class that explains them, and what its
    // objects retain here; otherwise it has no name.
    struct class_tally users_class;

    struct blame blame; // its path passes `node`, and goes on to an object of `users_class`
    blame_list co_holders;
    const char *made_by;  // of registrations: "calls of Task.WhenAny"; may be NULL
    const char *assembly; // that most of it belongs to; NULL if none is to be named
    const struct destroyed_holder *destroyed; // if its members are such objects
};

// The sum over a group leaves out what its members hold jointly.
static inline bool suspect_may_retain_more(const struct suspect *suspect)
{
    return suspect->count > 1 && suspect->kind != CLUSTER_THREAD && !suspect->destroyed;
}

static inline bool suspect_rests_on_inner_word(const struct suspect *suspect)
{
    return suspect->count == 1 && path_begins_inside(&suspect->blame.path);
}

typedef VECTOR(struct suspect) suspect_list;

// Largest first. The caller frees them even if this fails.
bool suspects_find(struct inspection *inspection, suspect_list *suspects, struct error *error);
// Adds those that are notable, each in place of any suspect that it explains. `destroyed` must
// outlive the list.
void suspects_add_destroyed(const struct graph *graph, const struct destroyed *destroyed,
                            suspect_list *suspects);
void suspects_free(suspect_list *suspects);

#endif
