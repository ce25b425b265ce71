/* The mark-sweep heap of blocks. Callers hold the heap lock, or work for a pause that does. */
#ifndef TENURE_MAJOR_H
#define TENURE_MAJOR_H

#include "target-runtime/src/spaces/marks.h"
#include "target-runtime/src/spaces/region.h"

enum {
    SIZE_CLASSES = 32,
    BINS = 4 * SIZE_CLASSES,
    MAX_SLOT_SIZE = TENURE_MAX_SMALL_SIZE + sizeof(tenure_word) /* with a hash */
};

/* The blocks of one size class that agree in `pinned` and `has_references`. */
struct bin {
    struct tenure_block *current;   /* swept, and partly allocated from */
    struct tenure_block *available; /* have free slots, but may need sweeping first */
    struct tenure_block *to_space;  /* receives evacuated objects */
};

struct major_allocator {
    struct bin bins[BINS];
    uint8_t size_class[MAX_SLOT_SIZE / 8 + 1];
    size_t claimed_bytes; /* free space that has been opened for allocation, ever */
};

extern struct major_allocator tenure_major_allocator __attribute__((visibility("hidden")));

TENURE_INLINE size_t bin_index(size_t size_class, bool has_references, bool pinned)
{
    return size_class * 4 + has_references + 2 * (size_t)pinned;
}

TENURE_INLINE size_t bin_index_of(const struct tenure_block *block)
{
    return bin_index(block->size_class, block->has_references, block->pinned);
}

TENURE_INLINE size_t bin_index_for(size_t size, bool has_references, bool pinned)
{
    return bin_index(tenure_major_allocator.size_class[size / 8], has_references, pinned);
}

TENURE_INLINE struct tenure_block *block_of(const void *address)
{
    return (struct tenure_block *)((uintptr_t)address & ~(uintptr_t)(TENURE_BLOCK_SIZE - 1));
}

TENURE_INLINE char *block_slot(const struct tenure_block *block, size_t index)
{
    return (char *)block + TENURE_FIRST_SLOT_OFFSET + index * block->slot_size;
}

/* The slot that holds `address`, or the first; slot_count or more if it is past the last. */
TENURE_INLINE size_t slot_index(const struct tenure_block *block, const char *address)
{
    const char *first = block_slot(block, 0);
    return address < first ? 0 : (uint32_t)(address - first) / block->slot_size;
}

/* Whether the latest major collection found it alive. Means nothing once the block is swept. */
TENURE_INLINE bool slot_survived(const void *slot)
{
    size_t word = (uintptr_t)slot % TENURE_BLOCK_SIZE / BYTES_PER_MARK_WORD;
    return block_of(slot)->marks[word] & mark_bit(slot);
}

/* Another thread of a pause may be filling the slot. Its header goes last. */
TENURE_INLINE bool slot_is_free(const void *slot)
{
    uint64_t word = __atomic_load_n((const tenure_word *)slot, __ATOMIC_ACQUIRE);
    return !word || block_of((void *)word) == block_of(slot);
}

TENURE_INLINE bool slot_is_object(const void *slot)
{
    bool swept = __atomic_load_n(&block_of(slot)->state, __ATOMIC_ACQUIRE) == TENURE_BLOCK_SWEPT;
    return swept ? !slot_is_free(slot) : slot_survived(slot);
}

/* NULL if the block is missing or full. The slot still looks free until it gets a header. */
TENURE_INLINE char *block_pop(struct tenure_block *block)
{
    char *slot = block ? block->free_list : NULL;
    if (slot)
        block->free_list = (void *)header_of(slot);
    return slot;
}

/* Walks the table of blocks, whose headers are a cache miss each. */
TENURE_INLINE struct tenure_block *block_at(size_t index)
{
    enum {
        AHEAD = 8
    };
    if (index + AHEAD < tenure_heap.major.blocks.count)
        __builtin_prefetch(tenure_heap.major.blocks.items[index + AHEAD]);
    return tenure_heap.major.blocks.items[index];
}

/*
 * A block that one thread is filling, one run of free slots after another. Writing
 * a free list first would wait for all the memory that copying can fetch as it goes, so a block
 * gets one only for what is left when the cursor closes. Until then, the slots that have been taken
 * are those that the block's own `marks` lack.
 */
struct block_cursor {
    char *next;
    char *end; /* of the run */
    size_t slot_size;
    struct tenure_block *block;
    struct tenure_block *filled; /* those that it has left, linked by next_available */
    struct lane lane;
    size_t fresh_blocks; /* that it has taken */
};

/* False if the block is full or missing. */
bool tenure_cursor_find_run(struct block_cursor *cursor);

TENURE_INLINE bool cursor_has_slot(struct block_cursor *cursor)
{
    return LIKELY(cursor->next != cursor->end) || tenure_cursor_find_run(cursor);
}

TENURE_INLINE char *cursor_take(struct block_cursor *cursor)
{
    if (UNLIKELY(!cursor_has_slot(cursor)))
        return NULL;
    char *slot = cursor->next;
    if (!slot) /* A run is never at address 0. */
        __builtin_unreachable();
    cursor->next = slot + cursor->slot_size;
    return slot;
}

/*
 * For a cursor that is used outside a pause, once it has opened a block; needs no lock. Zeroes the
 * free slots, and with `mark` marks them ahead of their objects.
 */
void tenure_cursor_clear_slots(const struct block_cursor *cursor, bool mark);

bool tenure_major_init(void);

/*
 * Moves an exhausted cursor to a block with free slots; any thread of a pause may, or one with the
 * heap lock. `opened` gets the free bytes, unless the block was already the bin's current one.
 * False if the heap is full.
 */
bool tenure_major_open(struct block_cursor *cursor, size_t bin_index, uint32_t *opened);
/* With `mark`, marks just the slots that were taken through it; no other thread may be marking. */
void tenure_major_close(struct block_cursor *cursor, bool mark);
/* A slot in a to-space block, or NULL. */
char *tenure_major_take_to_space(size_t bin_index);
void *tenure_major_alloc(const struct tenure_descriptor *descriptor, size_t length, bool pinned);

/* The object that contains `address`, or NULL. */
char *tenure_major_find(uintptr_t address);
void tenure_major_each_object(object_visitor *visit, void *context);

/* Leaves every object unmarked. A block need not be swept first: it has its own copy of marks. */
void tenure_major_begin_marking(bool discard_marks);
/* Frees empty blocks and leaves the rest to be swept lazily. Adds live slots to `live`. */
void tenure_major_end_marking(struct live_bytes *live);
/* Goes up to `step` towards having `spare` bytes of empty blocks. Returns the untouched memory. */
struct tenure_range tenure_major_commit_ahead(size_t spare, size_t step);
void tenure_major_trim(size_t spare);

#endif
