/*
 * A set of nursery objects, as a bit for each word at which one starts. Unlike a list, it never
 * needs more memory than it was given at start-up.
 */
#ifndef TENURE_START_MAP_H
#define TENURE_START_MAP_H

#include "target-runtime/src/object.h"

struct start_map {
    uint64_t *words;
    uint64_t *summary; /* a bit for each of `words` that may not be zero */
    size_t low;        /* the summary is zero outside [low, high) */
    size_t high;
};

TENURE_INLINE size_t start_bit_of(uintptr_t address)
{
    return (address - tenure_heap.nursery.start) / sizeof(tenure_word);
}

TENURE_INLINE bool starts_has(const struct start_map *map, uintptr_t address)
{
    size_t bit = start_bit_of(address);
    return map->words[bit / 64] >> bit % 64 & 1;
}

bool tenure_starts_init(struct start_map *map);
void tenure_starts_add(struct start_map *map, const char *object);
void tenure_starts_remove(struct start_map *map, const char *object);
void tenure_starts_clear(struct start_map *map);

/* Sets or clears the bit of every word in the range, in a map that only starts_has() reads. */
void tenure_starts_fill(struct start_map *map, struct tenure_range range, bool set);

/* The first member at or above `address`, or NULL. */
char *tenure_starts_next(const struct start_map *map, uintptr_t address);

TENURE_INLINE char *starts_next(const struct start_map *map, uintptr_t address)
{
    size_t bit = start_bit_of(address);
    uint64_t above = bit % 64 ? map->words[bit / 64] >> bit % 64 : 0;
    return above ? (char *)address + (size_t)__builtin_ctzl(above) * sizeof(tenure_word)
                 : tenure_starts_next(map, address);
}

/* Lists the members in a range of whole pages, and returns how many there are. */
size_t tenure_starts_list(const struct start_map *map, uintptr_t start, size_t size,
                          char **objects);

/* The member that contains `address`, or NULL. */
char *tenure_starts_find(const struct start_map *map, uintptr_t address);

/* Whether `other` has every member that is in the range. It may say no for one just outside. */
bool tenure_starts_within(const struct start_map *map, const struct start_map *other,
                          struct tenure_range range);

/* The next address does not depend on the object, so the processor can fetch several at once. */
#define STARTS_EACH_IN(object, map, from, to)                                                      \
    for (char *(object) = starts_next(map, from); (object) && (uintptr_t)(object) < (to);          \
         (object) = starts_next(map, (uintptr_t)(object) + sizeof(tenure_word)))
#define STARTS_EACH(object, map) STARTS_EACH_IN(object, map, tenure_heap.nursery.start, UINTPTR_MAX)

#endif
