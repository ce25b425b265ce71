#include "inspector/analysis/waste/largest_strings.h"

#include "support/group.h"

struct search {
    struct heap_bytes *heap_bytes;
    const struct shortest_paths *reachable;
    string_copies_list found[MAX_WORKERS];
};

static void note_string(void *context, unsigned worker, node_t node, const struct object *object)
{
    struct search *search = context;
    const struct type_layout *layout = &object->type->layout;
    struct object string = *object;
    if (layout->shape != SHAPE_STRING || !shortest_paths_reach(search->reachable, node) ||
        !heap_bytes_load(search->heap_bytes, &string))
        return;
    uint64_t hash = hash_bytes(string.bytes + layout->elements_offset,
                               (size_t)object_length(&string) * layout->element_size);
    vector_push(&search->found[worker], (struct string_copies){hash, string.size, 1, node});
}

COMPARATOR(compare_copies, struct string_copies, DESCENDING(bytes) || ASCENDING(hash))

static string_copies_list join_equal(struct search *search)
{
    string_copies_list distinct = {0};
    struct map numbers = {0};
    for (string_copies_list *found = search->found; found < search->found + MAX_WORKERS; found++) {
        VECTOR_EACH(string, found) {
            struct string_copies *copies = vector_group(&distinct, &numbers, string->hash);
            *copies = (struct string_copies){string->hash, copies->bytes + string->bytes,
                                             copies->count + 1, string->node};
        }
        vector_free(found);
    }
    map_free(&numbers);
    vector_sort(&distinct, compare_copies);
    return distinct;
}

bool largest_strings_find(struct inspection *inspection, string_copies_list *strings,
                          struct error *error)
{
    struct search search = {inspection->heap_bytes,
                            .reachable = inspection_shortest_paths(inspection, error)};
    progress_begin("comparing strings", 0);
    bool succeeded =
        search.reachable && graph_visit(inspection->graph, note_string, &search, error);
    progress_end();
    *strings = join_equal(&search);
    return succeeded;
}
