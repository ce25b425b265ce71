#include "inspector/cli/monitor/journal.h"

#include "inspector/cli/live.h"
#include "inspector/cli/render/table.h"
#include "support/clock.h"

#include <langinfo.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ROWS_PER_HEADING = 22,
    LEVELS = 8,
    ROW_POINTS = TREND_POINTS / 2, // so that a row fits 80 columns
    // A picture spans at least this part of its highest value, so that noise looks flat.
    FLAT_DIVISOR = 10,
};

static const char *const FOLLOWED_NAMES[] = {"Resident", "Managed", "Native", "Threads",
                                             "Descriptors"};

static const char *const SIGNAL_NAMES[] = {
    [SIGHUP] = "SIGHUP",   [SIGINT] = "SIGINT",   [SIGABRT] = "SIGABRT", [SIGBUS] = "SIGBUS",
    [SIGKILL] = "SIGKILL", [SIGSEGV] = "SIGSEGV", [SIGTERM] = "SIGTERM"};

struct journal journal_begin(struct call *call)
{
    return (struct journal){call, isatty(fileno(call->output->stream)),
                            .began_ns = clock_nanoseconds()};
}

static bool has_unicode(void)
{
    return strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
}

static struct label label_picture(const struct trend *trend, size_t most_points)
{
    static const char *const BARS[2][LEVELS] = {{"_", ".", ":", "-", "=", "+", "*", "#"},
                                                {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"}};
    uint64_t least = trend->peak;
    for (size_t i = 0; i < trend->point_count; i++)
        least = min_u64(least, trend->points[i]);
    uint64_t span = max_u64(trend->peak - least, trend->peak / FLAT_DIVISOR) + 1;
    struct label label = {""};
    char *end = label.text;
    size_t step = trend->point_count > most_points ? 2 : 1;
    for (size_t i = 0; i < trend->point_count; i += step) {
        uint64_t value = max_u64(trend->points[i], trend->points[i + step - 1]);
        end = stpcpy(end, BARS[has_unicode()][(value - least) * LEVELS / span]);
    }
    return label;
}

static struct label label_figure(enum followed which, uint64_t value)
{
    return which < FOLLOWED_THREADS ? label_size(value) : label_count(value);
}

// A change of under a hundredth gets no arrow.
static const char *arrow(const struct journal *journal, const struct trend *trend, uint64_t value)
{
    static const char *const ARROWS[2][2] = {{"v", "^"}, {"↓", "↑"}};
    uint64_t distance = max_u64(value, trend->last) - min_u64(value, trend->last);
    return journal->is_terminal && trend->samples && distance > trend->last / 100
               ? ARROWS[has_unicode()][value > trend->last]
               : " ";
}

// A log needs the date, and a terminal the room.
static struct label label_moment(const struct journal *journal, uint64_t time_ns)
{
    struct label label =
        journal->is_terminal ? label_time_of_day(time_ns) : label_timestamp(time_ns);
    if (journal->is_terminal)
        label.text[strcspn(label.text, ".")] = '\0';
    return label;
}

static void print_row(struct journal *journal, const struct sample *sample)
{
    static const int WIDTHS[] = {9, 9, 9, 6, 4};
    const struct output *output = journal->call->output;
    const uint64_t values[] = {sample->resident, sample->managed, sample->native, sample->threads,
                               sample->descriptors};
    struct label time = label_moment(journal, sample->time_ns);
    if (journal->is_terminal ? journal->rows % ROWS_PER_HEADING == 0 : !journal->rows)
        output_styled(output, STYLE_HEADING,
                      "%-*s  Resident    Managed     Native Threads   FDs  CPU GCs Paused%s",
                      (int)strlen(time.text), "Time", journal->is_terminal ? " Trend" : "");
    journal->rows++;
    text_buffer row = {0};
    for (size_t i = 0; i < FOLLOWED_COUNT; i++) {
        text_format(&row, " %*s%s", WIDTHS[i], label_figure(i, values[i]).text,
                    arrow(journal, &journal->trends[i], values[i]));
        trend_add(&journal->trends[i], values[i]);
    }
    text_format(&row, "%3.0f%% %3" PRIu64, 100 * sample->cpu, sample->new_collections);
    if (sample->lacks_paused)
        text_format(&row, " %6s", "?");
    else
        text_format(&row, " %5.1f%%", 100 * sample->paused);
    if (journal->is_terminal)
        text_format(&row, " %s",
                    label_picture(&journal->trends[FOLLOWED_RESIDENT], ROW_POINTS).text);
    output_line(output, "%s%s", time.text, row.items);
    vector_free(&row);
}

static struct label label_decimal(double number)
{
    struct label label;
    snprintf(label.text, sizeof label.text, "%.4f", number);
    return label;
}

static void emit_sample(struct emitter *json, const struct sample *sample, uint64_t time_ns)
{
    emit_string(json, "time", label_timestamp(time_ns).text);
    emit_unsigned(json, "resident", sample->resident);
    emit_unsigned(json, "managed", sample->managed);
    emit_unsigned(json, "native", sample->native);
    emit_unsigned(json, "files", sample->files);
    emit_boolean(json, "estimated", sample->is_estimated);
    emit_unsigned(json, "threads", sample->threads);
    emit_unsigned(json, "descriptors", sample->descriptors);
    emit_literal(json, "cpu", label_decimal(sample->cpu).text);
    emit_unsigned(json, "collections", sample->collections);
    emit_literal(json, "paused",
                 sample->lacks_paused ? "null" : label_decimal(sample->paused).text);
}

static void show_entry(const struct call *call, const struct entry *entry)
{
    if (entry->pause_ms > 0)
        emit_literal(call->json, "pause_ms", label_decimal(entry->pause_ms).text);
    if (entry->trigger)
        emit_string(call->json, "trigger", entry->trigger);
    if (entry->saved) {
        emit_string(call->json, "saved", entry->saved);
        output_styled(call->output, STYLE_HEADING, "  %s: saved %s (%s)", entry->trigger,
                      entry->saved, label_size(entry->saved_bytes).text);
    }
    if (entry->diagnosis) {
        emit_string(call->json, "diagnosis", entry->diagnosis);
        output_line(call->output, "  %s\n  The whole diagnosis is in %s", entry->headline,
                    entry->diagnosis);
    }
    if (entry->failure)
        emit_string(call->json, "error", entry->failure);
}

void journal_write(struct journal *journal, const struct sample *sample, const struct entry *entry)
{
    struct call *call = journal->call;
    live_begin_event(call);
    if (call->json)
        emit_sample(call->json, sample, sample->time_ns);
    else
        print_row(journal, sample);
    show_entry(call, entry);
    live_end_event(call);
}

static void append_end(text_buffer *text, const struct process_end *end)
{
    int status = end->status;
    if (end->is_kill_in_group) {
        text_format(text, "was killed by the kernel's out-of-memory (OOM) killer");
    } else if (status < 0) {
        text_format(text, "has ended; on this kernel only its parent is told how");
    } else if (WIFEXITED(status)) {
        text_format(text, "exited with status %d", WEXITSTATUS(status));
    } else {
        int signal = WTERMSIG(status);
        if ((size_t)signal < COUNT_OF(SIGNAL_NAMES) && SIGNAL_NAMES[signal])
            text_format(text, "was killed by %s", SIGNAL_NAMES[signal]);
        else
            text_format(text, "was killed by signal %d (%s)", signal, strsignal(signal));
        text_format(text, "%s", WCOREDUMP(status) ? ", and dumped core" : "");
    }
    if (end->is_kill_on_machine)
        text_format(text, "; the kernel's out-of-memory (OOM) killer ended a process just then, "
                          "probably this one");
}

static void emit_end(struct emitter *json, const struct process_end *end)
{
    int status = end->status;
    if (status >= 0 && WIFEXITED(status))
        emit_unsigned(json, "status", WEXITSTATUS(status));
    if (status >= 0 && WIFSIGNALED(status)) {
        emit_unsigned(json, "signal", WTERMSIG(status));
        emit_boolean(json, "core_dumped", WCOREDUMP(status));
    }
    emit_literal(json, "out_of_memory",
                 end->is_kill_in_group     ? "true"
                 : end->is_kill_on_machine ? "null"
                                           : "false");
}

void journal_write_end(struct journal *journal, const struct sample *last,
                       const struct process_end *end)
{
    struct call *call = journal->call;
    uint64_t now = clock_calendar_nanoseconds();
    text_buffer text = {0};
    text_format(&text, "Process %d ", target_pid(call->session->target));
    if (end)
        append_end(&text, end);
    else
        text_format(&text, "has started another program");
    text_format(&text, ".");
    live_begin_event(call);
    emit_sample(call->json, last, now);
    emit_object(call->json, "ended");
    emit_string(call->json, "text", text.items);
    if (end)
        emit_end(call->json, end);
    emit_object_end(call->json);
    output_styled(call->output, end && end->status ? STYLE_BAD : STYLE_HEADING, "%s  %s",
                  label_moment(journal, now).text, text.items);
    live_end_event(call);
    vector_free(&text);
}

static struct label label_elapsed(uint64_t nanoseconds)
{
    uint64_t minutes = nanoseconds / NANOSECONDS_PER_SECOND / 60;
    struct label label = label_duration(nanoseconds);
    if (minutes >= 2)
        snprintf(label.text, sizeof label.text, "%" PRIu64 " h %" PRIu64 " min", minutes / 60,
                 minutes % 60);
    return label;
}

void journal_summarise(const struct journal *journal)
{
    struct output output = *journal->call->output;
    if (journal->rows < 2)
        return;
    output.row_limit = FOLLOWED_COUNT;
    char *headings = memory_format("Over %s\t>First\t>Last\t>Change\t>Peak\tCourse",
                                   label_elapsed(clock_nanoseconds() - journal->began_ns).text);
    output_section(&output, NULL);
    struct table table = table_begin(&output, headings);
    for (size_t i = 0; i < FOLLOWED_COUNT; i++) {
        const struct trend *trend = &journal->trends[i];
        int64_t change = (int64_t)(trend->last - trend->first);
        table_row(
            &table, "%s\t%s\t%s\t%s\t%s\t%s", FOLLOWED_NAMES[i], label_figure(i, trend->first).text,
            label_figure(i, trend->last).text,
            (i < FOLLOWED_THREADS ? label_size_change(change) : label_count_change(change)).text,
            label_figure(i, trend->peak).text, label_picture(trend, TREND_POINTS).text);
    }
    table_end(&table, FOLLOWED_COUNT);
    free(headings);
}
