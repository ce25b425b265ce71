#include "inspector/analysis/spaces/block_map.h"

static struct block_cell *cell_of(struct block_map *map, enum space space, size_t index)
{
    return &map->cells[space == SPACE_LARGE ? MAX_BLOCK_CELLS + index / map->large_per_cell
                                            : index / map->blocks_per_cell];
}

// NULL outside the major heap and the large objects.
static struct block_cell *cell_at(struct block_map *map, address_t address)
{
    enum space space;
    size_t index;
    return heap_locate(map->heap, address, &space, &index) && space != SPACE_NURSERY
               ? cell_of(map, space, index)
               : NULL;
}

static void add_to_cell(struct block_cell *cell, struct block_cell more)
{
    if (!cell->count++) {
        cell->address = more.address;
        cell->slot_size = more.slot_size;
        cell->is_large = more.is_large;
    }
    if (cell->slot_size != more.slot_size)
        cell->slot_size = 0;
    cell->used += more.used;
    cell->room += more.room;
}

static void fill_map(struct block_map *map, const struct census *census, const struct pins *pins)
{
    const struct heap *heap = map->heap;
    for (size_t i = 0; i < heap->blocks.count; i++) {
        const struct block_census *block = &census->blocks[i];
        uint64_t slot_size = block->header.slot_size;
        add_to_cell(cell_of(map, SPACE_MAJOR, i),
                    (struct block_cell){.address = heap->blocks.items[i],
                                        .used = block->used * slot_size,
                                        .room = block->header.slots * slot_size,
                                        .slot_size = slot_size});
    }
    VECTOR_EACH(large, &heap->large)
        if (census->large[large - heap->large.items].type)
            add_to_cell(cell_of(map, SPACE_LARGE, large - heap->large.items),
                        (struct block_cell){large->address, .used = large->size,
                                            .room = large->size, .is_large = true});
    struct block_cell *cell;
    // A large object may start part of the way through its first card.
    uint64_t last_byte = (UINT64_C(1) << heap->card_format.shift) - 1;
    VECTOR_EACH(card, &heap->cards)
        if ((cell = cell_at(map, card->address + last_byte)) ||
            (cell = cell_at(map, card->address)))
            cell->cards++;
    VECTOR_EACH(pin, &pins->pins)
        if ((cell = cell_at(map, pin->object.address)) && !cell->pins++)
            cell->first_pin = pin;
}

struct block_map *block_map_draw(const struct heap *heap, const struct census *census,
                                 const struct pins *pins)
{
    struct block_map *map = memory_new(1, sizeof *map);
    map->heap = heap;
    map->blocks_per_cell = 1 + heap->blocks.count / MAX_BLOCK_CELLS;
    map->large_per_cell = 1 + heap->large.count / MAX_LARGE_CELLS;
    fill_map(map, census, pins);
    return map;
}
