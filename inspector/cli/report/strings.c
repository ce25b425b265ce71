// The live strings that take the most memory, equal ones together.
#include "inspector/analysis/values/preview.h"
#include "inspector/cli/report/sections.h"

enum {
    STRINGS_SHOWN = 30
};

struct copies {
    uint64_t hash, bytes;
    uint32_t count;
    node_t node;
};

typedef VECTOR(struct copies) copies_list;

struct search {
    const struct inspection *inspection;
    copies_list found[MAX_WORKERS];
};

static void note_string(void *context, unsigned worker, node_t node, const struct object *object)
{
    struct search *search = context;
    const struct type_layout *layout = &object->type->layout;
    struct object string = *object;
    if (layout->shape != SHAPE_STRING ||
        !shortest_paths_reach(search->inspection->shortest_paths, node) ||
        !heap_bytes_load(search->inspection->heap_bytes, &string))
        return;
    uint64_t hash = hash_bytes(string.bytes + layout->elements_offset,
                               (size_t)object_length(&string) * layout->element_size);
    vector_push(&search->found[worker], (struct copies){hash, string.size, 1, node});
}

static int compare_copies(const void *a, const void *b)
{
    const struct copies *left = a, *right = b;
    int order = compare_u64(right->bytes, left->bytes);
    return order ? order : compare_u64(left->hash, right->hash);
}

static copies_list join_equal(struct search *search)
{
    copies_list distinct = {0};
    struct map numbers = {0};
    vector_reserve(&distinct, STRINGS_SHOWN);
    for (copies_list *found = search->found; found < search->found + MAX_WORKERS; found++) {
        VECTOR_EACH(string, found) {
            uint64_t *number = map_at(&numbers, string->hash);
            if (!*number) {
                vector_push(&distinct, *string);
                *number = distinct.count;
            } else {
                distinct.items[*number - 1].count++;
                distinct.items[*number - 1].bytes += string->bytes;
            }
        }
        vector_free(found);
    }
    map_free(&numbers);
    vector_sort(&distinct, compare_copies);
    return distinct;
}

json_t *report_strings(const struct inspection *inspection, struct error *error)
{
    struct search search = {.inspection = inspection};
    progress_begin("comparing strings", 0);
    bool succeeded = graph_visit(inspection->graph, note_string, &search, error);
    progress_end();
    copies_list distinct = join_equal(&search);
    struct values *values = values_create(inspection->heap_bytes);
    json_t *list = succeeded ? json_array() : NULL;
    for (size_t i = 0; list && i < min_u64(distinct.count, STRINGS_SHOWN); i++) {
        const struct copies *copies = &distinct.items[i];
        struct object string = graph_object(inspection->graph, copies->node);
        text_buffer text = {0};
        preview_append(values, value_of_object(values, &string), &text);
        json_array_append_new(list, json_pack("{so sI sI}", "text", data_text(text.items), "count",
                                              wide(copies->count), "bytes", wide(copies->bytes)));
        vector_free(&text);
    }
    values_destroy(values);
    vector_free(&distinct);
    return list;
}
