// The commands that are about the shell's session rather than the heap.
#include "inspector/cli/commands.h"
#include "inspector/cli/render/describe.h"

static bool require_shell(const struct call *call)
{
    if (call->session->keeps_copy)
        return true;
    error_usage(call->error, "%s is for the shell and for scripts", call->request->words.items[0]);
    return error_remedy(call->error, "leave the command out to start the shell");
}

static bool run_refresh(struct call *call)
{
    struct session *session = call->session;
    if (!require_shell(call))
        return false;
    if (session->settings.core)
        return error_usage(call->error, "refresh needs a running process; a core does not change");
    // A script that starts here has no copy yet for `diff` to compare the new one with.
    if (!call_inspect(call, (struct plan){0}))
        return false;
    if (!session_refresh(session, call->error)) {
        error_remedy(call->error, "the copy that was taken before is still in use");
        return false;
    }
    call->inspection = session->current;
    // Collections have moved the objects.
    shortcuts_free(session->shortcuts);

    struct tally all = census_total(call->inspection->census);
    emit_unsigned(call->json, "count", all.count);
    emit_unsigned(call->json, "bytes", all.bytes);
    output_line(call->output, "Copied %s, in a pause of %s. `diff` shows what grew.",
                label_tally(all).text,
                label_duration((uint64_t)(call->inspection->pause_ms * 1e6)).text);
    return true;
}

static bool run_quit(struct call *call)
{
    call->session->is_finished = call->writes_own_json = true;
    return require_shell(call);
}

const struct command REFRESH_COMMAND = {
    .name = "refresh",
    .summary = "take a new copy of the heap",
    .example = "refresh",
    .run = run_refresh,
};

const struct command QUIT_COMMAND = {
    .name = "quit",
    .summary = "leave the shell",
    .example = "quit",
    .run = run_quit,
};
