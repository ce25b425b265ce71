// Dense numbers for the objects, in the order of their regions and addresses. Going between an
// address and a number takes no table with an entry for each object.
#ifndef INSPECTOR_ANALYSIS_GRAPH_NUMBERING_H
#define INSPECTOR_ANALYSIS_GRAPH_NUMBERING_H

#include "inspector/analysis/graph/digraph.h"
#include "inspector/analysis/walk/walk.h"
#include "support/parallel.h"

enum {
    BLOCKS_PER_GROUP = 256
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
    unsigned block_shift;
    struct map block_groups; // to BLOCKS_PER_GROUP region numbers; 0 where there is no block
    struct arena arenas[MAX_WORKERS];
};

void numbering_init(struct numbering *numbering, const struct heap *heap);
void numbering_deinit(struct numbering *numbering);

// Records a region that `walk` has just gone through, finding `count` objects.
void numbering_add_region(struct numbering *numbering, struct walk *walk, uint64_t count);
bool numbering_finish(struct numbering *numbering, struct error *error);

address_t numbering_address(const struct numbering *numbering, node_t node);

// The groups of blocks that were looked up last. One for each thread; zero-initialise.
struct numbering_hint {
    struct {
        uint64_t group;
        const uint32_t *regions;
    } recent[64];
};

node_t numbering_node_outside_blocks(const struct numbering *numbering, address_t address);

static ALWAYS_INLINE node_t region_node(const struct region_nodes *region, uint64_t slot)
{
    if (!region->words)
        return slot < region[1].first - region->first ? region->first + slot : NO_NODE;
    struct slot_word word = region->words[slot / 64];
    uint64_t bit = UINT64_C(1) << (slot % 64);
    return word.occupied & bit
               ? region->first + word.before + __builtin_popcountll(word.occupied & (bit - 1))
               : NO_NODE;
}

// The object that starts at `address`, or NO_NODE. `hint` may be NULL.
static ALWAYS_INLINE node_t numbering_node(const struct numbering *numbering,
                                           struct numbering_hint *hint, address_t address)
{
    uint64_t block = address >> numbering->block_shift;
    uint64_t group = block / BLOCKS_PER_GROUP;
    size_t line = group % COUNT_OF(hint->recent);
    const uint32_t *regions =
        hint && hint->recent[line].group == group ? hint->recent[line].regions : NULL;
    if (__builtin_expect(!regions, 0)) {
        regions = map_get_pointer(&numbering->block_groups, group);
        if (hint) {
            hint->recent[line].group = group;
            hint->recent[line].regions = regions;
        }
    }
    uint32_t index = regions ? regions[block % BLOCKS_PER_GROUP] : 0;
    if (!index)
        return numbering_node_outside_blocks(numbering, address);
    const struct block_format *format = &numbering->heap->block_format;
    const struct region_nodes *region = &numbering->regions[index];
    uint32_t offset = (address & (format->size - 1)) - format->first_slot;
    uint32_t slot = (uint64_t)offset * region->reciprocal >> 32;
    return offset < format->size && slot * region->slot_size == offset ? region_node(region, slot)
                                                                       : NO_NODE;
}

#endif
