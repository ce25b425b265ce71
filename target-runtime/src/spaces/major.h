/* The mark-sweep heap of blocks. Callers hold the heap lock, but the marker may set marks. */
#ifndef TENURE_MAJOR_H
#define TENURE_MAJOR_H

#include "target-runtime/src/object.h"

enum {
    SIZE_CLASSES = 32,
    BINS = 4 * SIZE_CLASSES
};

/* The blocks of one size class that agree in `pinned` and `has_references`. */
struct bin {
    struct tenure_block *current;   /* swept; its free list is the PLAB for tenuring */
    struct tenure_block *available; /* have free slots, but may need sweeping first */
    struct tenure_block *to_space;  /* receives evacuated objects */
};

struct major_allocator {
    struct bin bins[BINS];
    uint8_t size_class[TENURE_MAX_SMALL_SIZE / 8 + 1];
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

TENURE_INLINE struct bin *bin_for(size_t size, bool has_references, bool pinned)
{
    size_t size_class = tenure_major_allocator.size_class[size / 8];
    return &tenure_major_allocator.bins[bin_index(size_class, has_references, pinned)];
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

TENURE_INLINE uint64_t *mark_word(const void *object)
{
    return &block_of(object)->marks[(uintptr_t)object % TENURE_BLOCK_SIZE / 8 / 64];
}

TENURE_INLINE uint64_t mark_bit(const void *object)
{
    return UINT64_C(1) << (uintptr_t)object / 8 % 64;
}

TENURE_INLINE bool block_is_marked(const void *object)
{
    return *mark_word(object) & mark_bit(object);
}

/* Only one thread marks at a time, and new objects are born unmarked, so this needs no atomics. */
TENURE_INLINE void block_mark(const void *object)
{
    *mark_word(object) |= mark_bit(object);
}

TENURE_INLINE bool slot_is_free(const void *slot)
{
    uint64_t word = header_of(slot);
    return !word || block_of((void *)word) == block_of(slot);
}

TENURE_INLINE bool slot_is_object(const void *slot)
{
    return block_of(slot)->state == TENURE_BLOCK_SWEPT ? !slot_is_free(slot)
                                                       : block_is_marked(slot);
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

void tenure_major_init(void);

/* Makes a block with free slots the bin's current one. Returns its free bytes, or 0. */
size_t tenure_major_refill(struct bin *bin);
/* A slot in a to-space block, or NULL. */
char *tenure_major_take_to_space(struct bin *bin);
void *tenure_major_alloc(const struct tenure_descriptor *descriptor, size_t length, bool pinned);

/* The object that contains `address`, or NULL. */
char *tenure_major_find(uintptr_t address);
void tenure_major_each_object(object_visitor *visit, void *context);

/* Sweeps up to `count` blocks ahead of need. */
void tenure_major_sweep_some(size_t count);
bool tenure_major_is_swept(void);

/* Leaves every block swept and unmarked. */
void tenure_major_begin_marking(bool discard_marks);
/* Frees empty blocks and leaves the rest to be swept lazily. Returns the bytes in live slots. */
size_t tenure_major_end_marking(void);
/* Takes a step towards having this many bytes of empty blocks resident. */
void tenure_major_prefault(size_t spare);
void tenure_major_trim(size_t spare);

#endif
