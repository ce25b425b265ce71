// Dense numbers for the objects, in the order of their regions and addresses. Going between an
// address and a number takes no table with an entry for each object.
#ifndef INSPECTOR_ANALYSIS_GRAPH_NUMBERING_H
#define INSPECTOR_ANALYSIS_GRAPH_NUMBERING_H

#include "inspector/analysis/graph/digraph.h"
#include "inspector/analysis/walk/walk.h"
#include "support/parallel.h"

enum {
    BLOCKS_PER_GROUP = 256,
    CACHED_BLOCKS = 512,
    NODES_PER_SAMPLE = 256
};

// Which of 64 slots hold objects, and how many objects the region has before them.
struct slot_word {
    uint64_t occupied;
    uint32_t before;
};

struct region_nodes {
    node_t first; // until the numbering is finished, the region's count
    uint32_t slot_size;
    uint32_t reciprocal;     // 2^32 / slot_size, rounded up: a division would be the slowest step
    struct slot_word *words; // NULL if the objects fill the first slots
};

struct numbering {
    const struct heap *heap;
    node_t count;
    struct region_nodes *regions; // and one more, which ends the last
    uint32_t *sampled_regions;    // of every NODES_PER_SAMPLE-th node, and then the last region
    unsigned block_shift;
    struct map block_groups; // to BLOCKS_PER_GROUP region numbers; 0 where there is no block
    struct arena arenas[MAX_WORKERS];
};

void numbering_init(struct numbering *numbering, const struct heap *heap);
void numbering_deinit(struct numbering *numbering);

// Records the region that `walk` is in, which has `count` objects.
void numbering_add_region(struct numbering *numbering, struct walk *walk, uint64_t count);
bool numbering_finish(struct numbering *numbering, struct error *error);

address_t numbering_address(const struct numbering *numbering, node_t node);

// The object that starts at `address`, or NO_NODE.
node_t numbering_node(const struct numbering *numbering, address_t address);

// All that a look-up needs to know of one block.
struct known_block {
    address_t first_slot;
    uint32_t span; // of its slots, in bytes; if `words` is NULL, of those that hold objects
    uint32_t slot_size, reciprocal;
    node_t first;
    const struct slot_word *words;
};

// The blocks that one thread looked up last. Zero-initialise.
struct block_cache {
    struct known_block blocks[CACHED_BLOCKS];
};

// Does a look-up that missed, and leaves the address's block, if it has one, in `entry`.
node_t numbering_node_slowly(const struct numbering *numbering, struct known_block *entry,
                             address_t address);

// __builtin_popcountll is a call into a library on processors that may lack the instruction.
static inline unsigned count_bits(uint64_t bits)
{
    bits -= bits >> 1 & UINT64_C(0x5555555555555555);
    bits = (bits & UINT64_C(0x3333333333333333)) + (bits >> 2 & UINT64_C(0x3333333333333333));
    return ((bits + (bits >> 4)) & UINT64_C(0x0f0f0f0f0f0f0f0f)) * UINT64_C(0x0101010101010101) >>
           56;
}

static ALWAYS_INLINE node_t node_in_slot(node_t first, const struct slot_word *words, uint64_t slot)
{
    struct slot_word word = words[slot / 64];
    uint64_t bit = UINT64_C(1) << (slot % 64);
    return word.occupied & bit ? first + word.before + count_bits(word.occupied & (bit - 1))
                               : NO_NODE;
}

// `offset` is below the block's span.
static ALWAYS_INLINE node_t node_in_block(const struct known_block *block, uint32_t offset)
{
    uint32_t slot = (uint64_t)offset * block->reciprocal >> 32;
    if (__builtin_expect(slot * block->slot_size != offset, 0))
        return NO_NODE;
    return block->words ? node_in_slot(block->first, block->words, slot) : block->first + slot;
}

// numbering_node, for a loop over many addresses.
static ALWAYS_INLINE node_t numbering_node_cached(const struct numbering *numbering,
                                                  struct block_cache *cache, address_t address)
{
    struct known_block *block = &cache->blocks[(address >> numbering->block_shift) % CACHED_BLOCKS];
    uint64_t offset = address - block->first_slot;
    return __builtin_expect(offset < block->span, 1)
               ? node_in_block(block, offset)
               : numbering_node_slowly(numbering, block, address);
}

#endif
