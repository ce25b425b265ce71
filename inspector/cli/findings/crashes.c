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

static void append_exception(struct worded_finding *words, text_buffer *text,
                             const struct exception_summary *exception)
{
    vector_push(&words->exceptions, exception);
    text_format(text, "%s", exception->class_name);
    if (exception->message && words->may_quote)
        text_format(text, " (\"%s\")", exception->message);
    else if (exception->message)
        text_format(text, " (its message is withheld without --strings)");
    if (exception->method) {
        text_format(text, ", thrown in ");
        append_method_name(text, exception->method);
    }
    append_line(text, &exception->source);
    text_format(text, ".");
}

static void add_fail_fast(struct worded_finding *words, const struct crash *crash)
{
    text_buffer *text =
        add_sentence(&words->details, "The program ended itself with Environment.FailFast");
    if (crash->message && words->may_quote)
        text_format(text, ", saying \"%s\"", crash->message);
    else if (crash->message)
        text_format(text, " (its message is withheld without --strings)");
    text_format(text, ".");
    if (crash->exception.class_name)
        append_exception(words, add_sentence(&words->details, "As the cause it gave a "),
                         &crash->exception);
}

static void add_candidates(sentence_list *sentences, const struct lost_callback *lost)
{
    size_t named = min_u64(lost->candidate_count, CALLBACKS_TOLD);
    text_buffer *text = add_sentence(sentences, "Of the program's delegates, the likeliest %s ",
                                     named > 1 ? "are" : "is");
    for (size_t i = 0; i < named; i++)
        text_format(text, "%sa %s for %s",
                    !i                               ? ""
                    : i + 1 == lost->candidate_count ? " and "
                                                     : ", ",
                    lost->candidates[i].delegate_class, lost->candidates[i].method);
    if (named < lost->candidate_count)
        text_format(text, " and %zu more", lost->candidate_count - named);
    text_format(text, ".");
}

static void add_lost_callback(sentence_list *sentences, const struct lost_callback *lost)
{
    text_buffer *text = add_sentence(sentences, "Native code");
    if (lost->entry)
        text_format(text, ", entered through %s,", lost->entry);
    if (!lost->is_certain)
        text_format(text, " called an address that is in no library and no method. The usual cause "
                          "is a callback whose delegate had been garbage collected.");
    else if (lost->method)
        text_format(text, " called a delegate for %s that had been garbage collected.",
                    lost->method);
    else
        text_format(text, " called a delegate that had been garbage collected.");
    if (lost->candidate_count)
        add_candidates(sentences, lost);
    add_sentence(sentences, "A function pointer does not keep its delegate alive: keep the "
                            "delegate in a field for as long as native code may call it.");
}

static void add_cleaned_call(sentence_list *sentences, const struct frame *call)
{
    if (call->returns_text) {
        add_sentence(sentences,
                     "%s is declared to return string, so the marshaller freed the text that it "
                     "returned, and free() crashed.",
                     call->method.full_name);
        add_sentence(sentences, "If that text is the library's own, declare the result as IntPtr "
                                "and use Marshal.PtrToStringAnsi.");
    } else {
        add_sentence(sentences,
                     "After the call to %s the marshaller freed a string or a buffer among its "
                     "arguments, and free() crashed.",
                     call->method.full_name);
        add_sentence(sentences,
                     "If that is an out or ref string that the library owns, declare it as IntPtr "
                     "and use Marshal.PtrToStringAnsi. Otherwise the call has freed it already, "
                     "or written past its end.");
    }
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
        add_fail_fast(words, crash);
    else if (crash->callback.is_found)
        add_lost_callback(&words->details, &crash->callback);
    else if (crash->cleaned_call)
        add_cleaned_call(&words->details, crash->cleaned_call);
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

void write_unhandled_exception(struct worded_finding *words, const struct inspection *inspection,
                               const void *subject)
{
    const struct unhandled_exception *found = subject;
    text_format(&words->headline, "Thread ");
    append_thread(&words->headline, inspection->heap, found->thread);
    text_format(&words->headline, " is ending the process with an unhandled ");
    append_exception(words, &words->headline, &found->chain[0]);
    for (size_t i = 1; i < found->count; i++)
        append_exception(words,
                         add_sentence(&words->details, "%s was caused by ", i > 1 ? "That" : "It"),
                         &found->chain[i]);
    if (found->recursion.repeats > 2)
        add_recursion(&words->details, found->thread, found->recursion);
    if (found->callback.is_found)
        add_lost_callback(&words->details, &found->callback);
    if (found->hoard) {
        text_buffer *text = add_sentence(&words->details, "The most memory, %s, is held by ",
                                         label_size(found->hoard->retained).text);
        append_holder(text, inspection->graph, &found->hoard->blame);
        text_format(text, ".");
    }
    text_format(&words->next, found->hoard ? "retained" : "exceptions");
}
