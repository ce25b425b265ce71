// What the page says first.
#include "inspector/analysis/dotnet/unity.h"
#include "inspector/analysis/findings/leak_findings.h"
#include "inspector/analysis/roots/finalizers.h"
#include "inspector/analysis/spaces/residency.h"
#include "inspector/cli/findings/wording.h"
#include "inspector/cli/report/sections.h"

enum {
    ROWS_SHOWN = 10,
    ASSEMBLIES_SHOWN = 20,
    FINDINGS_SHOWN = 20,
    STACKS_SHOWN = 8,
    FINDINGS_ROOM = 300000, // and as much for the suspects
};

static json_t *path_data(const struct graph *graph, const struct path *path)
{
    struct arena arena = {0};
    path_line_list lines = path_lines(graph, path, &arena);
    json_t *steps = json_array();
    VECTOR_EACH(line, &lines)
        json_array_append_new(steps, json_pack("{so so so*}", "via", data_text(line->via), "what",
                                               data_text(line->what), "address",
                                               line->address ? data_address(line->address) : NULL));
    text_buffer root = {0};
    append_root(&root, path->root);
    json_t *data = json_pack("{so so}", "root", data_text(root.items), "steps", steps);
    vector_free(&root);
    vector_free(&lines);
    arena_free(&arena);
    return data;
}

static json_t *paths_data(const struct graph *graph, const struct suspect *suspect)
{
    json_t *paths = json_array();
    json_array_append_new(paths, path_data(graph, &suspect->blame.path));
    VECTOR_EACH(other, &suspect->co_holders)
        json_array_append_new(paths, path_data(graph, &other->path));
    return paths;
}

// One by one, since a long text loses its middle.
static json_t *sentences_data(const sentence_list *sentences)
{
    json_t *list = json_array();
    VECTOR_EACH(sentence, sentences)
        json_array_append_new(list, data_text(text_string(sentence)));
    return list;
}

// Returns how many different stacks there was no room for.
static size_t add_stacks(json_t *stacks, const struct worded_finding *words)
{
    VECTOR_EACH(exception, &words->exceptions)
        if ((*exception)->frame_count)
            json_array_append_new(stacks, report_exception_stack(*exception));
    struct map seen = {0};
    VECTOR_EACH(thread, &words->threads)
        if (map_add(&seen, stack_hash(*thread)) && seen.count <= STACKS_SHOWN)
            json_array_append_new(stacks, report_thread_stack(*thread));
    size_t left_out = excess(seen.count, STACKS_SHOWN);
    map_free(&seen);
    return left_out;
}

static json_t *finding_data(const struct graph *graph, const struct worded_finding *words)
{
    json_t *paths = words->suspect ? paths_data(graph, words->suspect) : json_array();
    if (words->blame)
        json_array_append_new(paths, path_data(graph, &words->blame->path));
    json_t *stacks = json_array();
    size_t more_stacks = add_stacks(stacks, words);
    return json_pack("{ss ss so so so so so sI}", "kind", words->kind, "title", words->title,
                     "headline", data_text(text_string(&words->headline)), "sentences",
                     sentences_data(&words->details), "next", data_text(text_string(&words->next)),
                     "paths", paths, "stacks", stacks, "more_stacks", wide(more_stacks));
}

static json_t *list_data(const struct diagnosis *diagnosis, const finding_list *list,
                         bool may_quote, size_t *room)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < min_u64(list->count, FINDINGS_SHOWN); i++) {
        struct worded_finding words = finding_word(diagnosis, &list->items[i], may_quote);
        data_add_within(rows, finding_data(diagnosis->inspection->graph, &words), room);
        worded_finding_free(&words);
    }
    return json_pack("{sI so}", "left_out", wide(list->count - json_array_size(rows)), "rows",
                     rows);
}

json_t *report_diagnosis(const struct diagnosis *diagnosis, bool may_quote)
{
    size_t room = FINDINGS_ROOM;
    json_t *findings = list_data(diagnosis, &diagnosis->findings, may_quote, &room);
    json_t *unchecked = json_array();
    text_buffer text = {0};
    VECTOR_EACH(each, &diagnosis->unchecked) {
        append_unchecked(&text, diagnosis, each);
        json_array_append_new(unchecked, data_text(text_string(&text)));
        text.count = 0;
    }
    append_topics(&text, diagnosis->examined);
    json_t *data = json_pack("{so so so so}", "findings", findings, "notes",
                             list_data(diagnosis, &diagnosis->notes, may_quote, &room), "examined",
                             data_text(text_string(&text)), "unchecked", unchecked);
    vector_free(&text);
    return data;
}

static bool is_among(const finding_list *list, const struct suspect *suspect)
{
    VECTOR_EACH(finding, list)
        if (finding->kind == FINDING_LEAK &&
            ((const struct leak *)finding->subject)->suspect.node == suspect->node)
            return true;
    return false;
}

json_t *report_suspects(const struct diagnosis *diagnosis)
{
    const struct graph *graph = diagnosis->inspection->graph;
    json_t *list = json_array();
    size_t room = FINDINGS_ROOM;
    VECTOR_EACH(suspect, &diagnosis->suspects) {
        if (suspect->destroyed || is_among(&diagnosis->findings, suspect) ||
            is_among(&diagnosis->notes, suspect))
            continue;
        sentence_list sentences = describe_suspect(diagnosis->inspection, suspect);
        data_add_within(list,
                        json_pack("{so sI so so}", "class",
                                  data_text(graph_type(graph, suspect->node)->name), "retained",
                                  wide(suspect->retained), "sentences", sentences_data(&sentences),
                                  "paths", paths_data(graph, suspect)),
                        &room);
        sentences_free(&sentences);
    }
    return list;
}

static json_t *tally_data(const char *name, struct tally tally)
{
    return json_pack("{so* sI sI}", "name", name ? data_text(name) : NULL, "count",
                     wide(tally.count), "bytes", wide(tally.bytes));
}

// A total, with the first of its `row_count` rows.
static json_t *breakdown_data(struct tally total, json_t *rows, size_t row_count)
{
    json_t *data = tally_data(NULL, total);
    json_object_set_new(data, "left_out", json_integer(row_count - json_array_size(rows)));
    json_object_set_new(data, "rows", rows);
    return data;
}

json_t *report_assemblies(struct inspection *inspection, struct error *error)
{
    const struct assembly_owners *owners = inspection_assembly_owners(inspection, error);
    class_tally_list shares;
    if (!owners || !assembly_owners_tally(owners, &shares, error))
        return NULL;
    json_t *rows = json_array();
    struct tally total = {0};
    VECTOR_EACH(share, &shares) {
        tally_add(&total, share->tally);
        if (!share->name || json_array_size(rows) < ASSEMBLIES_SHOWN)
            json_array_append_new(
                rows, tally_data(share->name ? share->name : NO_ASSEMBLY_WORDS, share->tally));
    }
    json_t *data = breakdown_data(total, rows, shares.count);
    vector_free(&shares);
    return data;
}

json_t *report_pins(const struct pins *pins)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < min_u64(pins->causes.count, ROWS_SHOWN); i++) {
        const struct pin_cause *cause = &pins->causes.items[i];
        text_buffer owner = {0};
        append_pin_reason(&owner, cause->example);
        json_t *row = tally_data(owner.items, cause->tally);
        json_object_set_new(row, "young", json_integer(wide(cause->young)));
        json_object_set_new(row, "class", data_text(cause->example->root.object.type->name));
        json_array_append_new(rows, row);
        vector_free(&owner);
    }
    return breakdown_data(pins->total, rows, pins->causes.count);
}

json_t *report_finalizers(const struct diagnosis *diagnosis, uint64_t retained)
{
    struct heap_bytes *heap_bytes = diagnosis->inspection->heap_bytes;
    object_list ready = finalizers_in_state(heap_bytes, FINALIZER_READY);
    class_tally_list classes = objects_by_class(heap_bytes->heap, &ready);
    json_t *rows = json_array();
    for (size_t i = 0; i < min_u64(classes.count, ROWS_SHOWN); i++)
        json_array_append_new(rows, tally_data(classes.items[i].name, classes.items[i].tally));
    const struct heap_thread *thread = finalizer_thread(heap_bytes->heap);
    json_t *data = breakdown_data(objects_total(&ready), rows, classes.count);
    json_object_set_new(data, "retained", json_integer(wide(retained)));
    if (thread && !diagnosis_has(diagnosis, KIND(BLOCKED_FINALIZER)))
        json_object_set_new(data, "stack", report_thread_stack(thread));
    vector_free(&classes);
    vector_free(&ready);
    return data;
}

json_t *report_memory(struct heap *heap)
{
    const struct residency *residency = residency_measure(heap);
    return json_pack("{sI sI sI sI sI sI sb sb}", "total", wide(residency->total), "managed",
                     wide(residency_managed(residency)), "tables", wide(residency->tables),
                     "stacks", wide(residency->stacks), "native", wide(residency_native(residency)),
                     "files", wide(residency->files), "mixesFiles",
                     residency_mixes_files(residency), "hasEngine", heap_has_engine(heap));
}
