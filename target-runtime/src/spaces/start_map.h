/*
 * A set of nursery objects, as a bit for each word at which one starts. Unlike a list, it never
 * needs more memory than it was given at start-up.
 */
#ifndef TENURE_START_MAP_H
#define TENURE_START_MAP_H

#include "target-runtime/src/object.h"

struct start_map {
    uint64_t *words;
    size_t low; /* the words outside [low, high) are zero */
    size_t high;
};

bool tenure_starts_init(struct start_map *map);
void tenure_starts_add(struct start_map *map, const char *object);
void tenure_starts_clear(struct start_map *map);

/* The first member above `previous`, which may be NULL for the first of all. NULL if none. */
char *tenure_starts_next(const struct start_map *map, const char *previous);
/* The member that contains `address`, or NULL. */
char *tenure_starts_find(const struct start_map *map, uintptr_t address);

#endif
