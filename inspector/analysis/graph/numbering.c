#include "inspector/analysis/graph/numbering.h"

#include "inspector/analysis/errors.h"
#include "support/sort.h"

enum {
    BLOCKS_PER_GROUP = 64,
    RECENT_BLOCKS = 64,
    FREE_BLOCKS = 4,
    LEAST_NEIGHBOURS = 8,  // for each further block
    ENTRIES_PER_GROUP = 4, // in the table, so that nearly every look-up ends at its first entry
};

// All that a look-up needs to know of one block; zeros where there is none.
struct block_nodes {
    address_t first_slot;
    node_t first;
    uint32_t span;       // of its slots, in bytes; if `words` is NULL, of those that hold objects
    uint64_t reciprocal; // 2^32 / slot_size, rounded up: a division would be the slowest step
    const struct slot_word *words;
};

void numbering_init(struct numbering *numbering, const struct heap *heap)
{
    *numbering = (struct numbering){
        .heap = heap,
        .regions = memory_new(heap_region_count(heap) + 1, sizeof *numbering->regions),
    };
}

void numbering_deinit(struct numbering *numbering)
{
    for (unsigned worker = 0; worker < MAX_WORKERS; worker++)
        arena_free(&numbering->arenas[worker]);
    free(numbering->table.groups);
    free(numbering->regions);
    free(numbering->sampled_regions);
}

// Where a region's slots lie.
static struct range slots_of(const struct heap *heap, size_t region)
{
    if (region == 0)
        return heap->nursery.range;
    if (region <= heap->blocks.count) {
        address_t block = heap->blocks.items[region - 1];
        return (struct range){block + heap->block_format.first_slot,
                              block + heap->block_format.size};
    }
    address_t large = heap->large.items[region - 1 - heap->blocks.count].address;
    return (struct range){large, large + OBJECT_ALIGNMENT};
}

static size_t word_count(struct range slots, uint32_t slot_size)
{
    return range_size(slots) / slot_size / 64 + 1;
}

static void occupy(struct slot_word *words, uint64_t slot)
{
    words[slot / 64].occupied |= UINT64_C(1) << (slot % 64);
}

// Decodes nothing. False if that gives too many objects, because some slots hold damaged ones.
static bool occupy_by_first_words(struct slot_word *words, const struct walk *walk, uint64_t count)
{
    const struct block *block = &walk->block;
    uint32_t offset = walk->heap->block_format.first_slot;
    for (uint32_t slot = 0; slot < block->header.slots; slot++, offset += block->header.slot_size) {
        if (block_slot_has_object(block, offset)) {
            occupy(words, slot);
            count--;
        }
    }
    return count == 0;
}

void numbering_add_region(struct numbering *numbering, struct walk *walk, uint64_t count)
{
    size_t index = heap_region_of(walk->heap, walk->space, walk->index);
    struct region_nodes *region = &numbering->regions[index];
    bool is_block = walk->space == SPACE_MAJOR;
    region->first = min_u64(count, UINT32_MAX);
    region->slot_size = is_block && count ? walk->block.header.slot_size : OBJECT_ALIGNMENT;
    if (!count || walk->space == SPACE_LARGE || (is_block && count == walk->block.header.slots))
        return;

    struct range slots = slots_of(walk->heap, index);
    size_t words = word_count(slots, region->slot_size);
    region->words = arena_new(&numbering->arenas[walk->worker], words, sizeof *region->words);
    if (!is_block || !occupy_by_first_words(region->words, walk, count)) {
        memset(region->words, 0, words * sizeof *region->words);
        walk_enter(walk, walk->space, walk->index);
        for (struct object object; walk_next(walk, &object);)
            occupy(region->words, (object.address - slots.start) / region->slot_size);
    }
    for (size_t i = 1; i < words; i++)
        region->words[i].before =
            region->words[i - 1].before + count_bits(region->words[i - 1].occupied);
}

static void sample_regions(struct numbering *numbering)
{
    size_t count = align_up(numbering->count, NODES_PER_SAMPLE) / NODES_PER_SAMPLE;
    numbering->sampled_regions = memory_new(count + 1, sizeof *numbering->sampled_regions);
    for (size_t sample = 0, region = 0; sample < count; sample++) {
        while (numbering->regions[region + 1].first <= sample * NODES_PER_SAMPLE)
            region++;
        numbering->sampled_regions[sample] = region;
    }
    numbering->sampled_regions[count] = heap_region_count(numbering->heap) - 1;
}

// Blocks are numbered by their addresses. Never 0.
static ALWAYS_INLINE uint64_t group_key(uint64_t block)
{
    return block | (BLOCKS_PER_GROUP - 1);
}

// The entry of the block's group, or the free one where that belongs.
static ALWAYS_INLINE struct block_group *group_of(const struct block_table *table, uint64_t block)
{
    uint64_t key = group_key(block), index = key * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    struct block_group *group = &table->groups[index & table->mask];
    while (__builtin_expect(group->key != key, 0) && group->key)
        group = &table->groups[++index & table->mask];
    return group;
}

static void list_blocks(struct numbering *numbering)
{
    const struct heap *heap = numbering->heap;
    const struct block_format *format = &heap->block_format;
    struct block_table *table = &numbering->table;
    unsigned shift = table->block_shift = __builtin_ctz(format->size);
    const address_t *blocks = heap->blocks.items;
    size_t groups = 1;
    for (size_t i = 1; i < heap->blocks.count; i++)
        groups += blocks[i] >> shift > group_key(blocks[i - 1] >> shift);
    table->mask = UINT64_MAX >> __builtin_clzll(groups * ENTRIES_PER_GROUP);
    table->groups = memory_new(table->mask + 1, sizeof *table->groups);
    for (size_t i = 0; i < heap->blocks.count; i++) {
        const struct region_nodes *region =
            &numbering->regions[heap_region_of(heap, SPACE_MAJOR, i)];
        uint32_t count = region[1].first - region->first;
        if (!count)
            continue;
        struct block_group *group = group_of(table, blocks[i] >> shift);
        if (!group->key)
            *group = (struct block_group){
                group_key(blocks[i] >> shift),
                arena_new(&numbering->arenas[0], BLOCKS_PER_GROUP, sizeof *group->blocks)};
        group->blocks[(blocks[i] >> shift) % BLOCKS_PER_GROUP] = (struct block_nodes){
            .first_slot = blocks[i] + format->first_slot,
            .first = region->first,
            .span = region->words ? format->size - format->first_slot : count * region->slot_size,
            .reciprocal = UINT32_MAX / region->slot_size + 1,
            .words = region->words,
        };
    }
}

bool numbering_finish(struct numbering *numbering, struct error *error)
{
    uint64_t total = 0;
    for (size_t i = 0; i <= heap_region_count(numbering->heap); i++) {
        uint32_t count = numbering->regions[i].first;
        numbering->regions[i].first = total;
        total += count;
    }
    numbering->count = total;
    if (total <= MAX_OBJECTS) {
        sample_regions(numbering);
        list_blocks(numbering);
        return true;
    }
    return error_raise(error, ERROR_GRAPH_TOO_BIG,
                       "the heap has %" PRIu64 " objects, and the object graph holds %d", total,
                       MAX_OBJECTS);
}

static ALWAYS_INLINE node_t node_in_slot(node_t first, const struct slot_word *words, uint64_t slot)
{
    struct slot_word word = words[slot / 64];
    uint64_t bit = UINT64_C(1) << (slot % 64);
    return word.occupied & bit ? first + word.before + count_bits(word.occupied & (bit - 1))
                               : NO_NODE;
}

__attribute__((noinline)) static node_t node_outside_blocks(const struct numbering *numbering,
                                                            address_t address)
{
    const struct heap *heap = numbering->heap;
    const struct region_nodes *region = numbering->regions;
    if (range_contains(heap->nursery.range, address))
        return address % OBJECT_ALIGNMENT || !region->words
                   ? NO_NODE
                   : node_in_slot(region->first, region->words,
                                  (address - heap->nursery.range.start) / OBJECT_ALIGNMENT);
    size_t before = vector_count_starting_by(&heap->large, address);
    if (!before || heap->large.items[before - 1].address != address)
        return NO_NODE;
    region += heap_region_of(heap, SPACE_LARGE, before - 1);
    return region->first < region[1].first ? region->first : NO_NODE;
}

static const struct block_nodes NO_BLOCK;

static ALWAYS_INLINE const struct block_nodes *block_at(const struct block_table *table,
                                                        address_t address)
{
    uint64_t number = address >> table->block_shift;
    const struct block_group *group = group_of(table, number);
    return group->key ? &group->blocks[number % BLOCKS_PER_GROUP] : &NO_BLOCK;
}

static ALWAYS_INLINE bool block_spans(const struct block_nodes *block, address_t address)
{
    return address - block->first_slot < block->span;
}

static ALWAYS_INLINE node_t node_in_block(const struct block_nodes *block, address_t address)
{
    // The fraction is smaller than the reciprocal just when the division leaves nothing over.
    uint64_t quotient = (address - block->first_slot) * block->reciprocal, slot = quotient >> 32;
    if (__builtin_expect((uint32_t)quotient >= block->reciprocal, 0))
        return NO_NODE;
    return block->words ? node_in_slot(block->first, block->words, slot) : block->first + slot;
}

node_t numbering_node(const struct numbering *numbering, address_t address)
{
    const struct block_nodes *block = block_at(&numbering->table, address);
    return block_spans(block, address) ? node_in_block(block, address)
                                       : node_outside_blocks(numbering, address);
}

bool numbering_nodes(const struct numbering *numbering, const address_t *addresses, size_t count,
                     node_t *nodes)
{
    _Static_assert(MAX_OBJECTS <= INT32_MAX, "only NO_NODE has the highest bit");
    const struct block_table table = numbering->table;
    const struct block_nodes *recent[RECENT_BLOCKS];
    for (size_t i = 0; i < RECENT_BLOCKS; i++)
        recent[i] = &NO_BLOCK;
    node_t all = 0;
    for (size_t i = 0; i < count; i++) {
        address_t address = addresses[i];
        const struct block_nodes **block = &recent[(address >> table.block_shift) % RECENT_BLOCKS];
        all |= nodes[i] = __builtin_expect(block_spans(*block, address), 1) ||
                                  block_spans(*block = block_at(&table, address), address)
                              ? node_in_block(*block, address)
                              : node_outside_blocks(numbering, address);
    }
    return all <= INT32_MAX;
}

// Moves the column past the addresses that lead to the block's objects.
static ALWAYS_INLINE void number_in_block(struct block_nodes block, struct field_column *column,
                                          size_t ahead_step)
{
#pragma GCC unroll 2
    for (; column->count; column->count--) {
        address_t address = load_u64(column->addresses);
        node_t node;
        if (!block_spans(&block, address) || (node = node_in_block(&block, address)) == NO_NODE)
            return;
        *column->nodes = node;
        column->nodes += column->step;
        column->addresses += column->stride;
        __builtin_prefetch((const void *)(column->ahead += ahead_step));
    }
}

bool numbering_column(const struct numbering *numbering, struct field_column column)
{
    size_t all = column.count, ahead_step = column.stride / column.step;
    for (size_t blocks = 0; column.count; blocks++) {
        if (blocks > FREE_BLOCKS + (all - column.count) / LEAST_NEIGHBOURS)
            return false;
        const struct block_nodes *block = block_at(&numbering->table, load_u64(column.addresses));
        // Twice, so that the usual block has a loop without the test.
        if (block->words)
            number_in_block(*block, &column, ahead_step);
        else
            number_in_block((struct block_nodes){block->first_slot, block->first, block->span,
                                                 block->reciprocal, NULL},
                            &column, ahead_step);
    }
    return true;
}

// The slot of the region's object that has `rank` others before it.
static uint64_t select_slot(const struct region_nodes *region, size_t words, uint32_t rank)
{
    size_t word = last_at_most(&region->words->before, words, sizeof *region->words, rank);
    uint64_t occupied = region->words[word].occupied;
    for (uint32_t skipped = region->words[word].before; skipped < rank; skipped++)
        occupied &= occupied - 1;
    return 64 * word + __builtin_ctzll(occupied);
}

size_t numbering_region(const struct numbering *numbering, node_t node)
{
    const uint32_t *bounds = &numbering->sampled_regions[node / NODES_PER_SAMPLE];
    return bounds[0] + last_at_most(&numbering->regions[bounds[0]].first, bounds[1] - bounds[0] + 1,
                                    sizeof *numbering->regions, node);
}

address_t numbering_address_in(const struct numbering *numbering, size_t index, node_t node)
{
    const struct region_nodes *region = &numbering->regions[index];
    struct range slots = slots_of(numbering->heap, index);
    uint64_t slot = node - region->first;
    if (region->words)
        slot = select_slot(region, word_count(slots, region->slot_size), slot);
    return slots.start + slot * region->slot_size;
}
