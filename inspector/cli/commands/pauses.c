#include "inspector/analysis/profile/pause_watch.h"
#include "inspector/cli/commands.h"
#include "inspector/cli/live.h"
#include "inspector/cli/render/columns.h"

// Each line is written as its pause ends, so the columns cannot be fitted to their contents.
#define LINE_FORMAT "%-12s  %10s  %-10s  %9s  %9s  %10s"

enum {
    NOTABLE_PAUSE_NS = 100000000
};

static void emit_milliseconds(struct emitter *json, const char *key, uint64_t nanoseconds)
{
    char number[32];
    snprintf(number, sizeof number, "%.3f", (double)nanoseconds / 1e6);
    emit_literal(json, key, number);
}

static const char *generation_name(const struct pause *pause)
{
    return !pause->collections ? "none" : pause->generation ? "major" : "minor";
}

static void show_pause(struct call *call, const struct pause *pause)
{
    live_begin_event(call);
    emit_unsigned(call->json, "collection", pause->collection);
    emit_literal(call->json, "generation",
                 !pause->collections ? "null"
                 : pause->generation ? "1"
                                     : "0");
    emit_unsigned(call->json, "collections", pause->collections);
    emit_unsigned(call->json, "missed", pause->missed);
    emit_string(call->json, "time", label_timestamp(pause->began_ns).text);
    emit_milliseconds(call->json, "pause_ms", pause->pause_ns);
    emit_milliseconds(call->json, "suspend_ms", pause->suspend_ns);
    if (pause->heap_bytes)
        emit_unsigned(call->json, "heap_bytes", pause->heap_bytes);
    else
        emit_literal(call->json, "heap_bytes", "null");
    if (pause->missed)
        output_line(call->output, "(%s not seen)",
                    label_counted(pause->missed, "collection", "collections").text);
    output_line(call->output, LINE_FORMAT, label_time_of_day(pause->began_ns).text,
                label_count(pause->collection).text, generation_name(pause),
                label_duration(pause->pause_ns).text, label_duration(pause->suspend_ns).text,
                pause->heap_bytes ? label_size(pause->heap_bytes).text : "unknown");
    live_end_event(call);
}

static struct cell bar_cell(const void *row, struct cell_context *context)
{
    const struct duration_summary *pauses = context->data;
    return (struct cell){((const struct duration_bucket *)row)->count,
                         .whole = pauses->fullest_bucket};
}

static const struct column BUCKET_COLUMNS[] = {
    {NULL, "Under", UNIT_NANOSECONDS, MEMBER(struct duration_bucket, below_ns)},
    {NULL, "Pauses", UNIT_COUNT, MEMBER(struct duration_bucket, count)},
    {NULL, "Together", UNIT_NANOSECONDS, MEMBER(struct duration_bucket, total_ns)},
    {NULL, "", UNIT_BAR, .compute = bar_cell},
    {0},
};

static void print_summary(const struct call *call, const struct pause_summary *summary)
{
    const struct output *output = call->output;
    const struct duration_summary *pauses = &summary->pauses;
    if (!pauses->count) {
        output_line(output, "No pause %s in %s.", summary->missed ? "was seen" : "ended",
                    label_duration(summary->watched_ns).text);
        return;
    }
    output_section(output, NULL);
    render_whole_table(call, NULL, BUCKET_COLUMNS, ROWS(&pauses->buckets), pauses);
    output_section(output, NULL);
    output_line(output, "%s (%s major): median %s, 90%% within %s, 99%% within %s, longest %s.",
                label_counted(pauses->count, "pause", "pauses").text,
                label_count(summary->major_pauses).text, label_duration(pauses->median_ns).text,
                label_duration(pauses->p90_ns).text, label_duration(pauses->p99_ns).text,
                label_duration(pauses->longest_ns).text);
    output_styled(output, STYLE_HEADING,
                  "Paused for %s%s of %s (%s); %s of that went to stopping threads.",
                  summary->missed ? "at least " : "", label_duration(pauses->total_ns).text,
                  label_duration(summary->watched_ns).text,
                  label_share(pauses->total_ns, summary->watched_ns).text,
                  label_share(summary->suspend_ns, pauses->total_ns).text);
}

static void report_troubles(struct call *call, const struct pause_summary *summary)
{
    if (summary->unfinished_ns >= NOTABLE_PAUSE_NS)
        complain("a pause has lasted %s so far%s", label_duration(summary->unfinished_ns).text,
                 summary->is_still_suspending
                     ? ", and some thread has yet to stop; `threads` shows what each is doing"
                     : "");
    if (summary->missed)
        complain("partial answer: the pauses of at least %s passed unseen",
                 label_counted(summary->missed, "collection", "collections").text);
    if (summary->loss.cause[0])
        complain("partial answer: %s", summary->loss.cause);
    call->is_partial |= summary->missed || summary->loss.cause[0];
}

static void follow(struct call *call, struct pause_watch *watch)
{
    complain("timing the pauses of process %d%s", (int)call->session->settings.pid,
             call_has(call, "count") || call_has(call, "seconds") ? "" : "; Ctrl-C ends it");
    struct pause pause;
    for (bool is_first = true; pause_watch_next(watch, &pause); is_first = false) {
        if (is_first)
            output_styled(call->output, STYLE_HEADING, LINE_FORMAT, "Began", "Collection",
                          "Generation", "Pause", "Stopping", "Heap");
        show_pause(call, &pause);
    }
    struct pause_summary summary = pause_watch_stop(watch);
    print_summary(call, &summary);
    fflush(call->output->stream);
    report_troubles(call, &summary);
    vector_free(&summary.pauses.buckets);
}

static bool run_pauses(struct call *call)
{
    if (call->session->settings.core) {
        error_usage(call->error, "pauses needs a running process");
        return error_remedy(call->error, "`summary` shows the total time of all pauses so far");
    }
    struct decoder *decoder = session_decoder(call->session, call->error);
    if (!decoder)
        return false;
    uint64_t span_ns = call_has(call, "seconds")
                           ? call_number(call, "seconds", 0) * NANOSECONDS_PER_SECOND
                           : UINT64_MAX;
    struct interrupt_handlers handlers = live_catch_interrupts();
    struct pause_watch *watch =
        pause_watch_start(decoder, call_number(call, "count", UINT64_MAX), span_ns, call->error);
    bool has_started = watch;
    if (has_started)
        follow(call, watch);
    live_release_interrupts(&handlers);
    call->writes_own_json = true;
    return has_started;
}

const struct command PAUSES_COMMAND = {
    .name = "pauses",
    .options = {{"count", "N", "Stop after N pauses", .least = 1, .most = INT64_MAX},
                {"seconds", "N", "Follow the process for N seconds", .least = 1,
                 .most = MAX_SECONDS}},
    .summary = "each stop of the world, as it happens",
    .example = "pauses --seconds 60",
    .run = run_pauses,
};
