#include "target-runtime/src/spaces/start_map.h"

#include <sys/mman.h>

static size_t bit_of(uintptr_t address)
{
    return (address - tenure_heap.nursery.start) / sizeof(tenure_word);
}

static char *object_at(size_t word, int bit)
{
    return (char *)tenure_heap.nursery.start + (word * 64 + (size_t)bit) * sizeof(tenure_word);
}

bool tenure_starts_init(struct start_map *map)
{
    size_t size = round_up(bit_of(tenure_heap.nursery.end), 64) / 8;
    *map = (struct start_map){.words = tenure_map(size, PROT_READ | PROT_WRITE), .low = SIZE_MAX};
    if (map->words)
        madvise(map->words, size, MADV_DONTDUMP);
    return map->words;
}

void tenure_starts_add(struct start_map *map, const char *object)
{
    size_t bit = bit_of((uintptr_t)object);
    map->words[bit / 64] |= UINT64_C(1) << bit % 64;
    map->low = min_size(map->low, bit / 64);
    map->high = max_size(map->high, bit / 64 + 1);
}

/* Writes only where it must, so the system need not back the rest. */
void tenure_starts_clear(struct start_map *map)
{
    for (size_t word = map->low; word < map->high; word++)
        if (map->words[word])
            map->words[word] = 0;
    map->low = SIZE_MAX;
    map->high = 0;
}

char *tenure_starts_next(const struct start_map *map, const char *previous)
{
    size_t first = previous ? bit_of((uintptr_t)previous) + 1 : 0;
    uint64_t wanted = UINT64_MAX << first % 64;
    for (size_t word = previous ? first / 64 : map->low; word < map->high; word++) {
        uint64_t starts = map->words[word] & wanted;
        if (starts)
            return object_at(word, __builtin_ctzl(starts));
        wanted = UINT64_MAX;
    }
    return NULL;
}

char *tenure_starts_find(const struct start_map *map, uintptr_t address)
{
    size_t last = bit_of(address);
    size_t first = last - min_size(last, TENURE_MAX_SMALL_SIZE / sizeof(tenure_word));
    uint64_t wanted = UINT64_MAX >> (63 - last % 64);
    for (size_t word = last / 64 + 1; word-- > first / 64; wanted = UINT64_MAX) {
        uint64_t starts = map->words[word] & wanted;
        if (starts) {
            char *object = object_at(word, 63 - __builtin_clzl(starts));
            return address - (uintptr_t)object < size_of(object) ? object : NULL;
        }
    }
    return NULL;
}
