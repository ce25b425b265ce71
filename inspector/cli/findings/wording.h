// Findings in plain words, for `diagnose` and for the report.
#ifndef INSPECTOR_CLI_FINDINGS_WORDING_H
#define INSPECTOR_CLI_FINDINGS_WORDING_H

#include "inspector/analysis/findings/crash_findings.h"
#include "inspector/cli/render/blame.h"

struct worded_finding {
    const char *kind;  // as in JSON
    const char *title; // a word or two, for the report
    bool may_quote;    // the contents of the program's strings, which a report has only on request
    bool is_note;      // so it is told as a fact, and accuses nobody
    text_buffer headline;  // one sentence that names the culprit
    sentence_list details; // the evidence, and what to do
    text_buffer next;      // the command that shows more, with its arguments quoted for a shell
    const struct suspect *suspect; // whose paths are shown with it; may be NULL
    const struct blame *blame;     // or one path, where there is no suspect
    thread_list threads;           // whose stacks are its evidence, as are those of
    VECTOR(const struct exception_summary *) exceptions;
    const char *growing; // of a leak, in JSON: "true", "false" or "null"
};

struct worded_finding finding_word(const struct diagnosis *diagnosis, const struct finding *finding,
                                   bool may_quote);
void worded_finding_free(struct worded_finding *words);

// "deadlocks, stalls and leaks".
void append_topics(text_buffer *text, kind_set kinds);
// "descriptors: a core does not list them".
void append_unchecked(text_buffer *text, const struct diagnosis *diagnosis,
                      const struct unchecked *unchecked);

// Each kind of finding has one of these.
typedef void finding_writer(struct worded_finding *words, const struct inspection *inspection,
                            const void *subject);
finding_writer write_crash, write_unhandled_exception;
finding_writer write_stall, write_contention, write_no_connection, write_lost_signal,
    write_awaited_signals, write_main_returned;
finding_writer write_deadlock, write_blocked_context, write_stuck_collection, write_starved_pool,
    write_blocked_finalizer;
finding_writer write_spin, write_exception_storm, write_busy_threads;
finding_writer write_memory_shortage, write_descriptor_shortage, write_thread_group,
    write_assembly_group;
finding_writer write_leak, write_domains, write_native_cause, write_pin_pressure, write_waste;

// Makes a sentence of words that were made for the middle of one.
void finish_sentence(text_buffer *text, const char *ending);
// Sets `next` to a command and one argument.
void words_suggest(struct worded_finding *words, const char *command, const char *argument);
// The same for a thread, which also joins the evidence.
void words_suggest_thread(struct worded_finding *words, const struct heap_thread *thread);

#endif
