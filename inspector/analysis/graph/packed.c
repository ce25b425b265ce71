#include "inspector/analysis/graph/packed.h"

#include "support/memory.h"
#include "support/parallel.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    ROOM_SIZE = 8 << 10, // what a packer takes at a time
    // A number is read and written as a whole word, which may reach past its group.
    MOST_GROUP_BYTES = PACKED_GROUP * sizeof(uint64_t),
    WIDEST = 7,
    SCATTER_SAMPLE = 24,
    // The width of a group that is partly written. `base` then counts its numbers, and they are
    // whole words in an allocation of their own.
    PARTIAL = -1,
};

static const uint8_t NO_DIFFERENCES[sizeof(uint64_t)];

struct packed_chunk {
    struct packed_chunk *next;
    size_t size, used;
};

struct packing {
    struct packed *array;
    size_t group_count;
    pthread_mutex_t lock; // guards the rest, the chunks, and partial groups
    size_t partial_count;
    bool has_failed;
    struct error error;
};

void packed_gather(const struct packed *array, const uint32_t *indices, size_t count,
                   uint64_t *values)
{
    const struct packed local = *array;
    // Where runs are common the test for one saves work; elsewhere it would be mispredicted.
    if (count && !local.groups[indices[0] / PACKED_GROUP].width &&
        !local.groups[indices[count - 1] / PACKED_GROUP].width)
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++)
            values[i] = packed_in_runs_at(&local, indices[i]);
    else
        for (size_t i = 0; i < count; i++)
            values[i] = packed_at(&local, indices[i]);
}

void packed_prefetch(const struct packed *array, const uint32_t *indices, size_t count)
{
    const struct packed_group *groups = array->groups;
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(&groups[indices[i] / PACKED_GROUP]);
    for (size_t i = 0; i < count; i++) {
        const struct packed_group *group = &groups[indices[i] / PACKED_GROUP];
        __builtin_prefetch(group->differences + (size_t)(indices[i] % PACKED_GROUP) * group->width);
    }
}

bool packed_are_scattered(const uint32_t *indices, size_t count)
{
    if (count < SCATTER_SAMPLE)
        return false;
    uint64_t seen = 0;
    size_t repeats = 0;
    for (size_t i = count - SCATTER_SAMPLE; i < count; i++) {
        uint64_t bit = UINT64_C(1) << (indices[i] / PACKED_GROUP * UINT32_C(0x9e3779b1) >> 26);
        repeats += (seen & bit) != 0;
        seen |= bit;
    }
    return repeats < SCATTER_SAMPLE * 2 / 3;
}

void packed_unpack(struct packed_group group, uint64_t values[restrict PACKED_GROUP])
{
    uint64_t base = group.base;
    if (group.width == 1)
        for (size_t i = 0; i < PACKED_GROUP; i++)
            values[i] = base + group.differences[i];
    else if (group.width == 2)
        for (size_t i = 0; i < PACKED_GROUP; i++)
            values[i] = base + ((const uint16_t *)group.differences)[i];
    else
        for (size_t i = 0; i < PACKED_GROUP; i++)
            values[i] = packed_in_group(group, i);
}

size_t packed_last_at_most(const struct packed *array, size_t count, uint64_t value)
{
    size_t index = 0;
    while (count > 1) {
        size_t half = count / 2;
        index += packed_at(array, index + half) <= value ? half : 0;
        count -= half;
    }
    return index;
}

void packed_raise(struct packed *array, struct range indices, uint64_t amount)
{
    for (size_t group = indices.start / PACKED_GROUP; group * PACKED_GROUP < indices.end; group++)
        array->groups[group].base += amount;
}

void packed_free(struct packed *array)
{
    for (struct packed_chunk *chunk = array->chunks, *next; chunk; chunk = next) {
        next = chunk->next;
        free(chunk);
    }
    *array = (struct packed){0};
}

// A chunk has half a byte for each number, so a large array has a few, which get huge pages.
static void *take_bytes(struct packing *packing, size_t size)
{
    struct packed_chunk *chunk = packing->array->chunks;
    if (!chunk || chunk->size - chunk->used < size) {
        size_t wanted = packing->group_count * PACKED_GROUP / 2 + 2 * (size_t)ROOM_SIZE;
        chunk = packing->has_failed ? NULL : pages_new(wanted, 1, &packing->error);
        packing->has_failed = !chunk;
        if (!chunk)
            return NULL;
        *chunk = (struct packed_chunk){packing->array->chunks, wanted, sizeof *chunk};
        packing->array->chunks = chunk;
    }
    chunk->used += size;
    return (uint8_t *)chunk + chunk->used - size;
}

struct packer *packers_create(struct packed *array, size_t count)
{
    struct packing *packing = memory_new(1, sizeof *packing);
    *packing = (struct packing){array, count / PACKED_GROUP + 1, .lock = PTHREAD_MUTEX_INITIALIZER};
    *array = (struct packed){0};
    array->groups = take_bytes(packing, packing->group_count * sizeof *array->groups);
    struct packer *packers =
        aligned_alloc(_Alignof(struct packer), parallel_workers() * sizeof *packers);
    if (!packers)
        memory_exhausted();
    for (unsigned worker = 0; worker < parallel_workers(); worker++)
        packers[worker] = (struct packer){.packing = packing};
    return packers;
}

static bool make_room(struct packer *packer)
{
    if (packer->room_end - packer->room < MOST_GROUP_BYTES) {
        pthread_mutex_lock(&packer->packing->lock);
        packer->room = take_bytes(packer->packing, ROOM_SIZE);
        pthread_mutex_unlock(&packer->packing->lock);
        packer->room_end = packer->room ? packer->room + ROOM_SIZE : NULL;
    }
    return packer->room;
}

static void narrow(uint8_t *restrict differences, const uint32_t *restrict values, uint32_t base,
                   size_t width)
{
    if (width == 1)
        for (size_t i = 0; i < PACKED_GROUP; i++)
            differences[i] = values[i] - base;
    else if (width == 2)
        for (size_t i = 0; i < PACKED_GROUP; i++)
            ((uint16_t *)differences)[i] = values[i] - base;
    else
        for (size_t i = 0; i < PACKED_GROUP; i++)
            memcpy(differences + i * width, &(uint32_t){values[i] - base}, sizeof(uint32_t));
}

static bool differs_by_one_amount(const uint32_t *restrict values, const uint32_t *restrict earlier)
{
    uint32_t amount = values[0] - earlier[0], others = 0, all = 0;
#pragma GCC unroll 16
    for (size_t i = 0; i < PACKED_GROUP; i++) {
        others |= (values[i] - earlier[i]) ^ amount;
        all |= values[i] | earlier[i];
    }
    return !others && all <= INT32_MAX; // or a difference may have wrapped around
}

// The loops are such that compilers turn them into vector instructions, which minima are not.
static struct packed_group pack_anew(struct packer *packer, const uint32_t *restrict values)
{
    // The highest bit of `spread` is the sign bit that the differences from the middle need.
    uint32_t middle = values[PACKED_GROUP / 2], spread = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < PACKED_GROUP; i++) {
        uint32_t difference = values[i] - middle;
        spread |= (difference ^ difference << 1) | ((values[i] ^ middle) & UINT32_C(1) << 31);
    }
    if (!spread || !make_room(packer))
        return (struct packed_group){NO_DIFFERENCES, 0, middle};
    size_t width = (32 + 7 - __builtin_clz(spread)) / 8;
    uint32_t half = UINT32_C(1) << (8 * width - 1);
    uint32_t base = width == sizeof *values || middle < half ? 0 : middle - half;
    narrow(packer->room, values, base, width);
    packer->room += PACKED_GROUP * width;
    return (struct packed_group){packer->room - PACKED_GROUP * width, width, base};
}

// Objects that were made alike give the same few patterns over and over, which groups then share.
static struct packed_group pack_small(struct packer *packer, const uint32_t *restrict values)
{
    uint32_t key = 0;
#pragma GCC unroll 6
    for (size_t i = 1; i < PACKED_GROUP; i = 2 * i + 1)
        key += (values[i] - values[0]) << (i % 23);
    key *= UINT32_C(0x9e3779b1);
    struct pattern *pattern = &packer->patterns[key >> (32 - PATTERN_BITS)];
    struct packed_group group = pattern->group;
    if (pattern->key != key) {
        pattern->key = key;
        pattern->group.differences = NULL;
        return pack_anew(packer, values);
    }
    if (group.differences && differs_by_one_amount(values, pattern->values)) {
        group.base += (int64_t)values[0] - pattern->values[0];
        return group;
    }
    memcpy(pattern->values, values, sizeof pattern->values);
    return pattern->group = pack_anew(packer, values);
}

static struct packed_group pack(struct packer *packer, const uint64_t *restrict values)
{
    uint32_t small[PACKED_GROUP];
    uint64_t all = 0;
    for (size_t i = 0; i < PACKED_GROUP; i++) {
        all |= values[i];
        small[i] = values[i];
    }
    if (all <= UINT32_MAX || !make_room(packer))
        return pack_small(packer, small);
    for (size_t i = 0; i < PACKED_GROUP; i++)
        memcpy(packer->room + i * WIDEST, &values[i], sizeof *values);
    packer->room += PACKED_GROUP * WIDEST;
    return (struct packed_group){packer->room - PACKED_GROUP * WIDEST, WIDEST, 0};
}

void packer_put_group(struct packer *packer, size_t first, const uint64_t values[PACKED_GROUP])
{
    struct packed_group *groups = packer->packing->array->groups;
    if (groups)
        groups[first / PACKED_GROUP] = pack(packer, values);
}

static void pack_partial(struct packer *packer, struct packed_group *group)
{
    uint64_t *values = (uint64_t *)group->differences;
    *group = pack(packer, values);
    free(values);
}

// Whoever brings a group's last numbers packs it.
static void add_to_partial(struct packer *packer, struct packed_group *group)
{
    struct packing *packing = packer->packing;
    size_t first = packer->start % PACKED_GROUP, count = packer->end - packer->start;
    pthread_mutex_lock(&packing->lock);
    if (!group->differences) {
        *group = (struct packed_group){memory_new(PACKED_GROUP, sizeof(uint64_t)), PARTIAL, 0};
        packing->partial_count++;
    }
    memcpy((uint64_t *)group->differences + first, packer->values + first,
           count * sizeof(uint64_t));
    group->base += count;
    bool is_complete = group->base == PACKED_GROUP;
    packing->partial_count -= is_complete;
    pthread_mutex_unlock(&packing->lock);
    if (is_complete)
        pack_partial(packer, group);
}

void packer_move(struct packer *packer, size_t index)
{
    struct packed_group *groups = packer->packing->array->groups;
    if (groups && packer->end - packer->start == PACKED_GROUP)
        groups[packer->start / PACKED_GROUP] = pack(packer, packer->values);
    else if (groups && packer->end > packer->start)
        add_to_partial(packer, &groups[packer->start / PACKED_GROUP]);
    packer->start = packer->end = index;
}

void packer_put_many(struct packer *packer, size_t index, const uint32_t *values, size_t count)
{
    struct packed_group *groups = packer->packing->array->groups;
    for (size_t length; groups && count; index += length, values += length, count -= length) {
        length = min_u64(count, PACKED_GROUP - index % PACKED_GROUP);
        if (length == PACKED_GROUP) {
            groups[index / PACKED_GROUP] = pack_small(packer, values);
            continue;
        }
        uint64_t *waiting = packer_begin_part(packer, index);
        for (size_t i = 0; i < length; i++)
            waiting[i] = values[i];
        packer_end_part(packer, index + length);
    }
}

void packer_fill(struct packer *packer, struct range indices, uint64_t value)
{
    struct packed_group *groups = packer->packing->array->groups;
    for (size_t index = indices.start, end; groups && index < indices.end; index = end) {
        end = min_u64(indices.end, align_up(index + 1, PACKED_GROUP));
        if (end - index == PACKED_GROUP) {
            groups[index / PACKED_GROUP] = (struct packed_group){NO_DIFFERENCES, 0, value};
            continue;
        }
        uint64_t *waiting = packer_begin_part(packer, index);
        for (size_t i = 0; i < end - index; i++)
            waiting[i] = value;
        packer_end_part(packer, end);
    }
}

void packer_repeat(struct packer *packer, struct range indices, const uint32_t *values,
                   size_t period, uint32_t step)
{
    struct packed_group *groups = packer->packing->array->groups;
    for (size_t index = indices.start, end; groups && index < indices.end; index = end) {
        size_t done = index - indices.start;
        end = min_u64(indices.end, align_up(index + 1, PACKED_GROUP));
        if (end - index == PACKED_GROUP && done >= period * PACKED_GROUP) {
            groups[index / PACKED_GROUP] = groups[index / PACKED_GROUP - period];
            groups[index / PACKED_GROUP].base += (uint64_t)PACKED_GROUP * step;
            continue;
        }
        uint64_t *waiting = packer_begin_part(packer, index);
        for (size_t first = 0; first < min_u64(period, end - index); first++) {
            uint64_t value = values[(done + first) % period] + (done + first) / period * step;
#pragma GCC unroll 4
            for (size_t i = first; i < end - index; i += period, value += step)
                waiting[i] = value;
        }
        packer_end_part(packer, end);
    }
}

bool packers_finish(struct packer *packers, struct error *error)
{
    struct packing *packing = packers->packing;
    for (unsigned worker = 0; worker < parallel_workers(); worker++)
        packer_move(&packers[worker], 0);
    for (struct packed_group *group = packing->array->groups; packing->partial_count; group++) {
        if (group->width == PARTIAL) {
            pack_partial(packers, group);
            packing->partial_count--;
        }
    }
    bool succeeded = !packing->has_failed;
    if (!succeeded) {
        error_record(error, packing->error.kind, "%s", packing->error.cause);
        packed_free(packing->array);
    }
    free(packing);
    free(packers);
    return succeeded;
}
