#include "inspector/cli/commands.h"
#include "inspector/cli/render/columns.h"
#include "inspector/decoder/detect/candidates.h"

#include <pwd.h>

static struct cell user_cell(const void *row, struct cell_context *context)
{
    uid_t user = ((const struct candidate *)row)->process.user;
    const struct passwd *entry = getpwuid(user);
    if (entry)
        text_append_printable(&context->scratch, entry->pw_name, strlen(entry->pw_name));
    else
        text_format(&context->scratch, "%u", (unsigned)user);
    return (struct cell){.text = text_string(&context->scratch)};
}

static struct cell inner_pid_cell(const void *row, struct cell_context *context)
{
    (void)context;
    const struct listed_process *process = &((const struct candidate *)row)->process;
    return (struct cell){.number = process->inner_pid, .is_absent = !process->is_in_container};
}

static bool run_ps(struct call *call)
{
    struct candidates candidates = candidates_find();
    bool has_containers = false;
    VECTOR_EACH(candidate, &candidates.list)
        has_containers |= candidate->process.is_in_container;
    const struct column columns[] = {
        {"pid", "PID", UNIT_NUMBER, MEMBER(struct candidate, process.pid)},
        {"container_pid", has_containers ? "In container" : NULL, UNIT_NUMBER,
         .compute = inner_pid_cell},
        {"user", "User", UNIT_TEXT, .compute = user_cell},
        {"runtime", "Runtime", UNIT_TEXT, MEMBER(struct candidate, runtime)},
        {"version", "Version", UNIT_TEXT, MEMBER(struct candidate, version)},
        {"resident", "Resident", UNIT_BYTES, MEMBER(struct candidate, process.resident)},
        {"command", "Command", UNIT_TEXT, MEMBER(struct candidate, process.command)},
        {0},
    };
    render_table(call, "processes", columns, ROWS(&candidates.list), NULL);
    emit_unsigned(call->json, "refused", candidates.refused);
    if (!candidates.list.count)
        output_line(call->output, "No process%s runs on Mono's SGen or on libtenure.",
                    candidates.refused ? " that you may read" : "");
    if (candidates.refused)
        output_styled(call->output, STYLE_FAINT, "%s could not be looked into; try sudo.",
                      label_counted(candidates.refused, "process", "processes").text);
    candidates_free(&candidates);
    return true;
}

const struct command PS_COMMAND = {
    .name = "ps",
    .summary = "the processes that pinspect can read",
    .example = "ps",
    .run = run_ps,
};
