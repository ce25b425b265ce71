// The table of strings, which a report has only on request.
#include "inspector/analysis/expressions/preview.h"
#include "inspector/analysis/waste/largest_strings.h"
#include "inspector/cli/report/sections.h"

enum {
    STRINGS_SHOWN = 30
};

json_t *report_strings(struct inspection *inspection, struct error *error)
{
    string_copies_list distinct;
    bool succeeded = largest_strings_find(inspection, &distinct, error);
    struct values *values = values_create(inspection->heap_bytes);
    json_t *list = succeeded ? json_array() : NULL;
    for (size_t i = 0; list && i < min_u64(distinct.count, STRINGS_SHOWN); i++) {
        const struct string_copies *copies = &distinct.items[i];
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
