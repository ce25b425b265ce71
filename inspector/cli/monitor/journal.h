// The lines that `monitor` writes.
#ifndef INSPECTOR_CLI_MONITOR_JOURNAL_H
#define INSPECTOR_CLI_MONITOR_JOURNAL_H

#include "inspector/analysis/monitor/samples.h"
#include "inspector/analysis/monitor/trend.h"
#include "inspector/cli/call.h"

enum followed {
    FOLLOWED_RESIDENT,
    FOLLOWED_MANAGED,
    FOLLOWED_NATIVE,
    FOLLOWED_THREADS,
    FOLLOWED_DESCRIPTORS,
    FOLLOWED_COUNT,
};

struct journal {
    struct call *call;
    bool is_terminal;
    uint64_t rows, began_ns;
    struct trend trends[FOLLOWED_COUNT];
};

// What was done about one sample. Zero-initialise; the strings are in `arena`, fit to be shown.
struct entry {
    double pause_ms;
    const char *trigger; // what a save was for
    const char *saved, *diagnosis;
    uint64_t saved_bytes;
    const char *headline; // of the diagnosis
    const char *failure;
    struct arena arena;
};

struct journal journal_begin(struct call *call);
void journal_write(struct journal *journal, const struct sample *sample, const struct entry *entry);
// `end` is NULL if the process has started another program.
void journal_write_end(struct journal *journal, const struct sample *last,
                       const struct process_end *end);
// In text, the course of each figure over the whole run.
void journal_summarise(const struct journal *journal);

#endif
