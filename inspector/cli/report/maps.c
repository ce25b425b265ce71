// The nursery and the major heap, each cut into a bounded number of cells.
#include "inspector/analysis/spaces/nursery_map.h"
#include "inspector/cli/report/sections.h"

enum {
    NURSERY_CELLS = 1024,
    MAX_BLOCK_CELLS = 3072,
    MAX_LARGE_CELLS = 1024,
};

json_t *report_nursery(struct heap_bytes *heap_bytes, const struct pins *pins)
{
    const struct nursery *nursery = &heap_bytes->heap->nursery;
    struct fragmentation fragmentation = pins_fragmentation(heap_bytes->heap, pins);
    struct nursery_map map = nursery_map_draw(heap_bytes, pins, NURSERY_CELLS);
    json_t *cells = json_array();
    for (const struct nursery_cell *cell = map.cells; cell < map.cells + NURSERY_CELLS; cell++)
        json_array_append_new(cells, json_pack("[II]", wide(cell->used), wide(cell->pins)));
    nursery_map_free(&map);
    return json_pack("{so sI sI so sI sI sI sI sb}", "start", data_address(nursery->range.start),
                     "size", wide(range_size(nursery->range)), "cell_size", wide(map.cell_size),
                     "cells", cells, "pinned_count", wide(fragmentation.pinned.count), "pinned",
                     wide(fragmentation.pinned.bytes), "unusable",
                     wide(fragmentation.unusable.bytes), "largest_gap",
                     wide(fragmentation.largest_gap), "degraded", nursery->is_degraded);
}

// Neighbouring blocks, or neighbouring large objects.
struct cell {
    address_t address;
    uint64_t count, used, room, cards, pins;
    uint32_t slot_size; // 0 unless all its blocks agree
    bool is_large;
};

struct grid {
    const struct heap *heap;
    size_t blocks_per_cell, large_per_cell;
    struct cell cells[MAX_BLOCK_CELLS + MAX_LARGE_CELLS];
};

static struct cell *cell_of(struct grid *grid, enum space space, size_t index)
{
    return &grid->cells[space == SPACE_LARGE ? MAX_BLOCK_CELLS + index / grid->large_per_cell
                                             : index / grid->blocks_per_cell];
}

// NULL outside the major heap and the large objects.
static struct cell *cell_at(struct grid *grid, address_t address)
{
    enum space space;
    size_t index;
    return heap_locate(grid->heap, address, &space, &index) && space != SPACE_NURSERY
               ? cell_of(grid, space, index)
               : NULL;
}

static void add_to_cell(struct cell *cell, struct cell more)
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

static void fill_grid(struct grid *grid, const struct census *census, const struct pins *pins)
{
    const struct heap *heap = grid->heap;
    for (size_t i = 0; i < heap->blocks.count; i++) {
        const struct block_census *block = &census->blocks[i];
        uint64_t slot_size = block->header.slot_size;
        add_to_cell(cell_of(grid, SPACE_MAJOR, i),
                    (struct cell){.address = heap->blocks.items[i],
                                  .used = block->used * slot_size,
                                  .room = block->header.slots * slot_size,
                                  .slot_size = slot_size});
    }
    VECTOR_EACH(large, &heap->large)
        add_to_cell(cell_of(grid, SPACE_LARGE, large - heap->large.items),
                    (struct cell){large->address, .used = large->size, .room = large->size,
                                  .is_large = true});
    struct cell *cell;
    // A large object may start part of the way through its first card.
    uint64_t last_byte = (UINT64_C(1) << heap->card_format.shift) - 1;
    VECTOR_EACH(card, &heap->cards)
        if ((cell = cell_at(grid, card->address + last_byte)) ||
            (cell = cell_at(grid, card->address)))
            cell->cards++;
    VECTOR_EACH(pin, &pins->pins)
        if ((cell = cell_at(grid, pin->object.address)))
            cell->pins++;
}

json_t *report_blocks(struct inspection *inspection, const struct pins *pins, struct error *error)
{
    const struct heap *heap = inspection->heap;
    const struct census *census = inspection_census(inspection, error);
    if (!census)
        return NULL;
    struct grid *grid = memory_new(1, sizeof *grid);
    grid->heap = heap;
    grid->blocks_per_cell = 1 + heap->blocks.count / MAX_BLOCK_CELLS;
    grid->large_per_cell = 1 + heap->large.count / MAX_LARGE_CELLS;
    fill_grid(grid, census, pins);
    json_t *cells = json_array();
    for (struct cell *cell = grid->cells; cell < grid->cells + COUNT_OF(grid->cells); cell++)
        if (cell->count)
            json_array_append_new(
                cells, json_pack("[oiIIIIII]", data_address(cell->address), cell->is_large,
                                 wide(cell->count), wide(cell->slot_size), wide(cell->used),
                                 wide(cell->room), wide(cell->cards), wide(cell->pins)));
    free(grid);
    return json_pack("{sI so}", "block_size", wide(heap->block_format.size), "cells", cells);
}
