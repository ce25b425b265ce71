#include "inspector/analysis/export/save.h"
#include "inspector/cli/commands.h"
#include "inspector/cli/destination.h"
#include "inspector/cli/render/describe.h"
#include "inspector/snapshot/compressor.h"

static void show_saved(const struct call *call, const char *path, struct snapshot_size size)
{
    struct tally all = census_total(call->inspection->census);
    const char *name = destination_name(&call->inspection->heap->arena, path);
    if (destination_is_standard_output(path)) {
        output_line(call->output, "Wrote %s, to %s (%s).", label_tally(all).text, name,
                    label_size(size.length).text);
        return;
    }
    if (!call->json) {
        output_line(call->output, "Saved %s, in %s (%s on disk).", label_tally(all).text, name,
                    label_size(size.written).text);
        return;
    }
    emit_string(call->json, "file", name);
    emit_unsigned(call->json, "objects", all.count);
    emit_unsigned(call->json, "bytes", all.bytes);
    emit_unsigned(call->json, "file_bytes", size.length);
    emit_unsigned(call->json, "written_bytes", size.written);
}

static bool run_snapshot(struct call *call)
{
    const char *path = call->arguments[0];
    struct atomic_file *file = destination_open(call, path, FILE_SNAPSHOT);
    struct snapshot_size size;
    struct plan plan = {.parts = PART_ALL, .extent = EXTENT_WHOLE};
    // How small a compressed one will be is not known until it is written.
    plan.output = is_compressed_name(path) ? NULL : file;
    bool succeeded = file && call_inspect(call, plan) &&
                     snapshot_write(call->inspection, file, &size, call->error);
    atomic_file_destroy(file);
    if (succeeded)
        show_saved(call, path, size);
    return succeeded;
}

const struct command SNAPSHOT_COMMAND = {
    .name = "snapshot",
    .arguments = "FILE",
    .least_arguments = 1,
    .most_arguments = 1,
    .summary = "save the heap, to open with --core anywhere",
    .example = "snapshot before.snap",
    .run = run_snapshot,
};
