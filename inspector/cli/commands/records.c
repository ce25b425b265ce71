#include "inspector/cli/commands/records.h"

const struct records *call_records(struct call *call)
{
    if (!call_inspect(call, (struct plan){.parts = PART_RECORDS}))
        return NULL;
    const struct heap *heap = call->inspection->heap;
    if (heap->records.are_supported)
        return &heap->records;
    error_set(call->error, "%s keeps no records of allocations or promotions", heap->runtime_name);
    // Allocations are sampled where a thread takes more of the nursery.
    error_remedy(call->error,
                 heap->lacks & PART_NURSERY
                     ? "`diff` shows what grows, and `cpu` who allocates most"
                     : "`sites --seconds 10` samples the allocations of a running process");
    return NULL;
}

bool show_record_table(const struct call *call, const char *what, struct record_table table)
{
    emit_boolean(call->json, "enabled", table.is_enabled);
    emit_unsigned(call->json, "dropped", table.dropped);
    if (!table.is_enabled)
        output_line(call->output,
                    "The program has not turned on the recording of %s; see tenure(3).", what);
    return table.is_enabled || call->json;
}

void report_dropped_records(struct call *call, uint64_t dropped, const char *consequence)
{
    if (dropped)
        values_add_gap(call_values(call), "the collector had no room for %s, so %s",
                       label_counted(dropped, "record", "records").text, consequence);
}
