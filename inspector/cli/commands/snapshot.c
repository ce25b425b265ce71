#include "inspector/analysis/snapshot.h"
#include "inspector/cli/commands.h"
#include "inspector/cli/describe.h"

#include <sys/stat.h>

static bool spares_the_core(const struct call *call, const char *path)
{
    const char *core = call->session->settings.core;
    struct stat source, destination;
    if (!core || stat(core, &source) != 0 || stat(path, &destination) != 0 ||
        source.st_dev != destination.st_dev || source.st_ino != destination.st_ino)
        return true;
    error_usage(call->error, "%s is the core that is being read", path);
    return error_remedy(call->error, "give the snapshot another name");
}

static void show_saved(const struct call *call, const char *path, struct snapshot_size size)
{
    struct tally all = {0};
    for (int space = 0; space < SPACE_COUNT; space++)
        tally_add(&all, call->inspection->census->by_space[space]);
    const char *name = text_name(&call->inspection->heap->arena, path, strlen(path), 1);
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

bool run_snapshot(struct call *call)
{
    const char *path = call->arguments[0];
    // Opened first, so that a wrong name costs the target no pause.
    struct draft *draft = spares_the_core(call, path) ? draft_create(path, call->error) : NULL;
    struct snapshot_size size;
    bool succeeded = draft &&
                     call_inspect(call, (struct plan){.parts = PART_ALL, .extent = EXTENT_WHOLE}) &&
                     snapshot_write(call->inspection, draft, &size, call->error);
    draft_destroy(draft);
    if (succeeded)
        show_saved(call, path, size);
    return succeeded;
}
