#include "target-runtime/src/address_map.h"

#define MIN_CAPACITY 64

static size_t home_of(const struct address_map *map, const void *address)
{
    return hash_word((uintptr_t)address) & (map->capacity - 1);
}

static size_t after(const struct address_map *map, size_t index)
{
    return (index + 1) & (map->capacity - 1);
}

void tenure_addresses_prefetch(const struct address_map *map, const void *address)
{
    prefetch_for_writing(&map->entries[home_of(map, address)], (size_t)2 * CACHE_LINE_SIZE);
}

struct address_entry *tenure_addresses_find(const struct address_map *map, const void *address,
                                            const struct address_entry *previous)
{
    if (!map->count)
        return NULL;
    size_t index = previous ? after(map, (size_t)(previous - map->entries)) : home_of(map, address);
    for (; map->entries[index].address; index = after(map, index))
        if (map->entries[index].address == address)
            return &map->entries[index];
    return NULL;
}

static void place(struct address_map *map, struct address_entry entry)
{
    size_t index = home_of(map, entry.address);
    while (map->entries[index].address)
        index = after(map, index);
    map->entries[index] = entry;
    map->count++;
}

static bool resize(struct address_map *map, size_t capacity)
{
    struct address_map resized = {.entries = calloc(capacity, sizeof *map->entries),
                                  .capacity = capacity};
    if (!resized.entries)
        return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->entries[i].address)
            place(&resized, map->entries[i]);
    free(map->entries);
    *map = resized;
    return true;
}

bool tenure_addresses_add(struct address_map *map, const void *address, size_t number)
{
    if (map->count == map->capacity / 2 && !resize(map, max_size(2 * map->capacity, MIN_CAPACITY)))
        return tenure_fail("no memory for a table of %zu addresses", map->count + 1);
    place(map, (struct address_entry){address, number});
    return true;
}

/* Each later entry that a search would no longer reach moves back into the gap. */
void tenure_addresses_remove(struct address_map *map, struct address_entry *entry)
{
    size_t mask = map->capacity - 1;
    size_t gap = (size_t)(entry - map->entries);
    for (size_t i = after(map, gap); map->entries[i].address; i = after(map, i)) {
        if (((i - home_of(map, map->entries[i].address)) & mask) >= ((i - gap) & mask)) {
            map->entries[gap] = map->entries[i];
            gap = i;
        }
    }
    map->entries[gap].address = NULL;
    map->count--;
}

void tenure_addresses_shrink(struct address_map *map)
{
    size_t capacity = map->capacity;
    while (capacity > MIN_CAPACITY && map->count < capacity / 16)
        capacity /= 2;
    if (capacity < map->capacity)
        resize(map, capacity);
}

void tenure_addresses_free(struct address_map *map)
{
    free(map->entries);
    *map = (struct address_map){0};
}
