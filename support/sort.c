#include "support/sort.h"

#include "support/parallel.h"

enum {
    DIGIT_BITS = 11,
    DIGIT_VALUES = 1 << DIGIT_BITS,
    // A shorter list is sorted by comparison in less time than clearing the digits' counts takes.
    SHORTEST_RADIX_SORTED = 128,
    SHORTEST_DEALT = 1 << 18,
    PILE_BITS = 8,
};

int compare_doubles(const void *a, const void *b)
{
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

int compare_strings(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

int compare_leading_address(const void *a, const void *b)
{
    return compare_u64(load_u64(a), load_u64(b));
}

// Sorts pieces that qsort can afford, and merges them through memory that may be a file's.
void sort_items_with(void *items, size_t count, size_t size,
                     int (*compare)(const void *, const void *, void *), void *context)
{
    if (count < 2)
        return;
    size_t piece = count;
    while (piece > 1 && !memory_is_plentiful(piece * size))
        piece = (piece + 1) / 2;
    char *bytes = items;
    for (size_t at = 0; at < count; at += piece)
        qsort_r(bytes + at * size, min_u64(piece, count - at), size, compare, context);
    if (piece == count)
        return;
    char *aside = memory_new(count, size);
    for (; piece < count; piece *= 2) {
        for (size_t at = 0; at + piece < count; at += 2 * piece) {
            char *to = bytes + at * size, *left = memcpy(aside, to, piece * size);
            char *right = to + piece * size, *end = bytes + min_u64(at + 2 * piece, count) * size;
            for (; to < right; to += size) {
                char **from = right < end && compare(right, left, context) < 0 ? &right : &left;
                memcpy(to, *from, size);
                *from += size;
            }
        }
    }
    free(aside);
}

static int compare_plainly(const void *a, const void *b, void *compare)
{
    return (*(int (**)(const void *, const void *))compare)(a, b);
}

void sort_items(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    if (count > 1 && memory_is_plentiful(count * size))
        qsort(items, count, size, compare);
    else
        sort_items_with(items, count, size, compare_plainly, (void *)&compare);
}

// Leaves in `ends` where the items with each value of the digit end.
static inline __attribute__((always_inline)) void deal_items(const char *from, char *to,
                                                             size_t count, size_t size,
                                                             unsigned shift,
                                                             size_t ends[DIGIT_VALUES + 1])
{
    memset(ends, 0, (DIGIT_VALUES + 1) * sizeof *ends);
    for (size_t i = 0; i < count; i++)
        ends[((load_u64(from + i * size) >> shift) & (DIGIT_VALUES - 1)) + 1]++;
    for (size_t digit = 1; digit < DIGIT_VALUES; digit++)
        ends[digit] += ends[digit - 1];
    for (size_t i = 0; i < count; i++, from += size)
        memcpy(to + ends[(load_u64(from) >> shift) & (DIGIT_VALUES - 1)]++ * size, from, size);
}

static void sort_by_digit(const char *from, char *to, size_t count, size_t size, unsigned shift,
                          size_t ends[DIGIT_VALUES + 1])
{
    if (size == sizeof(address_t)) // which then needs no call to copy
        deal_items(from, to, count, sizeof(address_t), shift, ends);
    else
        deal_items(from, to, count, size, shift, ends);
}

static uint64_t differing_bits(const char *items, size_t count, size_t size)
{
    uint64_t differing = 0;
    for (size_t i = 1; i < count; i++)
        differing |= load_u64(items + i * size) ^ load_u64(items);
    return differing;
}

// From the lowest digit up. The items end in `wanted`, which is either of the other two.
static void sort_from_below(char *items, char *spare, char *wanted, size_t count, size_t size)
{
    size_t ends[DIGIT_VALUES + 1];
    if (count < SHORTEST_RADIX_SORTED)
        sort_items(items, count, size, compare_leading_address);
    for (uint64_t differing = count < SHORTEST_RADIX_SORTED ? 0
                                                            : differing_bits(items, count, size);
         differing;) {
        unsigned shift = __builtin_ctzll(differing);
        sort_by_digit(items, spare, count, size, shift, ends);
        char *emptied = items;
        items = spare;
        spare = emptied;
        differing &= ~((uint64_t)(DIGIT_VALUES - 1) << shift);
    }
    if (items != wanted)
        memcpy(wanted, items, count * size);
}

struct piles {
    char *items, *dealt;
    size_t size, ends[DIGIT_VALUES + 1];
};

static void sort_pile(void *context, unsigned worker, size_t pile)
{
    (void)worker;
    const struct piles *piles = context;
    size_t first = pile ? piles->ends[pile - 1] : 0, at = first * piles->size;
    sort_from_below(piles->dealt + at, piles->items + at, piles->items + at,
                    piles->ends[pile] - first, piles->size);
}

// A radix sort, because the list of blocks is sorted while the target waits. A long list is first
// dealt by its highest bits into piles, which fit the caches of all the cores.
static void sort_by_digits(void *items, size_t count, size_t size)
{
    struct piles piles = {items, memory_new(count, size), .size = size};
    uint64_t differing = count < SHORTEST_DEALT ? 0 : differing_bits(items, count, size);
    if (differing >> PILE_BITS) {
        sort_by_digit(items, piles.dealt, count, size, 64 - __builtin_clzll(differing) - PILE_BITS,
                      piles.ends);
        parallel_finish(DIGIT_VALUES, sort_pile, &piles);
    } else {
        sort_from_below(items, piles.dealt, items, count, size);
    }
    free(piles.dealt);
}

void sort_by_address(void *items, size_t count, size_t item_size)
{
    char *bytes = items;
    size_t sorted = 1;
    while (sorted < count &&
           load_u64(bytes + (sorted - 1) * item_size) <= load_u64(bytes + sorted * item_size))
        sorted++;
    if (sorted >= count)
        return;
    size_t rest = count - sorted;
    char *tail = memcpy(memory_new(rest, item_size), bytes + sorted * item_size, rest * item_size);
    sort_by_digits(tail, rest, item_size);
    while (rest) {
        char *next = tail + (rest - 1) * item_size;
        size_t place = count_starting_by(bytes, sorted, item_size, load_u64(next));
        memmove(bytes + (place + rest) * item_size, bytes + place * item_size,
                (sorted - place) * item_size);
        memcpy(bytes + (place + --rest) * item_size, next, item_size);
        sorted = place;
    }
    free(tail);
}

void addresses_sort_unique(address_list *addresses)
{
    if (addresses->count < 2)
        return;
    sort_by_digits(addresses->items, addresses->count, sizeof *addresses->items);
    size_t kept = 1;
    for (size_t i = 1; i < addresses->count; i++)
        if (addresses->items[i] != addresses->items[kept - 1])
            addresses->items[kept++] = addresses->items[i];
    addresses->count = kept;
}

size_t count_starting_by(const void *items, size_t count, size_t item_size, address_t address)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (load_u64((const char *)items + middle * item_size) <= address)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

size_t last_at_most(const uint32_t *numbers, size_t count, size_t stride, uint32_t value)
{
    size_t found = 0;
    while (count > 1) {
        size_t half = count / 2;
        found += load_u32((const char *)numbers + (found + half) * stride) <= value ? half : 0;
        count -= half;
    }
    return found;
}

void ranges_merge(range_list *ranges)
{
    vector_sort_by_address(ranges);
    size_t kept = 0;
    VECTOR_EACH(range, ranges) {
        if (!range_size(*range))
            continue;
        if (kept && range->start <= ranges->items[kept - 1].end)
            ranges->items[kept - 1].end = max_u64(ranges->items[kept - 1].end, range->end);
        else
            ranges->items[kept++] = *range;
    }
    ranges->count = kept;
}

void ranges_subtract(struct range whole, range_list *holes, range_list *rest)
{
    ranges_merge(holes);
    VECTOR_EACH(hole, holes) {
        struct range before = {whole.start, min_u64(hole->start, whole.end)};
        if (range_size(before))
            vector_push(rest, before);
        whole.start = max_u64(whole.start, hole->end);
    }
    if (range_size(whole))
        vector_push(rest, whole);
}
