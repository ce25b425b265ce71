// What the commands that show a collector's own records have in common.
#ifndef INSPECTOR_CLI_COMMANDS_RECORDS_H
#define INSPECTOR_CLI_COMMANDS_RECORDS_H

#include "inspector/cli/commands.h"
#include "inspector/cli/render/table.h"

// Fails if the collector keeps no records at all.
const struct records *call_records(struct call *call);

// Says whether the table is on and how much it dropped. In text, returns whether to go on.
bool show_record_table(const struct call *call, const char *what, struct record_table table);
// Makes the answer partial if any were dropped.
void report_dropped_records(struct call *call, uint64_t dropped, const char *consequence);

#endif
