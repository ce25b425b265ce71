#include "inspector/analysis/findings/crash_findings.h"
#include "inspector/cli/findings/wording.h"
#include "inspector/cli/render/source.h"
#include "inspector/cli/threads/words.h"

enum {
    RECURSIVE_METHODS_NAMED = 6
};

static void add_recursion(sentence_list *sentences, const struct heap_thread *thread,
                          struct frame_run run)
{
    size_t named = min_u64(run.period, RECURSIVE_METHODS_NAMED);
    text_buffer *text = add_sentence(sentences, "The recursion is in ");
    for (size_t i = 0; i < named; i++)
        text_format(text, "%s%s",
                    !i                    ? ""
                    : i + 1 == run.period ? " and "
                                          : ", ",
                    thread->frames.items[run.first + i].name);
    text_format(text, "%s", named < run.period ? " and more" : "");
    const struct frame *entry = recursion_entry(thread, run);
    if (entry) {
        text_format(text, ", entered from ");
        append_frame(text, entry);
    }
    text_format(text, ".");
    add_sentence(sentences, "Give it a limit, or make it a loop.");
}

void write_crash(struct worded_finding *words, const struct inspection *inspection,
                 const void *subject)
{
    const struct crash *crash = subject;
    const struct heap_thread *thread = crash->thread;
    text_format(&words->headline, "Thread ");
    append_thread(&words->headline, inspection->heap, thread);
    text_format(&words->headline, " crashed: it ");
    append_fault(&words->headline, thread);
    text_format(&words->headline, ".");
    const char *call = foreign_call(thread, thread->fault.frame);
    if (thread->fault.is_stack_overflow && crash->recursion.repeats > 2)
        add_recursion(&words->details, thread, crash->recursion);
    else if (crash->is_fail_fast)
        add_sentence(&words->details, "The program ended itself with Environment.FailFast.");
    else if (call)
        add_sentence(
            &words->details,
            "That is native code, entered through %s: check the arguments of that call and "
            "its DllImport declaration.",
            call);
    else if (thread->fault.has_address && thread->fault.address < PAGE_BYTES)
        add_sentence(&words->details, "An address this low means a null pointer.");
    words_suggest_thread(words, thread);
}

static void append_exception(text_buffer *text, const struct exception_summary *exception,
                             bool may_quote)
{
    text_format(text, "%s", exception->class_name);
    if (exception->message && may_quote)
        text_format(text, " (\"%s\")", exception->message);
    if (exception->method)
        text_format(text, ", thrown in %s", exception->method);
    append_line(text, &exception->source);
    text_format(text, ".");
}

void write_unhandled_exception(struct worded_finding *words, const struct inspection *inspection,
                               const void *subject)
{
    const struct unhandled_exception *found = subject;
    text_format(&words->headline, "Thread ");
    append_thread(&words->headline, inspection->heap, found->thread);
    text_format(&words->headline, " is ending the process with an unhandled ");
    append_exception(&words->headline, &found->chain[0], words->may_quote);
    for (size_t i = 1; i < found->count; i++)
        append_exception(add_sentence(&words->details, "%s was caused by ", i > 1 ? "That" : "It"),
                         &found->chain[i], words->may_quote);
    text_format(&words->next, "exceptions");
}
