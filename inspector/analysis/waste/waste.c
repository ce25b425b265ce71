#include "inspector/analysis/waste/search.h"

#include "inspector/analysis/dotnet/roles.h"
#include "inspector/analysis/dotnet/values/known_classes.h"
#include "support/parallel.h"

enum role {
    ROLE_NONE,
    ROLE_CONTENTS,
    ROLE_COLLECTION,
};

// One worker's findings, on cache lines of their own.
struct share {
    _Alignas(128) address_list hashed;
    address_list collections;
    uint64_t live_bytes;
};

struct gathering {
    const struct waste_search *search;
    uint8_t *roles;           // by type
    bool *has_private_arrays; // likewise
    struct share shares[MAX_WORKERS];
};

// A collection's or a StringBuilder's own array cannot be shared, however like another it is.
static bool is_private_storage(const struct gathering *gathering, node_t node,
                               const struct object *object)
{
    const struct waste_search *search = gathering->search;
    node_t parent = object->type->layout.shape == SHAPE_ARRAY
                        ? shortest_paths_parent(search->paths, &search->graph->digraph, node)
                        : NO_NODE;
    return parent != NO_NODE &&
           gathering->has_private_arrays[graph_type_index(search->graph, parent)];
}

static void gather(void *context, unsigned worker, node_t node, const struct object *object)
{
    struct gathering *gathering = context;
    const struct waste_search *search = gathering->search;
    struct share *share = &gathering->shares[worker];
    if (!shortest_paths_reach(search->paths, node))
        return;
    share->live_bytes += object->size;
    enum role role = gathering->roles[object->type->index];
    if (role == ROLE_COLLECTION)
        vector_push(&share->collections, node);
    if (role != ROLE_CONTENTS ||
        (object->space == SPACE_LARGE && !(search->waste->kinds & WASTE_OTHER_DUPLICATES)) ||
        is_private_storage(gathering, node, object))
        return;
    struct object loaded = *object;
    if (!heap_bytes_load(search->graph->heap_bytes, &loaded))
        return;
    struct range contents = contents_of(&loaded);
    uint64_t hash = hash_bytes(loaded.bytes + contents.start, range_size(contents));
    uint32_t folded = (uint32_t)(hash ^ hash >> 32) + object->type->index;
    vector_push(&share->hashed, (uint64_t)folded << 32 | node);
}

static bool is_container(struct heap *heap, struct heap_type *type)
{
    heap_describe_ancestry(heap, type);
    return type->layout.shape == SHAPE_ARRAY || name_is_collection(type->name);
}

static void classify_types(struct waste_search *search, struct gathering *gathering)
{
    uint8_t *roles = gathering->roles;
    unsigned kinds = search->waste->kinds;
    struct heap *heap = search->graph->heap;
    for (size_t i = 0, count = heap->types.count; i < count; i++) {
        struct heap_type *type = heap->types.items[i];
        enum type_shape shape = type->layout.shape;
        search->is_container[i] = is_container(heap, type);
        if (shape == SHAPE_PLAIN) {
            roles[i] = (kinds & WASTE_SPARSE) && waste_can_be_sparse(search, type) ? ROLE_COLLECTION
                                                                                   : ROLE_NONE;
            struct value value = value_of_object(search->values, &(struct object){.type = type});
            gathering->has_private_arrays[i] =
                name_is_collection(type->name) || known_class_of(search->values, value);
        } else if ((shape == SHAPE_STRING && (kinds & WASTE_SMALL_STRINGS)) ||
                   (shape == SHAPE_ARRAY && (kinds & WASTE_OTHER_DUPLICATES) &&
                    !layout_has_references(&type->layout))) {
            roles[i] = ROLE_CONTENTS;
        }
    }
}

static void move_all(address_list *from, address_list *to)
{
    if (!to->count) {
        vector_free(to);
        *to = *from;
        return;
    }
    vector_append(to, from);
    vector_free(from);
}

bool waste_find(struct inspection *inspection, struct waste *waste, struct error *error)
{
    if (!inspection_shortest_paths(inspection, error))
        return false;
    size_t type_count = inspection->heap->types.count;
    struct waste_search search = {.graph = inspection->graph,
                                  .paths = inspection->shortest_paths,
                                  .values = values_create(inspection->heap_bytes),
                                  .waste = waste,
                                  .is_container = memory_new(type_count, sizeof(bool))};
    struct gathering gathering = {.search = &search,
                                  .roles = memory_new(type_count, 1),
                                  .has_private_arrays = memory_new(type_count, sizeof(bool))};
    classify_types(&search, &gathering);

    progress_begin("comparing strings and arrays", 0);
    bool succeeded = graph_visit(search.graph, gather, &gathering, error);
    address_list hashed = {0}, collections = {0};
    for (struct share *share = gathering.shares; share < gathering.shares + MAX_WORKERS; share++) {
        waste->live_bytes += share->live_bytes;
        move_all(&share->hashed, &hashed);
        move_all(&share->collections, &collections);
    }
    // So that the answer does not depend on which worker met what.
    addresses_sort_unique(&hashed);
    addresses_sort_unique(&collections);
    succeeded = succeeded && waste_group_duplicates(&search, &hashed, error) &&
                waste_group_sparse(&search, &collections, error);
    progress_end();

    vector_free(&hashed);
    vector_free(&collections);
    free(gathering.roles);
    free(gathering.has_private_arrays);
    free(search.is_container);
    map_free(&search.holder_names);
    name_set_free(&search.holders);
    values_destroy(search.values);
    return succeeded;
}

void waste_free(struct waste *waste)
{
    vector_free(&waste->duplicates);
    vector_free(&waste->sparse);
    arena_free(&waste->arena);
}
