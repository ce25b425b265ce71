#include "inspector/analysis/leaks/interval.h"
#include "inspector/analysis/threads/backlog.h"
#include "inspector/cli/commands.h"
#include "inspector/cli/destination.h"
#include "inspector/cli/report/sections.h"

#include <time.h>

static char *name_program(const struct call *call)
{
    const struct heap *heap = call->inspection->heap;
    const char *program = target_program(call->session->target);
    const char *line = heap->provenance.command_line;
    char *name = program_name(line ? line : program ? program : heap->runtime_name);
    if (!heap->provenance.pid)
        return name;
    char *title = memory_format("%s, process %d", name, (int)heap->provenance.pid);
    free(name);
    return title;
}

static void append_time(text_buffer *text, const char *event, time_t when)
{
    char date[32];
    const struct tm *parts = gmtime(&when);
    if (when && parts && strftime(date, sizeof date, "%F %R UTC", parts))
        text_format(text, " \u00b7 %s %s", event, date);
}

static json_t *describe_target(const struct call *call)
{
    const struct inspection *inspection = call->inspection;
    const struct heap *heap = inspection->heap;
    const char *core = call->session->settings.core;
    text_buffer details = {0};
    text_format(&details, "%s %s \u00b7 %s", heap->runtime_name, heap->runtime_version,
                heap->collector);
    append_time(&details, "heap as of", (time_t)heap->provenance.time);
    text_format(&details, " \u00b7 %s %s", core ? "read from" : "paused for",
                core ? basename(core)
                     : label_duration((uint64_t)(inspection->pause_ms * 1e6)).text);
    if (core)
        append_time(&details, "page written", time(NULL));
    char *name = name_program(call);
    const char *line = call_has(call, "strings") ? heap->provenance.command_line : NULL;
    json_t *data =
        json_pack("{so so so*}", "name", data_text(name), "details", data_text(details.items),
                  "command_line", line ? data_text(line) : NULL);
    vector_free(&details);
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

static bool put_sections(const struct call *call, const struct diagnosis *diagnosis,
                         const struct class_overview *classes, json_t *data)
{
    struct inspection *inspection = call->inspection;
    struct error *error = call->error;
    bool may_quote = call_has(call, "strings");
    // What fails without a word of its own is jansson.
    error_raise(error, ERROR_OUT_OF_MEMORY, "out of memory");
    uint64_t backlog_bytes;
    return backlog_retained_bytes(inspection->retention, &backlog_bytes, error) &&
           put(data, "diagnosis", report_diagnosis(diagnosis, may_quote)) &&
           put(data, "suspects", report_suspects(diagnosis)) &&
           put(data, "assemblies", report_assemblies(inspection, error)) &&
           put(data, "pins", report_pins(&diagnosis->pins)) &&
           put(data, "finalizers", report_finalizers(diagnosis, backlog_bytes)) &&
           put(data, "memory", report_memory(inspection->heap)) &&
           put(data, "treemap", report_treemap(inspection, error)) &&
           put(data, "nursery", report_nursery(inspection->heap_bytes, &diagnosis->pins)) &&
           put(data, "blocks",
               report_blocks(inspection->heap, inspection->census, &diagnosis->pins)) &&
           put(data, "classes", report_classes(classes)) &&
           (!may_quote || put(data, "strings", report_strings(inspection, error))) &&
           put(data, "target", describe_target(call)) &&
           put(data, "pinspect", json_string(argp_program_version)) &&
           put(data, "gaps", list_gaps(call));
}

static bool gather(const struct call *call, json_t *data)
{
    struct diagnosis diagnosis = {0};
    struct class_overview classes = {0};
    bool succeeded = diagnosis_make(call->inspection, &diagnosis, call->error) &&
                     class_overview_make(call->inspection, &classes, call->error) &&
                     put_sections(call, &diagnosis, &classes, data);
    class_overview_free(&classes);
    diagnosis_free(&diagnosis);
    return succeeded;
}

static bool run_report(struct call *call)
{
    const char *path = call->arguments[0];
    struct plan plan = DIAGNOSIS_PLAN;
    plan.parts |= PART_CARDS;
    if (call_has(call, "strings"))
        plan.extent = EXTENT_WHOLE;
    struct atomic_file *file = destination_open(call, path, FILE_REPORT);
    json_t *data = json_object();
    text_buffer page = {0};
    bool succeeded = file && call_inspect(call, plan) && gather(call, data);
    if (succeeded) {
        page = page_render(data);
        succeeded = atomic_file_write(file, 0, page.items, page.count, call->error) &&
                    atomic_file_commit(file, call->error);
    }
    if (succeeded) {
        struct arena arena = {0};
        const char *name = destination_name(&arena, path);
        emit_string(call->json, "file", name);
        emit_unsigned(call->json, "bytes", page.count);
        output_line(call->output, "Wrote %s (%s). Open it in a browser.", name,
                    label_size(page.count).text);
        arena_free(&arena);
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
    .shows_lines = true,
};
