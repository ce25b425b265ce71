#include "target-runtime/src/spaces/start_map.h"

#include <sys/mman.h>

static char *object_at(size_t word, int bit)
{
    return (char *)tenure_heap.nursery.start + (word * 64 + (size_t)bit) * sizeof(tenure_word);
}

bool tenure_starts_init(struct start_map *map)
{
    size_t summaries = start_bit_of(tenure_heap.major.extent.start) / 64 / 64;
    size_t size = summaries * (64 + 1) * sizeof *map->words;
    uint64_t *words = tenure_map(size, PROT_READ | PROT_WRITE);
    if (!words)
        return false;
    madvise(words, size, MADV_DONTDUMP);
    *map = (struct start_map){.words = words, .summary = words + summaries * 64, .low = SIZE_MAX};
    return true;
}

void tenure_starts_add(struct start_map *map, const char *object)
{
    size_t bit = start_bit_of((uintptr_t)object);
    size_t word = bit / 64;
    map->words[word] |= UINT64_C(1) << bit % 64;
    map->summary[word / 64] |= UINT64_C(1) << word % 64;
    map->low = min_size(map->low, word / 64);
    map->high = max_size(map->high, word / 64 + 1);
}

void tenure_starts_remove(struct start_map *map, const char *object)
{
    size_t bit = start_bit_of((uintptr_t)object);
    map->words[bit / 64] &= ~(UINT64_C(1) << bit % 64);
}

void tenure_starts_fill(struct start_map *map, struct tenure_range range, bool set)
{
    for (size_t bit = start_bit_of(range.start), end = start_bit_of(range.end); bit < end;) {
        size_t count = min_size(end - bit, 64 - bit % 64);
        uint64_t bits = UINT64_MAX >> (64 - count) << bit % 64;
        map->words[bit / 64] = set ? map->words[bit / 64] | bits : map->words[bit / 64] & ~bits;
        bit += count;
    }
}

/* Writes only where it must, so the system need not back the rest. */
void tenure_starts_clear(struct start_map *map)
{
    for (size_t i = map->low; i < map->high; i++)
        for (; map->summary[i]; map->summary[i] &= map->summary[i] - 1)
            map->words[i * 64 + (size_t)__builtin_ctzl(map->summary[i])] = 0;
    map->low = SIZE_MAX;
    map->high = 0;
}

char *tenure_starts_next(const struct start_map *map, uintptr_t address)
{
    size_t first = start_bit_of(address);
    size_t word = first / 64;
    if (word / 64 >= map->high)
        return NULL;
    uint64_t starts = map->words[word] & UINT64_MAX << first % 64;
    if (starts)
        return object_at(word, __builtin_ctzl(starts));
    for (size_t i = max_size(++word / 64, map->low); i < map->high; i++) {
        uint64_t words = map->summary[i] & (i == word / 64 ? UINT64_MAX << word % 64 : UINT64_MAX);
        for (; words; words &= words - 1) {
            size_t found = i * 64 + (size_t)__builtin_ctzl(words);
            if (map->words[found])
                return object_at(found, __builtin_ctzl(map->words[found]));
        }
    }
    return NULL;
}

size_t tenure_starts_list(const struct start_map *map, uintptr_t start, size_t size, char **objects)
{
    size_t count = 0;
    for (size_t i = start_bit_of(start) / 64, end = start_bit_of(start + size) / 64; i < end; i++)
        for (uint64_t starts = map->words[i]; starts; starts &= starts - 1)
            objects[count++] = object_at(i, __builtin_ctzl(starts));
    return count;
}

bool tenure_starts_within(const struct start_map *map, const struct start_map *other,
                          struct tenure_range range)
{
    uint64_t missing = 0;
    for (size_t i = start_bit_of(range.start) / 64; i <= start_bit_of(range.end - 1) / 64; i++)
        missing |= map->words[i] & ~other->words[i];
    return !missing;
}

char *tenure_starts_find(const struct start_map *map, uintptr_t address)
{
    size_t last = start_bit_of(address);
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
