/* A number for each of some objects, kept beside the heap so that all others pay nothing. */
#ifndef TENURE_SIDE_TABLE_H
#define TENURE_SIDE_TABLE_H

#include "target-runtime/src/address_map.h"
#include "target-runtime/src/mutator/roots.h"

struct side_entry {
    void *object;
    /* In a pause only. */
    void *left;    /* its old address, if it has moved or died */
    size_t number; /* while it is out of `numbers` */
};

/* Starts as zeros, and keeps nothing alive. Callers hold the heap lock. */
struct side_table {
    TENURE_TABLE(struct side_entry) entries;
    size_t old_count; /* the first so many are old, so minor collections skip them */
    struct address_map numbers;
};

/* NULL if the object has none. */
size_t *tenure_side_find(const struct side_table *table, const void *object);
bool tenure_side_add(struct side_table *table, const void *object, size_t number);

/* Follows the objects that moved, forgets the dead and sums their numbers. Needs no memory. */
size_t tenure_side_update(struct side_table *table, root_updater *survivor, bool young_only);
void tenure_side_free(struct side_table *table);

#endif
