// As many of the largest tiles as the page has room for.
#include "inspector/analysis/graph/slots.h"
#include "inspector/cli/render/describe.h"
#include "inspector/cli/report/sections.h"
#include "inspector/cli/report/tiles.h"

struct treemap {
    const struct inspection *inspection;
    json_t *tiles, *names;
    json_t *number_by_name;
    size_t room;
};

// The index of `name` in the list of names, or -1 if there is no room for it.
static json_int_t name_number(struct treemap *treemap, const char *name)
{
    const json_t *known = json_object_get(treemap->number_by_name, name);
    if (known)
        return json_integer_value(known);
    json_int_t number = json_array_size(treemap->names);
    if (!data_add_within(treemap->names, data_text(name), &treemap->room))
        return -1;
    json_object_set_new(treemap->number_by_name, name, json_integer(number));
    return number;
}

// The last step of the shortest path to a node.
static void append_referrer(text_buffer *text, const struct inspection *inspection, node_t node)
{
    const struct graph *graph = inspection->graph;
    edge_t edge = shortest_paths_edge(inspection->shortest_paths, node);
    if (edge == NO_EDGE) {
        append_root(text, graph_root(graph, node, NULL));
        return;
    }
    node_t source = digraph_source(&graph->digraph, edge);
    text_buffer slot = {0};
    edge_name(graph, source, edge, &slot);
    text_format(text, "%s of %s", slot.items, graph_type(graph, source)->name);
    vector_free(&slot);
}

static bool add_tile(struct treemap *treemap, const struct tile *tile, json_int_t parent)
{
    const struct inspection *inspection = treemap->inspection;
    text_buffer referrer = {0};
    const char *class_name = "Live heap";
    address_t address = 0;
    if (tile->depth) {
        node_t node = inspection->retention->nodes[tile->largest];
        class_name = inspection->heap->classes.names[tile->class_index];
        address = numbering_address(&inspection->graph->numbering, node);
        append_referrer(&referrer, inspection, node);
    }
    json_int_t name = name_number(treemap, class_name);
    json_int_t via = name_number(treemap, text_string(&referrer));
    vector_free(&referrer);
    return name >= 0 && via >= 0 &&
           data_add_within(treemap->tiles,
                           json_pack("[IIIIIIio]", parent, name, via, wide(tile->count),
                                     wide(tile->bytes), wide(tile->own), tile->is_chain,
                                     data_address(address)),
                           &treemap->room);
}

// A parent is never smaller than its child, so it comes first.
static int compare_tiles(const void *a, const void *b, void *context)
{
    const struct tile *tiles = context;
    uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    int order = compare_u64(tiles[right].bytes, tiles[left].bytes);
    return order ? order : compare_u64(left, right);
}

static void add_largest(struct treemap *treemap, const tile_list *tiles)
{
    uint32_t *order = memory_new(tiles->count, sizeof *order);
    uint32_t *positions = memory_new(tiles->count, sizeof *positions);
    for (size_t i = 0; i < tiles->count; i++)
        order[i] = i;
    qsort_r(order, tiles->count, sizeof *order, compare_tiles, tiles->items);
    for (size_t i = 0; i < tiles->count; i++) {
        const struct tile *tile = &tiles->items[order[i]];
        positions[order[i]] = i;
        if (!add_tile(treemap, tile, i ? (json_int_t)positions[tile->parent] : -1))
            break;
    }
    free(positions);
    free(order);
}

json_t *report_treemap(const struct inspection *inspection, struct error *error)
{
    tile_list tiles;
    json_t *data = NULL;
    if (tiles_find(inspection->retention, &tiles, error)) {
        struct treemap treemap = {inspection, json_array(), json_array(), json_object(),
                                  TREEMAP_ROOM};
        add_largest(&treemap, &tiles);
        data = json_pack("{sb so so}", "is_cut", json_array_size(treemap.tiles) < tiles.count,
                         "tiles", treemap.tiles, "names", treemap.names);
        json_decref(treemap.number_by_name);
    }
    vector_free(&tiles);
    return data;
}
