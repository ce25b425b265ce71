// Live memory that holds nothing new: copies of equal strings and arrays, and collections that are
// mostly empty.
#ifndef INSPECTOR_ANALYSIS_WASTE_WASTE_H
#define INSPECTOR_ANALYSIS_WASTE_WASTE_H

#include "inspector/analysis/inspection/inspection.h"

// Equal strings, or equal arrays without references.
struct duplicate {
    uint64_t wasted; // by all but one
    uint64_t count;
    struct object example;
    const char *holder; // the field or root that holds most of them
};

// The collections of one class, held by one field, that are mostly empty.
struct sparse {
    uint64_t wasted; // by their empty slots
    uint64_t count;
    uint64_t items, capacity; // of all of them together
    struct object example;    // the one that wastes most
    const char *holder;
};

enum {
    WASTE_SPARSE = 1,
    WASTE_SMALL_STRINGS = 2,
    WASTE_OTHER_DUPLICATES = 4, // arrays and large strings, which need EXTENT_WHOLE
    WASTE_ALL = 7,
};

// Zero-initialise, set the first two, and release with waste_free.
struct waste {
    uint64_t most_duplicates;       // how many to list
    unsigned kinds;                 // to look for
    uint64_t least_duplicate_bytes; // may be set: if all together waste less, none need be found

    // Most bytes first.
    VECTOR(struct duplicate) duplicates;
    VECTOR(struct sparse) sparse;
    // Of all, listed or not.
    uint64_t distinct_duplicates, duplicate_bytes, sparse_bytes, live_bytes;
    struct arena arena;
};

// Needs the object graph's parts and extent.
bool waste_find(struct inspection *inspection, struct waste *waste, struct error *error);
void waste_free(struct waste *waste);

#endif
