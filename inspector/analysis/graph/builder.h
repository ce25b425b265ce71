// What the two passes that build the graph share.
#ifndef INSPECTOR_ANALYSIS_GRAPH_BUILDER_H
#define INSPECTOR_ANALYSIS_GRAPH_BUILDER_H

#include "inspector/analysis/graph/graph.h"

enum {
    BATCH_SIZE = 1024
};

// What a worker has read of a region and not yet stored. Short loops over these arrays are much
// quicker than one long one over the objects.
struct batch {
    node_t first_node;
    size_t first_edge, edges_end;
    uint32_t types[BATCH_SIZE], sizes[BATCH_SIZE], first_edges[BATCH_SIZE];
    address_t addresses[BATCH_SIZE];
    uint32_t slots[BATCH_SIZE];
};

struct builder {
    struct graph *graph;
    const struct census *census;
    struct batch *batches; // by worker
    uint64_t *first_edges; // by region, and one more; a count until the first pass is over
    struct packer *types, *sizes, *first_edge, *slots;
    _Atomic bool has_dangling;
    struct {
        _Alignas(128) object_list tables;
    } shares[MAX_WORKERS];
};

static ALWAYS_INLINE bool references_at_hand(struct walk *walk, struct object *object)
{
    if (object->space != SPACE_LARGE || !layout_has_references(&object->type->layout))
        return true;
    struct object loaded = *object;
    bool is_loaded = heap_bytes_load(walk->heap_bytes, &loaded);
    object->bytes = loaded.bytes;
    return is_loaded;
}

// Nearly all objects have only a few fields that are plain addresses, in themselves or in each
// element. These get loops in which null decides no branch, since it cannot be predicted.
static ALWAYS_INLINE bool is_simple(bool are_plain, const struct object *object)
{
    const struct type_layout *layout = &object->type->layout;
    return are_plain && layout->references.count <= BATCH_SIZE &&
           (!layout->has_more_slots ||
            (!layout->specials.count && !layout->element_specials.count &&
             layout->element_references.count <= BATCH_SIZE && object->size <= UINT32_MAX));
}

// The census of the block that `walk` is in, if all its objects are of one type.
static inline const struct block_census *alike_objects(const struct builder *builder,
                                                       const struct walk *walk)
{
    if (!builder->census || walk->space != SPACE_MAJOR)
        return NULL;
    const struct block_census *block = &builder->census->blocks[walk->index];
    return block->sole_type == NO_TYPE ? NULL : block;
}

// The second pass's region_visitor, whose context is a builder.
void builder_write_region(void *context, struct walk *walk);

#endif
