#include "inspector/analysis/export/devtools.h"
#include "inspector/cli/commands.h"
#include "inspector/cli/destination.h"
#include "inspector/cli/render/describe.h"

static void show_exported(const struct call *call, const char *path,
                          const struct export_summary *summary)
{
    struct arena arena = {0};
    const char *name = destination_name(&arena, path);
    emit_string(call->json, "file", name);
    emit_unsigned(call->json, "objects", summary->objects.count);
    emit_unsigned(call->json, "bytes", summary->objects.bytes);
    emit_unsigned(call->json, "references", summary->references);
    emit_unsigned(call->json, "file_bytes", summary->file_bytes);
    output_line(call->output, "Exported the live heap, %s, to %s (%s).",
                label_tally(summary->objects).text, name, label_size(summary->file_bytes).text);
    const char *ending = strrchr(path, '.');
    output_line(call->output, "%s it in the Memory panel of Chrome's DevTools.",
                ending && strcmp(ending, ".heapsnapshot") == 0
                    ? "Load"
                    : "Give it the ending .heapsnapshot, and load");
    arena_free(&arena);
}

static bool run_export(struct call *call)
{
    const char *path = call->arguments[0];
    bool with_strings = call_has(call, "strings");
    struct plan plan = {.parts = PARTS_FOR_GRAPH,
                        .extent = with_strings ? EXTENT_WHOLE : EXTENT_GRAPH};
    struct atomic_file *file = destination_open(call, path, FILE_EXPORT);
    plan.output = file;
    struct export_summary summary;
    bool succeeded = file && call_inspect(call, plan) &&
                     devtools_export(call->inspection, with_strings ? call_values(call) : NULL,
                                     file, &summary, call->error);
    atomic_file_destroy(file);
    if (succeeded)
        show_exported(call, path, &summary);
    return succeeded;
}

const struct command EXPORT_COMMAND = {
    .name = "export",
    .arguments = "FILE",
    .least_arguments = 1,
    .most_arguments = 1,
    .options = {{"strings", .help = "Include the contents of strings"}},
    .summary = "the live objects, for Chrome's DevTools",
    .example = "export heap.heapsnapshot",
    .run = run_export,
};
