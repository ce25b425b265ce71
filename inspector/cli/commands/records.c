#include "inspector/cli/commands/records.h"

const struct records *call_records(struct call *call)
{
    if (!call_inspect(call, (struct plan){.parts = PART_RECORDS}))
        return NULL;
    const struct heap *heap = call->inspection->heap;
    if (heap->records.are_supported)
        return &heap->records;
    error_set(call->error, "%s keeps no records of allocations or promotions", heap->runtime_name);
    error_remedy(call->error, "`sites --seconds 10` samples the allocations of a running process");
    return NULL;
}

bool show_record_table(const struct call *call, const char *what, struct record_table table)
{
    if (call->json) {
        emit_boolean(call->json, "enabled", table.is_enabled);
        emit_unsigned(call->json, "dropped", table.dropped);
        return true;
    }
    if (!table.is_enabled)
        output_line(call->output,
                    "The program has not turned on the recording of %s; see tenure(3).", what);
    else if (table.dropped)
        output_line(call->output, "%s dropped for lack of room.",
                    label_counted(table.dropped, "record was", "records were").text);
    return table.is_enabled;
}
