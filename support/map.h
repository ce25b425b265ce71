// A hash table from integers to integers. Zero-initialise; not thread-safe while it grows.
#ifndef SUPPORT_MAP_H
#define SUPPORT_MAP_H

#include "support/address.h"

struct map {
    struct map_entry *entries;
    size_t count, capacity;
};

// The value stored under `key`, or NULL. The pointer lasts until the next map_at.
uint64_t *map_find(const struct map *map, uint64_t key);

// As map_find, but a missing key is added with the value 0.
uint64_t *map_at(struct map *map, uint64_t key) __attribute__((returns_nonnull));

void map_free(struct map *map);

// For visited sets: true the first time that `key` is given.
static inline bool map_add(struct map *map, uint64_t key)
{
    return (*map_at(map, key))++ == 0;
}

static inline void *map_get_pointer(const struct map *map, uint64_t key)
{
    const uint64_t *value = map_find(map, key);
    return value ? (void *)(uintptr_t)*value : NULL;
}

static inline void map_put_pointer(struct map *map, uint64_t key, const void *pointer)
{
    *map_at(map, key) = (uintptr_t)pointer;
}

// Gives equal texts the same number, counting from 0. The texts are not copied.
struct name_set {
    struct map by_hash;
    const char **names;
    size_t count, capacity;
};

size_t name_set_add(struct name_set *set, const char *name);
void name_set_free(struct name_set *set);

uint64_t hash_bytes(const void *bytes, size_t size);
uint64_t hash_text(const char *text);

#endif
