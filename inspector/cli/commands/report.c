#include "inspector/cli/commands.h"
#include "inspector/cli/report/page.h"
#include "inspector/cli/report/sections.h"

#include <time.h>

static json_t *describe_target(const struct call *call)
{
    const struct inspection *inspection = call->inspection;
    const struct heap *heap = inspection->heap;
    const char *program = target_program(call->session->target),
               *core = call->session->settings.core;
    char *name = memory_format("%s, process %d", program ? basename(program) : heap->runtime_name,
                               (int)target_pid(call->session->target));
    char written[32];
    strftime(written, sizeof written, "%F %R UTC", gmtime(&(time_t){time(NULL)}));
    char *details = memory_format(
        "%s %s \u00b7 %s \u00b7 %s %s \u00b7 written %s", heap->runtime_name, heap->runtime_version,
        heap->collector, core ? "read from" : "paused for",
        core ? basename(core) : label_duration((uint64_t)(inspection->pause_ms * 1e6)).text,
        written);
    json_t *data = json_pack("{so so}", "name", data_text(name), "details", data_text(details));
    free(details);
    free(name);
    return data;
}

static json_t *list_gaps(const struct call *call)
{
    string_list gaps = call_gaps(call);
    json_t *list = json_array();
    VECTOR_EACH(gap, &gaps)
        json_array_append_new(list, data_text(*gap));
    string_list_free(&gaps);
    return list;
}

static bool put(json_t *data, const char *key, json_t *section)
{
    return json_object_set_new(data, key, section) == 0;
}

static bool gather(const struct call *call, json_t *data)
{
    struct inspection *inspection = call->inspection;
    struct error *error = call->error;
    struct pins pins = pins_find(inspection->heap_bytes);
    // What fails without a word of its own is jansson.
    error_set(error, "out of memory");
    bool succeeded =
        put(data, "suspects", report_suspects(inspection, error)) &&
        put(data, "pins", report_pins(&pins)) &&
        put(data, "finalizers", report_finalizers(inspection->heap_bytes)) &&
        put(data, "memory", report_memory(inspection->heap)) &&
        put(data, "treemap", report_treemap(inspection, error)) &&
        put(data, "nursery", report_nursery(inspection->heap_bytes, &pins)) &&
        put(data, "blocks", report_blocks(inspection, &pins, error)) &&
        put(data, "classes", report_classes(inspection, error)) &&
        (!call_has(call, "strings") || put(data, "strings", report_strings(inspection, error))) &&
        put(data, "target", describe_target(call)) &&
        put(data, "pinspect", json_string(argp_program_version)) &&
        put(data, "gaps", list_gaps(call));
    pins_free(&pins);
    return succeeded;
}

static bool run_report(struct call *call)
{
    const char *path = call->arguments[0];
    struct plan plan = {.parts = PARTS_FOR_GRAPH | PART_CARDS | PART_AREAS,
                        .extent = call_has(call, "strings") ? EXTENT_WHOLE : EXTENT_GRAPH};
    struct atomic_file *file = call_create_file(call, path);
    json_t *data = json_object();
    text_buffer page = {0};
    bool succeeded = file && call_inspect(call, plan) && gather(call, data);
    if (succeeded) {
        page = page_render(data);
        succeeded = atomic_file_write(file, 0, page.items, page.count, call->error) &&
                    atomic_file_commit(file, call->error);
    }
    if (succeeded && call->json) {
        struct arena arena = {0};
        emit_string(call->json, "file", text_name(&arena, path, strlen(path), 1));
        emit_unsigned(call->json, "bytes", page.count);
        arena_free(&arena);
    } else if (succeeded) {
        output_line(call->output, "Wrote %s (%s). Open it in a browser.", path,
                    label_size(page.count).text);
    }
    vector_free(&page);
    json_decref(data);
    atomic_file_destroy(file);
    return succeeded;
}

const struct command REPORT_COMMAND = {
    .name = "report",
    .arguments = "FILE",
    .least_arguments = 1,
    .most_arguments = 1,
    .options = {{"strings", .help = "Include the contents of strings"}},
    .summary = "findings and pictures, as one HTML page",
    .example = "report heap.html",
    .run = run_report,
};
