// Objects that the engine has destroyed, and the fields that still hold them.
//
// One counts as held if a static, a handle or a registered range leads to it. What only another
// destroyed object leads to is charged to that one's holder.
#ifndef INSPECTOR_ANALYSIS_LEAKS_DESTROYED_H
#define INSPECTOR_ANALYSIS_LEAKS_DESTROYED_H

#include "inspector/analysis/leaks/growth.h"

struct destroyed_holder {
    const char *name;     // as blame_holder_name gives it
    const char *assembly; // NULL if none is to be named
    struct blame blame;   // its path ends in a destroyed object of the commonest class
    blame_list co_holders;
    uint64_t count;    // of the destroyed objects
    uint64_t direct;   // of those that no other destroyed object leads to first
    uint64_t owners;   // the engine's live objects that have this field; 0 if there are none
    struct tally kept; // the destroyed objects, and all that only they keep alive
    int64_t gained;    // see destroyed_compare
};

// Zero-initialise. No object counts under two holders.
struct destroyed {
    VECTOR(struct destroyed_holder) holders; // most objects first
    uint64_t count;
    struct tally kept;
    bool is_compared;
    int64_t gained;
    struct map counts; // by holder, for a later look
    struct arena arena;
};

// Costs nothing unless the program is Unity's. The caller frees the result even if this
// fails.
bool destroyed_find(struct inspection *inspection, struct destroyed *destroyed,
                    struct error *error);
// Sets `gained`, and puts the most of that first. The graph of `earlier` may be gone.
void destroyed_compare(struct destroyed *destroyed, const struct destroyed *earlier);
void destroyed_free(struct destroyed *destroyed);

// More than the few stale fields that any game has.
bool destroyed_is_notable(const struct destroyed_holder *holder);
// So many, or so large, that one look is enough.
bool destroyed_is_excessive(const struct destroyed_holder *holder);
bool destroyed_is_growing(const struct destroyed_holder *holder);

// Whether they are what makes a holder suspect, in which `assembly` has most of `bytes`.
bool destroyed_explains(const struct graph *graph, const struct destroyed_holder *holder,
                        const struct blame *blame, const char *assembly, uint64_t bytes);
// The same for one that has grown, after destroyed_compare.
bool destroyed_explains_growth(const struct graph *graph, const struct destroyed_holder *holder,
                               const struct growth *growth);

#endif
