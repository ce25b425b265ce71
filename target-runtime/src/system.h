/* What every part needs from the system: errors, time, service threads and growing tables. */
#ifndef TENURE_SYSTEM_H
#define TENURE_SYSTEM_H

#include <assert.h>
#include <stdlib.h>

#include "target-runtime/src/layout.h"

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)
#define CACHE_LINE_SIZE 64
/* Divides every page size. Use tenure_page_size() for what the kernel needs aligned. */
#define MIN_PAGE_SIZE (4 * KIB)

/* Stores to a member that a reader depends on, after every store that precedes it in the source. */
#define PUBLISH(member, value)                                                                     \
    do {                                                                                           \
        __atomic_store_n(&(member), (value), __ATOMIC_RELEASE);                                    \
        TENURE_COMPILER_BARRIER();                                                                 \
    } while (0)

static inline size_t round_up(size_t size, size_t power_of_two)
{
    return (size + power_of_two - 1) & ~(power_of_two - 1);
}

static inline size_t min_size(size_t a, size_t b)
{
    return a < b ? a : b;
}

static inline size_t max_size(size_t a, size_t b)
{
    return a > b ? a : b;
}

TENURE_INLINE void prefetch_for_writing(const void *start, size_t size)
{
    for (size_t offset = 0; offset < size; offset += CACHE_LINE_SIZE)
        __builtin_prefetch((const char *)start + offset, 1);
}

/* Spreads every bit of a word over all 32 bits of the result. */
static inline uint32_t hash_word(uint64_t word)
{
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
    word *= golden_ratio;
    return (word ^ word >> 32) * golden_ratio >> 32;
}

/* A number below `limit`, which is at most 2^32. */
static inline uint32_t draw_below(uint64_t limit, uint32_t *random)
{
    *random = *random * 1664525 + 1013904223;
    return limit * *random >> 32;
}

/* For qsort and bsearch. */
static inline int compare_words(uintptr_t a, uintptr_t b)
{
    return (a > b) - (a < b);
}

static inline int compare_pointers(const void *a, const void *b)
{
    return compare_words((uintptr_t) * (void *const *)a, (uintptr_t) * (void *const *)b);
}

static inline int compare_ranges(const void *a, const void *b)
{
    return compare_words(((const struct tenure_range *)a)->start,
                         ((const struct tenure_range *)b)->start);
}

/* Sets the text of tenure_error() and returns false. */
bool tenure_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Writes a line to standard error, without the lock that a stuck thread may hold on it. */
void tenure_say(const char *format, ...) __attribute__((format(printf, 1, 2)));
_Noreturn void tenure_fatal(const char *format, ...) __attribute__((format(printf, 1, 2)));

uint64_t tenure_now_ns(void);
/* Several times quicker to read, and up to a clock tick behind. */
uint64_t tenure_coarse_now_ns(void);
size_t tenure_page_size(void);

/* Starts a thread of the library's own, which takes none of the host's signals. */
bool tenure_spawn(pthread_t *thread, const char *name, void *(*function)(void *));
/* All of them run until shutdown, or until a fork leaves them behind. */
size_t tenure_spawned_count(void);
void tenure_forget_spawned(void);

/* Maps memory for the collector's own use and lists it in tenure_heap.mappings. */
void *tenure_map(size_t size, int protection);
void tenure_unmap_all(void);

/* With `keep_old`, the old items stay readable until shutdown, for readers that take no lock. */
bool tenure_table_grow(void *items, size_t *capacity, size_t item_size, size_t wanted,
                       bool keep_old);

#define TABLE_RESERVE(table, wanted)                                                               \
    (LIKELY((wanted) <= (table).capacity) ||                                                       \
     tenure_table_grow(&(table).items, &(table).capacity, sizeof *(table).items, (wanted), false))

#define TABLE_HAS_ROOM(table) TABLE_RESERVE(table, (table).count + 1)

/* The caller has made sure of the room, since only it knows what to do without. */
#define TABLE_PUSH(table, ...)                                                                     \
    do {                                                                                           \
        assert((table).count < (table).capacity);                                                  \
        size_t pushed_at = (table).count;                                                          \
        (table).items[pushed_at] = __VA_ARGS__;                                                    \
        PUBLISH((table).count, pushed_at + 1);                                                     \
    } while (0)

#define TABLE_EACH(item, table)                                                                    \
    for (__typeof__(*(table).items) *(item) = (table).count ? (table).items : NULL; item;          \
         (item) = (item) + 1 < (table).items + (table).count ? (item) + 1 : NULL)

/* qsort, but in linear time when only a short tail is out of order, as in most tables here. */
void tenure_sort(void *items, size_t count, size_t size,
                 int (*compare)(const void *, const void *));

/* In linear time, by the bits from `lowest_bit` up. `spare` is as long. For pauses. */
void tenure_sort_words(uintptr_t *words, uintptr_t *spare, size_t count, int lowest_bit);

#define TABLE_SORT(table, compare)                                                                 \
    tenure_sort((table).items, (table).count, sizeof *(table).items, compare)

#endif
