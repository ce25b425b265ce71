#include "inspector/analysis/graph/numbering.h"

#include "inspector/analysis/errors.h"
#include "support/sort.h"

void numbering_init(struct numbering *numbering, const struct heap *heap)
{
    *numbering = (struct numbering){
        .heap = heap,
        .regions = memory_new(heap_region_count(heap) + 1, sizeof *numbering->regions),
        .block_shift = __builtin_ctz(heap->block_format.size),
    };
    for (size_t i = 0; i < heap->blocks.count; i++) {
        uint64_t block = heap->blocks.items[i] >> numbering->block_shift;
        uint32_t *group = map_get_pointer(&numbering->block_groups, block / BLOCKS_PER_GROUP);
        if (!group) {
            group = arena_new(&numbering->arenas[0], BLOCKS_PER_GROUP, sizeof *group);
            map_put_pointer(&numbering->block_groups, block / BLOCKS_PER_GROUP, group);
        }
        group[block % BLOCKS_PER_GROUP] = heap_region_of(heap, SPACE_MAJOR, i);
    }
}

void numbering_deinit(struct numbering *numbering)
{
    for (unsigned worker = 0; worker < MAX_WORKERS; worker++)
        arena_free(&numbering->arenas[worker]);
    map_free(&numbering->block_groups);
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
    region->reciprocal = UINT32_MAX / region->slot_size + 1;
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
        return true;
    }
    return error_raise(error, ERROR_GRAPH_TOO_BIG,
                       "the heap has %" PRIu64 " objects, and the object graph holds %d", total,
                       MAX_OBJECTS);
}

static node_t node_outside_blocks(const struct numbering *numbering, address_t address)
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

node_t numbering_node_slowly(const struct numbering *numbering, struct known_block *entry,
                             address_t address)
{
    uint64_t block = address >> numbering->block_shift;
    const uint32_t *group = map_get_pointer(&numbering->block_groups, block / BLOCKS_PER_GROUP);
    if (!group || !group[block % BLOCKS_PER_GROUP])
        return node_outside_blocks(numbering, address);
    const struct region_nodes *region = &numbering->regions[group[block % BLOCKS_PER_GROUP]];
    const struct block_format *format = &numbering->heap->block_format;
    *entry = (struct known_block){
        .first_slot = (block << numbering->block_shift) + format->first_slot,
        .span = region->words ? format->size - format->first_slot
                              : (region[1].first - region->first) * region->slot_size,
        .slot_size = region->slot_size,
        .reciprocal = region->reciprocal,
        .first = region->first,
        .words = region->words,
    };
    uint64_t offset = address - entry->first_slot;
    return offset < entry->span ? node_in_block(entry, offset) : NO_NODE;
}

node_t numbering_node(const struct numbering *numbering, address_t address)
{
    return numbering_node_slowly(numbering, &(struct known_block){0}, address);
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

address_t numbering_address(const struct numbering *numbering, node_t node)
{
    const uint32_t *bounds = &numbering->sampled_regions[node / NODES_PER_SAMPLE];
    size_t index =
        bounds[0] + last_at_most(&numbering->regions[bounds[0]].first, bounds[1] - bounds[0] + 1,
                                 sizeof *numbering->regions, node);
    const struct region_nodes *region = &numbering->regions[index];
    struct range slots = slots_of(numbering->heap, index);
    uint64_t slot = node - region->first;
    if (region->words)
        slot = select_slot(region, word_count(slots, region->slot_size), slot);
    return slots.start + slot * region->slot_size;
}
