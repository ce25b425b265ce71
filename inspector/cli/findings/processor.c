#include "inspector/analysis/dotnet/methods.h"
#include "inspector/analysis/findings/processor_findings.h"
#include "inspector/cli/findings/wording.h"
#include "inspector/cli/render/source.h"
#include "inspector/cli/threads/words.h"

enum {
    THREADS_NAMED = 4
};

// "Threads a and b are"
static void begin_with_threads(text_buffer *text, const struct heap *heap,
                               const thread_list *threads, const char *singular, const char *plural)
{
    text_format(text, "Thread%s ", threads->count > 1 ? "s" : "");
    append_threads(text, heap, threads, THREADS_NAMED);
    text_format(text, " %s", threads->count > 1 ? plural : singular);
}

static void add_processor_use(sentence_list *sentences, const struct heap *heap,
                              const thread_list *threads)
{
    const struct activity *activity = &heap->execution.activity;
    uint64_t recent = 0, total = 0;
    bool is_held_back = true;
    VECTOR_EACH(thread, threads) {
        const struct processor_use *use = &(*thread)->processor;
        recent += min_u64(use->recent_ns, activity->watched_ns);
        total += use->total_ns;
        is_held_back &=
            use->looks_running >= activity->looks && use->recent_ns < activity->watched_ns / 4 * 3;
    }
    if (!total)
        return;
    text_buffer *text = add_sentence(sentences, "%s used %s of processor time",
                                     threads->count > 1 ? "Together they have" : "It has",
                                     label_duration(total).text);
    if (recent)
        text_format(text, ", and now use%s %.0f%% of a processor%s", threads->count > 1 ? "" : "s",
                    100.0 * (double)recent / (double)activity->watched_ns,
                    is_held_back ? "; the rest of the time goes in waiting for one" : "");
    text_format(text, ".");
}

// The methods that they are in, each once.
static void append_places(text_buffer *text, const thread_list *threads)
{
    struct map told = {0};
    VECTOR_EACH(thread, threads) {
        const struct frame *place = program_frame(*thread, 0);
        if (!place || told.count == THREADS_NAMED || !map_add(&told, hash_text(place->name)))
            continue;
        text_format(text, told.count > 1 ? " and in " : " in ");
        append_frame(text, place);
    }
    map_free(&told);
}

void write_spin(struct worded_finding *words, const struct inspection *inspection,
                const void *subject)
{
    const struct spin *spin = subject;
    const struct heap *heap = inspection->heap;
    begin_with_threads(&words->headline, heap, &spin->threads, "spins", "spin");
    text_format(&words->headline, " for ever");
    append_places(&words->headline, &spin->threads);
    text_format(&words->headline, ", on a cycle in the %s", spin->collection.type->name);
    if (spin->field)
        text_format(&words->headline, " in %s", spin->field);
    text_format(&words->headline, ".");
    add_processor_use(&words->details, heap, &spin->threads);
    add_sentence(&words->details, "Its links lead round in a circle, which happens when two "
                                  "threads change a collection without a lock.");
    add_sentence(&words->details,
                 "Take one lock around every use of it%s%s. Only a restart ends "
                 "the loop.",
                 spin->replacement ? ", or use a " : "",
                 spin->replacement ? spin->replacement : "");
    words_suggest_thread(words, spin->threads.items[0]);
}

static void append_site(text_buffer *text, const struct throw_site *site, const char *message)
{
    text_format(text, "%s", site->example.type->name);
    if (message)
        text_format(text, " (\"%s\")", message);
    if (site->callee)
        text_format(text, ", thrown by %s under ", site->callee);
    else
        text_format(text, ", thrown in ");
    append_method_name(text, site->method);
    append_line(text, &site->source);
    if (site->catcher)
        text_format(text, " and caught in %s", site->catcher);
    text_format(text, ".");
}

// A rate from a moment's watch has two digits worth telling.
static uint64_t rounded(uint64_t number)
{
    uint64_t unit = 1;
    while (number / unit >= 100)
        unit *= 10;
    return (number + unit / 2) / unit * unit;
}

void write_exception_storm(struct worded_finding *words, const struct inspection *inspection,
                           const void *subject)
{
    const struct exception_storm *storm = subject;
    const struct heap *heap = inspection->heap;
    if (storm->per_second)
        text_format(&words->headline, "The program throws about %s exceptions a second",
                    label_count(rounded(storm->per_second)).text);
    else
        text_format(&words->headline,
                    "The program has thrown %s exceptions since the last "
                    "collection",
                    label_count(storm->met).text);
    const struct throw_site *first = storm->sites;
    if (storm->site_count) {
        if (first->count == storm->met)
            text_format(&words->headline, ": ");
        else
            text_format(&words->headline, "; %s are ", label_share(first->count, storm->met).text);
        append_site(&words->headline, first, words->may_quote ? storm->message : NULL);
    } else {
        text_format(&words->headline, ".");
    }
    for (const struct throw_site *site = first + 1; site < first + storm->site_count; site++)
        if (site->count >= storm->met / 20)
            append_site(
                add_sentence(&words->details, "%s are ", label_share(site->count, storm->met).text),
                site, NULL);
    if (storm->per_second)
        add_sentence(&words->details, "It has thrown %s since it started.",
                     label_count(heap->execution.activity.all_throws).text);
    if (storm->threads.count) {
        text_buffer *text = new_sentence(&words->details);
        vector_push(&words->threads, storm->threads.items[0]);
        begin_with_threads(text, heap, &storm->threads,
                           storm->per_second ? "is busy" : "was running",
                           storm->per_second ? "are busy" : "were running");
        append_places(text, &storm->threads);
        text_format(text, ".");
    }
    if (!storm->per_second)
        add_sentence(&words->details, "Their rate shows only in a running process.");
    if (!words->is_note)
        add_sentence(&words->details,
                     "Each costs as much as thousands of calls: mend what keeps failing, or test "
                     "for it without an exception, as TryParse and TryGetValue do.");
    text_format(&words->next, "exceptions");
}

void write_busy_threads(struct worded_finding *words, const struct inspection *inspection,
                        const void *subject)
{
    const struct busy_threads *busy = subject;
    const struct heap *heap = inspection->heap;
    const struct heap_thread *first = busy->threads.items[0];
    bool was_watched = heap->execution.activity.looks;
    begin_with_threads(&words->headline, heap, &busy->threads,
                       was_watched ? "is busy" : "was running",
                       was_watched ? "are busy" : "were running");
    if (busy->place) {
        text_format(&words->headline, " in ");
        append_frame(&words->headline, busy->place);
        const struct frame *caller = busy->place + 1;
        if (busy->place->kind == FRAME_NATIVE && caller < first->frames.items + first->frames.count)
            text_format(&words->headline, ", called from %s", caller->name);
        // A regular expression or a query may be what takes the time.
        const struct frame *callee = busy->place > first->frames.items ? busy->place - 1 : NULL;
        if (callee && callee->kind == FRAME_MANAGED && callee->method.is_framework &&
            !callee->method.wrapper)
            text_format(&words->headline, ", in its call to %s", callee->name);
    }
    text_format(&words->headline, ".");
    add_processor_use(&words->details, heap, &busy->threads);
    vector_push(&words->threads, first);
    if (inspection->is_live)
        text_format(&words->next, "cpu");
    else
        words_suggest_thread(words, first);
}
