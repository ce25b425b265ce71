// Commands from a user at a terminal.
#include "inspector/cli/aliases.h"
#include "inspector/cli/output/meter.h"
#include "inspector/cli/render/describe.h"
#include "inspector/cli/shell/editor.h"
#include "inspector/cli/shell/line.h"
#include "inspector/cli/shell/shell.h"

#include <signal.h>

// Unlike SIG_IGN, a handler is not handed down to the pager.
static void on_signal(int signal_number)
{
    if (signal_number == SIGINT)
        progress_set_cancelled(true);
}

static void greet(const struct session *session)
{
    const struct inspection *copy = session->current;
    struct output output = {.stream = stderr, .has_colour = stream_wants_colour(stderr)};
    char process[32] = "A process";
    if (copy->heap->provenance.pid)
        snprintf(process, sizeof process, "Process %d", (int)copy->heap->provenance.pid);
    output_styled(&output, STYLE_HEADING, "%s, %s %s: %s", process, copy->heap->runtime_name,
                  copy->heap->runtime_version, label_tally(census_total(copy->census)).text);
    if (copy->is_approximate)
        output_line(&output, "Copied with no pause, so every answer is approximate.");
    else if (copy->is_live)
        output_line(&output, "Copied in a pause of %s; the process runs on. `refresh` copies anew.",
                    label_duration((uint64_t)(copy->pause_ms * 1e6)).text);
    output_line(&output, "Try `summary`, `retained` or `pins`. `help` lists the commands.");
}

// Complaints are kept for afterwards, or the pager would hide them.
static void execute_paged(struct session *session, const struct request *request)
{
    char *kept = NULL;
    size_t length = 0;
    FILE *paged = pager_open();
    complaints.stream = open_memstream(&kept, &length);
    enum status status = execute(session, request, paged ? paged : stdout, true);
    bool is_cut_short = progress_is_cancelled();
    meter_clear();
    if (paged)
        fclose(paged);
    if (is_cut_short) {
        // The answer may have stopped anywhere, even inside a colour.
        struct output screen = {.stream = stderr, .has_colour = stream_wants_colour(stderr)};
        output_line(&screen, "%s", output_style(&screen, STYLE_PLAIN));
        if (status != STATUS_CANCELLED)
            complain("cancelled");
    }
    if (complaints.stream) {
        fclose(complaints.stream);
        fputs(kept, stderr);
    }
    complaints.stream = NULL;
    free(kept);
}

static void run_line(struct session *session, struct request request, const char *line)
{
    struct redirection redirection;
    bool is_right = line_parse(line, &request, &redirection);
    if (is_right && is_redirected(&redirection)) {
        execute_redirected(session, &request, &redirection);
    } else if (is_right && request.words.count) {
        // A watch is read as it comes.
        if (is_spelling_of(request.words.items[0], "watch"))
            execute(session, &request, stdout, true);
        else
            execute_paged(session, &request);
    }
    request_free(&request);
}

enum status terminal_run(struct session *session, const struct request *defaults)
{
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGPIPE, &action, NULL);
    struct error error = {0};
    if (!session_refresh(session, &error))
        return fail_with(&error);
    greet(session);
    struct editor *editor = editor_open(session);
    for (const char *line; !session->is_finished && (line = editor_read(editor));)
        run_line(session, *defaults, line);
    editor_close(editor);
    return STATUS_ANSWERED;
}
