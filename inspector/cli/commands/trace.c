#include "inspector/analysis/spaces/history.h"
#include "inspector/cli/commands/records.h"
#include "inspector/cli/render/columns.h"

#include <errno.h>

static const char *kind_name(enum trace_kind kind)
{
    static const char *const NAMES[] = {"allocated", "moved", "pinned",
                                        "promoted",  "died",  "dead-referrer"};
    return NAMES[kind];
}

static struct cell slot_offset(const void *row, struct cell_context *context)
{
    (void)context;
    const struct trace_event *event = row;
    return (struct cell){event->offset, .is_absent = event->kind != TRACE_DEAD_REFERRER};
}

static const struct column EVENT_COLUMNS[] = {
    {"collection", "Collection", UNIT_COUNT, MEMBER(struct trace_event, collection)},
    {"kind", "Event", UNIT_TEXT, MEMBER(struct trace_event, kind), .name_of = kind_name},
    {"address", "Address", UNIT_OBJECT, MEMBER(struct trace_event, address)},
    {"class", "Class", UNIT_TEXT, MEMBER(struct trace_event, class_name)},
    {"offset", "At offset", UNIT_NUMBER, .compute = slot_offset},
    {0},
};

static void print_traced_ids(const struct call *call, const struct object_history *history,
                             uint64_t id)
{
    text_buffer others = {0};
    for (size_t i = 0; i < call_rows(call, history->traced_ids.count); i++)
        text_format(&others, "%s%" PRIu64, i ? ", " : " There are events for ",
                    history->traced_ids.items[i]);
    output_line(call->output, "Nothing is recorded for allocation %" PRIu64 ".%s%s", id,
                text_string(&others), others.count ? "." : "");
    vector_free(&others);
}

static bool run_trace(struct call *call)
{
    const char *text = call->arguments[0];
    errno = 0;
    uint64_t id = strtoull(text, NULL, 10);
    if (!*text || text[strspn(text, "0123456789")] || errno) {
        error_usage(call->error, "'%s' is not an allocation number", text);
        return error_remedy(call->error, "give the decimal number that the program asked to trace");
    }
    const struct records *records = call_records(call);
    if (!records)
        return false;
    if (!show_record_table(call, "traces", records->trace_table))
        return true;
    report_dropped_records(call, records->trace_table.dropped, "this trace may lack events");
    struct object_history history = history_of_object(records, id);
    emit_unsigned(call->json, "id", id);
    if (!history.events.count)
        print_traced_ids(call, &history, id);
    render_whole_table(call, "events", EVENT_COLUMNS, ROWS(&history.events), NULL);
    object_history_free(&history);
    return true;
}

const struct command TRACE_COMMAND = {
    .name = "trace",
    .arguments = "ID",
    .least_arguments = 1,
    .most_arguments = 1,
    .summary = "the recorded life of one object",
    .example = "trace 4711",
    .run = run_trace,
};
