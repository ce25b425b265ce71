#include "inspector/analysis/graph/tiles.h"

enum {
    ALONE_SHARE = 100, // an object that retains one part in this many of the heap stands alone
    LINK_PERCENT = 90, // unless it retains this much of a like object above: then it is a link
    MAX_TILE_DEPTH = 48,
    // Past this many tiles, only an object that retains one part in this many starts another.
    ENOUGH_TILES = 1 << 18,
};

#define NO_TILE UINT32_MAX

struct tiling {
    const struct retention *retention;
    uint64_t whole; // the bytes of the live heap
    struct type_window types;
    tile_list *tiles;
    struct map routes; // by parent tile and class, 1 + the tile that such objects join
};

static uint32_t add_tile(tile_list *tiles, uint32_t parent, uint32_t class_index,
                         preorder_t position)
{
    vector_push(tiles, (struct tile){.parent = parent,
                                     .depth = tiles->items[parent].depth + 1,
                                     .class_index = class_index,
                                     .largest = position});
    return tiles->count - 1;
}

// The tile above that an object of this class repeats, or 0. Unless that is the parent itself, the
// step into it must repeat as well, or any array would fold into any array that is over it.
static uint32_t repeated_tile(const struct tile *tiles, uint32_t parent, uint32_t class_index)
{
    if (tiles[parent].class_index == class_index)
        return parent;
    uint32_t above = tiles[parent].parent;
    while (above && !(tiles[above].class_index == class_index &&
                      tiles[tiles[above].parent].class_index == tiles[parent].class_index))
        above = tiles[above].parent;
    return above;
}

static bool stands_alone(const struct tiling *tiling, uint32_t parent, uint32_t class_index,
                         uint64_t bytes)
{
    const struct tile *tiles = tiling->tiles->items;
    if (tiles[parent].count > 1 || bytes <= tiling->whole / ALONE_SHARE)
        return false;
    uint32_t repeated = repeated_tile(tiles, parent, class_index);
    return !repeated || 100 * bytes < LINK_PERCENT * tiles[repeated].largest_bytes;
}

static uint32_t tile_for(struct tiling *tiling, uint32_t parent, preorder_t position,
                         uint64_t bytes)
{
    const struct retention *retention = tiling->retention;
    tile_list *tiles = tiling->tiles;
    uint32_t class_index =
        retention->graph->heap->types.items[type_index_at(retention, &tiling->types, position)]
            ->class_index;
    bool has_room = tiles->items[parent].depth < MAX_TILE_DEPTH &&
                    (tiles->count < ENOUGH_TILES || bytes > tiling->whole / ENOUGH_TILES);
    if (has_room && stands_alone(tiling, parent, class_index, bytes))
        return add_tile(tiles, parent, class_index, position);

    uint64_t key = (uint64_t)parent << 32 | class_index;
    const uint64_t *route = map_find(&tiling->routes, key);
    if (route)
        return *route - 1;
    uint32_t tile = repeated_tile(tiles->items, parent, class_index);
    if (tile)
        tiles->items[tile].is_chain = true;
    else if (has_room)
        tile = add_tile(tiles, parent, class_index, position);
    else
        return NO_TILE;
    *map_at(&tiling->routes, key) = tile + 1;
    return tile;
}

static void join(struct tile *tile, preorder_t position, uint64_t own, uint64_t bytes)
{
    tile->count++;
    tile->own += own;
    if (bytes > tile->largest_bytes) {
        tile->largest = position;
        tile->largest_bytes = bytes;
    }
}

// An ancestor of the position in hand.
struct opening {
    preorder_t end;
    uint32_t tile;
};

static bool assign_positions(struct tiling *tiling, struct error *error)
{
    const struct retention *retention = tiling->retention;
    VECTOR(struct opening) open = {0};
    vector_push(&open, (struct opening){retention->count, 0});
    preorder_t position = 1;
    uint64_t before = 0; // the sizes of all earlier objects
    for (size_t step = 1; position < retention->count; step++) {
        if (step % PROGRESS_STEP == 0 && !progress_advance(PROGRESS_STEP, error))
            break;
        while (open.items[open.count - 1].end <= position)
            open.count--;
        struct opening parent = open.items[open.count - 1];
        preorder_t end = retention_end(retention, position);
        uint64_t own = retention_bytes_before(retention, position + 1) - before;
        uint64_t bytes =
            end == position + 1 ? own : retention_bytes_before(retention, end) - before;
        uint32_t tile = tile_for(tiling, parent.tile, position, bytes);
        if (tile == NO_TILE) {
            tiling->tiles->items[parent.tile].bytes += bytes;
            position = end;
            before += bytes;
            continue;
        }
        join(&tiling->tiles->items[tile], position, own, bytes);
        before += own;
        // A last child takes its parent's entry, so that a list needs only one.
        open.count -= end == parent.end;
        if (++position < end)
            vector_push(&open, (struct opening){end, tile});
    }
    vector_free(&open);
    return position >= retention->count;
}

bool tiles_find(const struct retention *retention, tile_list *tiles, struct error *error)
{
    struct tiling tiling = {retention, retained_bytes(retention, 0), .tiles = tiles};
    *tiles = (tile_list){0};
    vector_push(tiles, (struct tile){.class_index = UINT32_MAX});
    progress_begin("drawing", retention->count);
    bool succeeded = assign_positions(&tiling, error);
    progress_end();
    map_free(&tiling.routes);
    for (struct tile *tile = tiles->items + tiles->count - 1; tile > tiles->items; tile--) {
        tile->bytes += tile->own;
        tiles->items[tile->parent].bytes += tile->bytes;
    }
    tiles->items[0].count = retention->count - 1;
    return succeeded;
}
