#include "inspector/cli/findings/show.h"

static sentence_list all_sentences(const struct worded_finding *words)
{
    sentence_list sentences = {0};
    add_sentence(&sentences, "%s", text_string(&words->headline));
    VECTOR_EACH(detail, &words->details)
        add_sentence(&sentences, "%s", text_string(detail));
    return sentences;
}

// A note has no number, and its paths are left to `next`.
static void show_one(const struct call *call, const struct diagnosis *diagnosis,
                     const struct finding *finding, size_t number)
{
    struct worded_finding words = finding_word(diagnosis, finding, !call->withholds_strings);
    sentence_list sentences = all_sentences(&words);
    emit_object(call->json, NULL);
    emit_string(call->json, "kind", words.kind);
    show_sentences(call, number, &sentences);
    emit_string(call->json, "next", text_string(&words.next));
    if (words.growing)
        emit_literal(call->json, "growing", words.growing);
    if (words.suspect && (call->json || !finding->is_note)) {
        emit_unsigned(call->json, "retained", words.suspect->retained);
        show_suspect_paths(call, words.suspect, "     ");
    }
    if (words.blame)
        show_blame(call, words.blame, "     ");
    output_row(call->output, STYLE_FAINT, "   Next: %s", text_string(&words.next));
    emit_object_end(call->json);
    worded_finding_free(&words);
}

static void show_list(const struct call *call, const struct diagnosis *diagnosis, const char *key,
                      const finding_list *list, kind_set kinds)
{
    size_t count = 0;
    emit_array(call->json, key);
    VECTOR_EACH(finding, list)
        if (kinds_have(kinds, finding->kind) && count++ < call_rows(call, list->count))
            show_one(call, diagnosis, finding, finding->is_note ? 0 : count);
    emit_array_end(call->json);
    output_left_out(call->output, count);
}

void show_findings(const struct call *call, const struct diagnosis *diagnosis, kind_set kinds)
{
    show_list(call, diagnosis, "findings", &diagnosis->findings, kinds);
}

static void show_unchecked(const struct call *call, const struct diagnosis *diagnosis)
{
    if (diagnosis->unchecked.count)
        output_section(call->output, "Could not be examined for");
    emit_array(call->json, "unchecked");
    VECTOR_EACH(unchecked, &diagnosis->unchecked) {
        text_buffer text = {0};
        append_unchecked(&text, diagnosis, unchecked);
        emit_string(call->json, NULL, text.items);
        output_line(call->output, "-  %s", text.items);
        vector_free(&text);
    }
    emit_array_end(call->json);
}

// What to do instead, for each complaint that brings a person here.
static void print_next_steps(const struct call *call, const struct diagnosis *diagnosis)
{
    bool is_live = call->inspection->is_live;
    const char *growth = diagnosis->earlier.heap
                             ? "take snapshots hours apart, and give them all to `diff`"
                         : is_live ? "`diagnose --seconds 30`; if slowly, `snapshot FILE` now and "
                                     "`diagnose --baseline FILE` later"
                                   : "`diagnose --baseline FILE`, with an earlier snapshot or core";
    const struct {
        const char *complaint, *step;
    } steps[] = {
        {"grows", growth},
        {"is too large",
         "`retained` shows what holds the heap, and `summary` the rest of the memory"},
        {"hangs", "`threads` and `tasks` show what each is waiting for"},
        {"is slow", is_live
                        ? "`cpu` shows where the time goes, and `pauses` what the collector takes"
                        : "`cpu` and `pauses`, on the running process"},
        {"crashes",
         "`exceptions` lists recent ones; `monitor --when crash --into DIR` saves the next crash"},
        {"runs out", "`descriptors` lists files and sockets, and `monitor` follows each resource"},
    };
    output_section(call->output, "If it still");
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        output_line(call->output, "  %-13s %s", steps[i].complaint, steps[i].step);
}

static void print_examined(const struct call *call, const struct diagnosis *diagnosis)
{
    text_buffer text = {0};
    append_topics(&text, diagnosis->examined);
    output_line(call->output, "Examined for %s.", text_string(&text));
    vector_free(&text);
}

void show_diagnosis(const struct call *call, const struct diagnosis *diagnosis)
{
    const struct retention *retention = call->inspection->retention;
    const struct earlier_look *earlier = &diagnosis->earlier;
    struct tally live = {retention->count - 1, retained_bytes(retention, 0)};
    size_t count = diagnosis->findings.count;
    emit_unsigned(call->json, "live", live.count);
    emit_unsigned(call->json, "live_bytes", live.bytes);
    emit_interval(call->json, "seconds", earlier->interval);
    output_styled(call->output, STYLE_HEADING, "%s%s, in a live heap of %s%s%s%s",
                  count ? label_counted(count, "finding", "findings").text : "No findings",
                  call_is_partial(call) ? " from what could be read" : "", label_tally(live).text,
                  earlier->interval.has_time ? "; two looks, " : "",
                  label_interval(earlier->interval).text,
                  earlier->interval.has_time ? " apart" : "");
    if (!count)
        print_examined(call, diagnosis);
    show_findings(call, diagnosis, ~(kind_set)0);
    if (diagnosis->notes.count)
        output_section(call->output, "Notes, which a healthy program may have too");
    show_list(call, diagnosis, "notes", &diagnosis->notes, ~(kind_set)0);
    show_unchecked(call, diagnosis);
    if (!count)
        print_next_steps(call, diagnosis);
}
