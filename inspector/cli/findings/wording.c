#include "inspector/cli/findings/wording.h"

#include "inspector/cli/lacks.h"

#include <ctype.h>

static const struct {
    const char *title;
    const char *topic; // in a list of what was examined, or could not be
    finding_writer *write;
} KINDS[FINDING_KIND_COUNT] = {
    [FINDING_CRASH] = {"Crash", "crashes", write_crash},
    [FINDING_EXCEPTION] = {"Unhandled exception", "crashes", write_unhandled_exception},
    [FINDING_OUT_OF_MEMORY] = {"Out of memory", "running out of memory", write_memory_shortage},
    [FINDING_DEADLOCK] = {"Deadlock", "deadlocks", write_deadlock},
    [FINDING_BLOCKED_CONTEXT] = {"Deadlock", "deadlocks", write_blocked_context},
    [FINDING_ASYNC_DEADLOCK] = {"Deadlock", "deadlocks", write_stall},
    [FINDING_POSSIBLE_DEADLOCK] = {"Possible deadlock", "stalls", write_deadlock},
    [FINDING_STUCK_COLLECTION] = {"Stuck collection", "stalls", write_stuck_collection},
    [FINDING_SPIN] = {"Endless loop", "endless loops", write_spin},
    [FINDING_DESCRIPTORS] = {"Descriptors", "descriptors", write_descriptor_shortage},
    [FINDING_STALL] = {"Stall", "stalls", write_stall},
    [FINDING_BLOCKED_CHILD] = {"Blocked child process", "child processes", write_stall},
    [FINDING_NO_CONNECTION] = {"Connection limit", "stalls", write_no_connection},
    [FINDING_LOST_SIGNAL] = {"Lost signal", "stalls", write_lost_signal},
    [FINDING_STARVED_POOL] = {"Starved pool", "stalls", write_starved_pool},
    [FINDING_BLOCKED_FINALIZER] = {"Blocked finalizer", "stalls", write_blocked_finalizer},
    [FINDING_CONTENTION] = {"Contention", "lock contention", write_contention},
    [FINDING_EXCEPTIONS] = {"Many exceptions", "storms of exceptions", write_exception_storm},
    [FINDING_THREADS] = {"Many threads", "too many threads", write_thread_group},
    [FINDING_LEAK] = {"Leak suspect", "leaks", write_leak},
    [FINDING_DOMAINS] = {"App domains", "app domains", write_domains},
    [FINDING_ASSEMBLIES] = {"Assemblies", "repeated assemblies", write_assembly_group},
    [FINDING_NATIVE] = {"Native memory", "native memory", write_native_cause},
    [FINDING_PINS] = {"Pins", "pins", write_pin_pressure},
    [FINDING_WASTE] = {"Waste", "waste", write_waste},
    [FINDING_BUSY] = {"Busy thread", "busy threads", write_busy_threads},
    [FINDING_MAIN_RETURNED] = {"Main has returned", "stalls", write_main_returned},
    [FINDING_AWAITED_SIGNALS] = {"Waiting threads", "stalls", write_awaited_signals},
};

struct worded_finding finding_word(const struct diagnosis *diagnosis, const struct finding *finding,
                                   bool may_quote)
{
    struct worded_finding words = {finding_kind_name(finding->kind),
                                   .title = KINDS[finding->kind].title, .may_quote = may_quote,
                                   .is_note = finding->is_note};
    KINDS[finding->kind].write(&words, diagnosis->inspection, finding->subject);
    return words;
}

void append_topics(text_buffer *text, kind_set kinds)
{
    const char *topics[FINDING_KIND_COUNT];
    size_t count = 0;
    for (enum finding_kind kind = 0; kind < FINDING_KIND_COUNT; kind++) {
        bool is_new = kinds_have(kinds, kind);
        for (size_t i = 0; i < count; i++)
            is_new = is_new && strcmp(topics[i], KINDS[kind].topic) != 0;
        if (is_new)
            topics[count++] = KINDS[kind].topic;
    }
    for (size_t i = 0; i < count; i++)
        text_format(text, "%s%s", !i ? "" : i + 1 < count ? ", " : " and ", topics[i]);
}

void append_unchecked(text_buffer *text, const struct diagnosis *diagnosis,
                      const struct unchecked *unchecked)
{
    append_topics(text, unchecked->kinds);
    text_format(text, ": %s",
                unchecked->lacking ? lack_in_words(diagnosis->inspection->heap, unchecked->lacking)
                                   : unchecked->reason);
}

void worded_finding_free(struct worded_finding *words)
{
    vector_free(&words->headline);
    sentences_free(&words->details);
    vector_free(&words->next);
    vector_free(&words->threads);
    vector_free(&words->exceptions);
}

void words_suggest_thread(struct worded_finding *words, const struct heap_thread *thread)
{
    text_format(&words->next, "threads %d", thread->tid);
    vector_push(&words->threads, thread);
}

// The argument is the target's text, and will be pasted into a shell.
void words_suggest(struct worded_finding *words, const char *command, const char *argument)
{
    bool is_plain = true;
    for (const char *at = argument; *at; at++)
        is_plain = is_plain && (isalnum((unsigned char)*at) || strchr("._", *at));
    text_format(&words->next, "%s %s%s", command, *argument == '-' ? "-- " : "",
                is_plain ? "" : "'");
    for (; *argument; argument++) {
        if (*argument == '\'')
            text_format(&words->next, "'\\''");
        else
            text_append(&words->next, argument, 1);
    }
    text_format(&words->next, "%s", is_plain ? "" : "'");
}
