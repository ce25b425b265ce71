#include "inspector/cli/commands/records.h"

#include <errno.h>

static const char *const KINDS[] = {"allocated", "moved", "pinned",
                                    "promoted",  "died",  "dead-referrer"};

static void emit_trace(const struct call *call, const struct records *records, uint64_t id)
{
    struct emitter *json = call->json;
    emit_unsigned(json, "id", id);
    emit_array(json, "events");
    VECTOR_EACH(event, &records->trace_events) {
        if (event->id != id)
            continue;
        emit_object(json, NULL);
        emit_string(json, "kind", KINDS[event->kind]);
        emit_unsigned(json, "collection", event->collection);
        emit_address(json, "address", event->address);
        emit_string(json, "class", event->class_name);
        if (event->kind == TRACE_DEAD_REFERRER)
            emit_unsigned(json, "offset", event->offset);
        emit_object_end(json);
    }
    emit_array_end(json);
}

static void print_traced_ids(const struct call *call, const struct records *records, uint64_t id)
{
    text_buffer others = {0};
    struct map seen = {0};
    VECTOR_EACH(event, &records->trace_events)
        if (seen.count < call->output->row_limit && map_add(&seen, event->id))
            text_format(&others, "%s%" PRIu64, others.count ? ", " : " There are events for ",
                        event->id);
    output_line(call->output, "Nothing is recorded for allocation %" PRIu64 ".%s%s", id,
                text_string(&others), others.count ? "." : "");
    map_free(&seen);
    vector_free(&others);
}

static void print_trace(const struct call *call, const struct records *records, uint64_t id)
{
    struct table table = table_begin(call->output, ">Collection\tEvent\tAddress\tClass");
    VECTOR_EACH(event, &records->trace_events) {
        char offset[48] = "";
        if (event->kind == TRACE_DEAD_REFERRER)
            snprintf(offset, sizeof offset, ", at offset %" PRIu64, event->offset);
        if (event->id == id)
            table_row(&table, "%s\t%s\t%s\t%s%s", label_count(event->collection).text,
                      KINDS[event->kind], label_address(call->output, event->address).text,
                      event->class_name, offset);
    }
    if (!table.rows)
        print_traced_ids(call, records, id);
    table_end(&table, 0);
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
    if (show_record_table(call, "traces", records->trace_table))
        (call->json ? emit_trace : print_trace)(call, records, id);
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
