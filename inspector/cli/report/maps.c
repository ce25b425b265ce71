// The maps of the nursery and of the major heap.
#include "inspector/analysis/spaces/block_map.h"
#include "inspector/analysis/spaces/nursery_map.h"
#include "inspector/cli/render/explain.h"
#include "inspector/cli/report/sections.h"

enum {
    NURSERY_CELLS = 1024,
    PIN_NAMES_ROOM = 100000,
};

// The number of "Class, pinned by owner"; -1 if there is no pin, or no room.
static json_int_t name_pin(struct name_table *names, const struct pin *pin)
{
    if (!pin)
        return -1;
    text_buffer text = {0};
    text_format(&text, "%s, pinned by ", pin->object.type->name);
    append_pin_reason(&text, pin->reasons);
    json_int_t number = name_table_add(names, text.items);
    vector_free(&text);
    return number;
}

json_t *report_nursery(struct heap_bytes *heap_bytes, const struct pins *pins)
{
    const struct nursery *nursery = &heap_bytes->heap->nursery;
    struct nursery_map map = nursery_map_draw(heap_bytes, pins, NURSERY_CELLS);
    struct name_table names = name_table_begin(PIN_NAMES_ROOM);
    json_t *cells = json_array();
    for (const struct nursery_cell *cell = map.cells; cell < map.cells + NURSERY_CELLS; cell++)
        json_array_append_new(cells, json_pack("[III]", wide(cell->used), wide(cell->pins),
                                               name_pin(&names, cell->first_pin)));
    struct fragmentation fragmentation = map.fragmentation;
    json_t *data = json_pack(
        "{so sI sI so so sI sI sI sI sb}", "start", data_address(nursery->range.start), "size",
        wide(range_size(nursery->range)), "cell_size", wide(map.cell_size), "cells", cells, "names",
        name_table_end(&names), "pinned_count", wide(fragmentation.pinned.count), "pinned",
        wide(fragmentation.pinned.bytes), "unusable", wide(fragmentation.unusable.bytes),
        "largest_gap", wide(fragmentation.largest_gap), "degraded", nursery->is_degraded);
    nursery_map_free(&map);
    return data;
}

json_t *report_blocks(const struct heap *heap, const struct census *census, const struct pins *pins)
{
    struct block_map *map = block_map_draw(heap, census, pins);
    struct name_table names = name_table_begin(PIN_NAMES_ROOM);
    json_t *cells = json_array();
    for (struct block_cell *cell = map->cells; cell < map->cells + COUNT_OF(map->cells); cell++)
        if (cell->count)
            json_array_append_new(
                cells, json_pack("[oiIIIIIII]", data_address(cell->address), cell->is_large,
                                 wide(cell->count), wide(cell->slot_size), wide(cell->used),
                                 wide(cell->room), wide(cell->cards), wide(cell->pins),
                                 name_pin(&names, cell->first_pin)));
    free(map);
    return json_pack("{sI so so}", "block_size", wide(heap->block_format.size), "cells", cells,
                     "names", name_table_end(&names));
}
