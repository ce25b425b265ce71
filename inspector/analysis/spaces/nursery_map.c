#include "inspector/analysis/spaces/nursery_map.h"

struct nursery_map nursery_map_draw(struct heap_bytes *heap_bytes, const struct pins *pins,
                                    size_t cell_count)
{
    const struct nursery *nursery = &heap_bytes->heap->nursery;
    struct nursery_map map = {
        .cells = memory_new(cell_count, sizeof *map.cells),
        .cell_size = max_u64(1, (range_size(nursery->range) + cell_count - 1) / cell_count),
    };
    VECTOR_EACH(fragment, &nursery->fragments)
        map.free_bytes += range_size(*fragment);
    VECTOR_EACH(pin, &pins->pins)
        if (pin->object.space == SPACE_NURSERY)
            map.cells[(pin->object.address - nursery->range.start) / map.cell_size].pins++;

    struct walk *walk = walk_create(heap_bytes);
    walk_enter(walk, SPACE_NURSERY, 0);
    for (struct object object; walk_next(walk, &object);) {
        tally_add(&map.objects, (struct tally){1, object.size});
        uint64_t at = object.address - nursery->range.start, end = at + object.size;
        for (uint64_t next; at < end; at = next) {
            next = min_u64(end, (at / map.cell_size + 1) * map.cell_size);
            map.cells[at / map.cell_size].used += next - at;
        }
    }
    walk_destroy(walk);
    return map;
}
