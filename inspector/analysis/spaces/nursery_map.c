#include "inspector/analysis/spaces/nursery_map.h"

static int compare_sizes(const void *a, const void *b)
{
    int order =
        compare_u64(range_size(*(const struct range *)b), range_size(*(const struct range *)a));
    return order ? order : compare_leading_address(a, b);
}

static void mark_pins(struct nursery_map *map, const struct heap *heap, const struct pins *pins)
{
    object_list young = {0};
    VECTOR_EACH(pin, &pins->pins) {
        if (pin->object.space != SPACE_NURSERY)
            continue;
        struct nursery_cell *cell =
            &map->cells[(pin->object.address - heap->nursery.range.start) / map->cell_size];
        if (!cell->pins++)
            cell->first_pin = pin;
        vector_push(&young, pin->object);
    }
    map->pinned_classes = objects_by_class(heap, &young);
    map->fragmentation = pins_fragmentation(heap, pins);
    vector_free(&young);
}

struct nursery_map nursery_map_draw(struct heap_bytes *heap_bytes, const struct pins *pins,
                                    size_t cell_count)
{
    const struct nursery *nursery = &heap_bytes->heap->nursery;
    struct nursery_map map = {
        .cells = memory_new(cell_count, sizeof *map.cells),
        .cell_size = max_u64(1, (range_size(nursery->range) + cell_count - 1) / cell_count),
    };
    VECTOR_EACH(fragment, &nursery->fragments) {
        map.free_bytes += range_size(*fragment);
        vector_push(&map.fragments, *fragment);
    }
    vector_sort(&map.fragments, compare_sizes);
    mark_pins(&map, heap_bytes->heap, pins);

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

void nursery_map_free(struct nursery_map *map)
{
    free(map->cells);
    vector_free(&map->fragments);
    vector_free(&map->pinned_classes);
}
