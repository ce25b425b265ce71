#include "inspector/cli/findings/wording.h"

#include <ctype.h>

static const struct {
    const char *kind, *title;
    finding_writer *write;
} KINDS[FINDING_KIND_COUNT] = {
    [FINDING_CRASH] = {"crash", "Crash", write_crash},
    [FINDING_EXCEPTION] = {"exception", "Unhandled exception", write_unhandled_exception},
    [FINDING_DEADLOCK] = {"deadlock", "Deadlock", write_deadlock},
    [FINDING_BLOCKED_CONTEXT] = {"deadlock", "Deadlock", write_blocked_context},
    [FINDING_POSSIBLE_DEADLOCK] = {"stall", "Possible deadlock", write_deadlock},
    [FINDING_STUCK_COLLECTION] = {"stuck-collection", "Stuck collection", write_stuck_collection},
    [FINDING_STARVED_POOL] = {"starved-pool", "Starved pool", write_starved_pool},
    [FINDING_BLOCKED_FINALIZER] = {"blocked-finalizer", "Blocked finalizer",
                                   write_blocked_finalizer},
    [FINDING_LEAK] = {"leak", "Leak suspect", write_leak},
    [FINDING_DOMAINS] = {"leak", "App domains", write_domains},
    [FINDING_NATIVE] = {"native", "Native memory", write_native_excess},
    [FINDING_PINS] = {"pins", "Pins", write_pin_pressure},
    [FINDING_WASTE] = {"waste", "Waste", write_waste},
};

struct worded_finding finding_word(const struct diagnosis *diagnosis, const struct finding *finding,
                                   bool may_quote)
{
    struct worded_finding words = {KINDS[finding->kind].kind, .title = KINDS[finding->kind].title,
                                   .may_quote = may_quote};
    KINDS[finding->kind].write(&words, diagnosis->inspection, finding->subject);
    return words;
}

void worded_finding_free(struct worded_finding *words)
{
    vector_free(&words->headline);
    sentences_free(&words->details);
    vector_free(&words->next);
}

void words_suggest_thread(struct worded_finding *words, const struct heap_thread *thread)
{
    text_format(&words->next, "threads %d", thread->tid);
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
