// Dense numbers for the objects, in the order of their regions and addresses. Going between an
// address and a number takes no table with an entry for each object.
#ifndef INSPECTOR_ANALYSIS_GRAPH_NUMBERING_H
#define INSPECTOR_ANALYSIS_GRAPH_NUMBERING_H

#include "inspector/analysis/graph/digraph.h"
#include "inspector/analysis/walk/walk.h"
#include "support/parallel.h"

enum {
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
    struct slot_word *words; // NULL if the objects fill the first slots
};

// A hash table of its own, since every reference is looked up and a call would double the cost.
struct block_table {
    struct block_group {
        uint64_t key; // 0 if the entry is free
        struct block_nodes *blocks;
    } * groups;
    uint64_t mask; // one less than the number of entries
    unsigned block_shift;
};

struct numbering {
    const struct heap *heap;
    node_t count;
    struct region_nodes *regions; // and one more, which ends the last
    uint32_t *sampled_regions;    // of every NODES_PER_SAMPLE-th node, and then the last region
    struct block_table table;
    struct arena arenas[MAX_WORKERS];
};

void numbering_init(struct numbering *numbering, const struct heap *heap);
void numbering_deinit(struct numbering *numbering);

// Records the region that `walk` is in, which has `count` objects.
void numbering_add_region(struct numbering *numbering, struct walk *walk, uint64_t count);
bool numbering_finish(struct numbering *numbering, struct error *error);

size_t numbering_region(const struct numbering *numbering, node_t node);
address_t numbering_address_in(const struct numbering *numbering, size_t index, node_t node);

static inline address_t numbering_address(const struct numbering *numbering, node_t node)
{
    return numbering_address_in(numbering, numbering_region(numbering, node), node);
}

// The object that starts at `address`, or NO_NODE.
node_t numbering_node(const struct numbering *numbering, address_t address);
// The same for many addresses. Returns whether all were found.
bool numbering_nodes(const struct numbering *numbering, const address_t *addresses, size_t count,
                     node_t *nodes);

// One field of some objects or elements.
struct field_column {
    const uint8_t *addresses;
    size_t count, stride;
    node_t *nodes;
    size_t step;     // from one of `nodes` to the next
    uintptr_t ahead; // is prefetched meanwhile, `stride / step` bytes for each address
};

// As numbering_nodes and much quicker, but it also gives up unless the addresses lead to one block
// after another.
bool numbering_column(const struct numbering *numbering, struct field_column column);

// __builtin_popcountll is a call into a library on processors that may lack the instruction.
static inline unsigned count_bits(uint64_t bits)
{
    bits -= bits >> 1 & UINT64_C(0x5555555555555555);
    bits = (bits & UINT64_C(0x3333333333333333)) + (bits >> 2 & UINT64_C(0x3333333333333333));
    return ((bits + (bits >> 4)) & UINT64_C(0x0f0f0f0f0f0f0f0f)) * UINT64_C(0x0101010101010101) >>
           56;
}

#endif
