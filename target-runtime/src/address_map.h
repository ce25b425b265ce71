/* A hash table from addresses to numbers. An address may have several entries, but never be NULL.
 */
#ifndef TENURE_ADDRESS_MAP_H
#define TENURE_ADDRESS_MAP_H

#include "target-runtime/src/system.h"

struct address_entry {
    const void *address;
    size_t number;
};

/* Starts as zeros. Adding or removing an entry may move the others. */
struct address_map {
    struct address_entry *entries;
    size_t capacity; /* a power of two, at least twice `count` */
    size_t count;
};

/* For an address that will soon be looked up or added, in a map that is in use. */
void tenure_addresses_prefetch(const struct address_map *map, const void *address);
/* The first entry for `address`, or with `previous` the next one. NULL if there is none. */
struct address_entry *tenure_addresses_find(const struct address_map *map, const void *address,
                                            const struct address_entry *previous);
/* Cannot fail unless the map has more entries than ever since it last shrank. */
bool tenure_addresses_add(struct address_map *map, const void *address, size_t number);
void tenure_addresses_remove(struct address_map *map, struct address_entry *entry);
/* Gives memory back if the map is mostly empty. */
void tenure_addresses_shrink(struct address_map *map);
void tenure_addresses_free(struct address_map *map);

#endif
