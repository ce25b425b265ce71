/*
 * The marks of the major collection in progress: a bit for each word of the blocks, in a table of
 * its own. Marks kept in the blocks would lie 16 KiB apart and compete for a few sets of the cache.
 */
#ifndef TENURE_MARKS_H
#define TENURE_MARKS_H

#include "target-runtime/src/object.h"

/* A block's header holds no object, so its bits are free to say what marking needs to know. */
enum {
    MARKS_HAS_REFERENCES = 1,
    MARKS_EVACUATING = 2,
    MARKS_LINES_SHIFT = 2, /* how many further cache lines of an object to fetch ahead */
    MARKS_MOST_LINES = 7,
    MARKS_FLAGS = MARKS_HAS_REFERENCES | MARKS_EVACUATING | MARKS_MOST_LINES << MARKS_LINES_SHIFT,
    BYTES_PER_MARK_WORD = 8 * 64
};

/* What marking found. */
struct live_bytes {
    size_t all;
    size_t with_references;
};

static inline void add_live_bytes(struct live_bytes *live, size_t bytes, bool has_references)
{
    live->all += bytes;
    live->with_references += has_references ? bytes : 0;
}

extern uintptr_t tenure_biased_marks __attribute__((visibility("hidden")));
extern size_t tenure_marks_covered __attribute__((visibility("hidden")));

/* The table can be read for so many bytes from the start of the blocks. Its first word always can.
 */
TENURE_INLINE size_t marks_cover(void)
{
    return __atomic_load_n(&tenure_marks_covered, __ATOMIC_ACQUIRE);
}

TENURE_INLINE uint64_t *mark_word(const void *object)
{
    return (uint64_t *)(tenure_biased_marks +
                        (uintptr_t)object / BYTES_PER_MARK_WORD * sizeof(uint64_t));
}

TENURE_INLINE uint64_t mark_bit(const void *object)
{
    return UINT64_C(1) << (uintptr_t)object / 8 % 64;
}

/* The TENURE_MARK_WORDS words of the block that contains `address`. The first has the flags. */
TENURE_INLINE uint64_t *block_marks(const void *address)
{
    return mark_word((void *)((uintptr_t)address & ~(uintptr_t)(TENURE_BLOCK_SIZE - 1)));
}

TENURE_INLINE bool block_has_flag(const void *address, uint64_t flag)
{
    return __atomic_load_n(block_marks(address), __ATOMIC_RELAXED) & flag;
}

/* A copy is marked once it is complete, so whoever sees the mark may scan it. */
TENURE_INLINE bool block_is_marked(const void *object)
{
    return __atomic_load_n(mark_word(object), __ATOMIC_ACQUIRE) & mark_bit(object);
}

/* `shared` says that other threads are marking too. False if one of them came first. */
TENURE_INLINE bool block_mark(const void *object, bool shared)
{
    uint64_t *word = mark_word(object);
    uint64_t bit = mark_bit(object);
    if (shared)
        return !(__atomic_fetch_or(word, bit, __ATOMIC_RELEASE) & bit);
    __atomic_store_n(word, __atomic_load_n(word, __ATOMIC_RELAXED) | bit, __ATOMIC_RELAXED);
    return true;
}

bool tenure_marks_init(void);
void tenure_marks_use_huge_pages(void);
/* Makes the table cover every block up to the end of the major extent. */
bool tenure_marks_extend(void);

/* For pauses: lets the barrier leave the card clean when it stores a marked object. */
void tenure_marks_show_to_barrier(bool shown);

size_t tenure_marks_count(const struct tenure_block *block);
/* Leaves the flags. */
void tenure_marks_clear(const struct tenure_block *block);

#endif
