#include "support/map.h"

#include "support/vector.h"

struct map_entry {
    uint64_t key, value;
    bool used;
};

static struct map_entry *probe(const struct map *map, uint64_t key)
{
    uint64_t hash = (key ^ (key >> 32)) * UINT64_C(0x9e3779b97f4a7c15);
    size_t index = hash >> (64 - __builtin_ctzll(map->capacity));
    while (map->entries[index].used && map->entries[index].key != key)
        index = (index + 1) & (map->capacity - 1);
    return &map->entries[index];
}

static void grow(struct map *map)
{
    struct map old = *map;
    map->capacity = old.capacity ? 2 * old.capacity : 16;
    map->entries = memory_new(map->capacity, sizeof *map->entries);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].used)
            *probe(map, old.entries[i].key) = old.entries[i];
    free(old.entries);
}

uint64_t *map_find(const struct map *map, uint64_t key)
{
    if (!map->count)
        return NULL;
    struct map_entry *entry = probe(map, key);
    return entry->used ? &entry->value : NULL;
}

uint64_t *map_at(struct map *map, uint64_t key)
{
    if (3 * map->count >= 2 * map->capacity)
        grow(map);
    struct map_entry *entry = probe(map, key);
    if (!entry->used) {
        *entry = (struct map_entry){.key = key, .used = true};
        map->count++;
    }
    return &entry->value;
}

void map_free(struct map *map)
{
    free(map->entries);
    *map = (struct map){0};
}

// Both halves of the product, so that each bit of the word moves all of the hash.
static uint64_t mix(uint64_t hash, uint64_t word)
{
    unsigned __int128 product = (unsigned __int128)(hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

uint64_t hash_bytes(const void *bytes, size_t size)
{
    const uint8_t *at = bytes;
    uint64_t hash = mix(UINT64_C(0xcbf29ce484222325), size), rest = 0;
    for (; size >= sizeof rest; size -= sizeof rest, at += sizeof rest)
        hash = mix(hash, load_u64(at));
    while (size)
        rest = rest << 8 | at[--size];
    return mix(hash, rest);
}

uint64_t hash_text(const char *text)
{
    return hash_bytes(text, strlen(text));
}

size_t name_set_add(struct name_set *set, const char *name)
{
    for (uint64_t hash = hash_text(name);; hash++) {
        uint64_t *number = map_at(&set->by_hash, hash);
        if (!*number) {
            set->names =
                vector_grown(set->names, &set->capacity, set->count + 1, sizeof *set->names);
            set->names[set->count++] = name;
            *number = set->count;
        }
        if (strcmp(set->names[*number - 1], name) == 0)
            return *number - 1;
    }
}

void name_set_free(struct name_set *set)
{
    map_free(&set->by_hash);
    free(set->names);
    *set = (struct name_set){0};
}
