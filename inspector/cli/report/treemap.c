// As many of the largest tiles as the page has room for.
#include "inspector/analysis/graph/slots.h"
#include "inspector/analysis/graph/tiles.h"
#include "inspector/cli/render/describe.h"
#include "inspector/cli/report/sections.h"

struct treemap {
    const struct inspection *inspection;
    json_t *tiles;
    struct name_table names; // its room is the tiles' too
};

// The last step of the owner's path to a node.
static void append_referrer(text_buffer *text, const struct inspection *inspection, node_t node)
{
    const struct graph *graph = inspection->graph;
    edge_t edge = shortest_paths_edge(inspection->ownership->paths, node);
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
        node_t node = retention_node(inspection->retention, tile->largest);
        class_name = inspection->heap->classes.names[tile->class_index];
        address = numbering_address(&inspection->graph->numbering, node);
        append_referrer(&referrer, inspection, node);
    }
    json_int_t name = name_table_add(&treemap->names, class_name);
    json_int_t via = name_table_add(&treemap->names, text_string(&referrer));
    vector_free(&referrer);
    return name >= 0 && via >= 0 &&
           data_add_within(treemap->tiles,
                           json_pack("[IIIIIIio]", parent, name, via, wide(tile->count),
                                     wide(tile->bytes), wide(tile->own), tile->is_chain,
                                     data_address(address)),
                           &treemap->names.room);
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
        struct treemap treemap = {inspection, json_array(), name_table_begin(TREEMAP_ROOM)};
        add_largest(&treemap, &tiles);
        data = json_pack("{sb so so}", "is_cut", json_array_size(treemap.tiles) < tiles.count,
                         "tiles", treemap.tiles, "names", name_table_end(&treemap.names));
    }
    vector_free(&tiles);
    return data;
}
