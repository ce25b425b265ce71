#include "inspector/cli/commands.h"
#include "inspector/cli/findings/wording.h"

static void show_finding(const struct call *call, const struct worded_finding *words, size_t number)
{
    sentence_list sentences = {0};
    add_sentence(&sentences, "%s", text_string(&words->headline));
    VECTOR_EACH(detail, &words->details)
        add_sentence(&sentences, "%s", text_string(detail));
    emit_object(call->json, NULL);
    emit_string(call->json, "kind", words->kind);
    show_sentences(call, number, &sentences);
    emit_string(call->json, "next", text_string(&words->next));
    if (words->suspect) {
        emit_unsigned(call->json, "retained", words->suspect->retained);
        show_suspect_paths(call, words->suspect, "     ");
    }
    output_styled(call->output, STYLE_FAINT, "   Next: %s", text_string(&words->next));
    emit_object_end(call->json);
}

static void show_diagnosis(const struct call *call, const struct diagnosis *diagnosis)
{
    const struct retention *retention = call->inspection->retention;
    struct tally live = {retention->count - 1, retained_bytes(retention, 0)};
    size_t count = diagnosis->findings.count;
    emit_unsigned(call->json, "live", live.count);
    emit_unsigned(call->json, "live_bytes", live.bytes);
    output_styled(call->output, STYLE_HEADING, "%s%s, in a live heap of %s",
                  count ? label_counted(count, "finding", "findings").text : "No findings",
                  call_is_partial(call) ? " from what could be read" : "", label_tally(live).text);
    if (!count)
        output_line(call->output, "A slow leak does not show in one look: take a `snapshot` now, "
                                  "and `diff` against it later.");
    emit_array(call->json, "findings");
    for (size_t i = 0; i < call_rows(call, count); i++) {
        struct worded_finding words = finding_word(diagnosis, &diagnosis->findings.items[i], true);
        show_finding(call, &words, i + 1);
        worded_finding_free(&words);
    }
    emit_array_end(call->json);
    output_left_out(call->output, count);
}

static bool run_diagnose(struct call *call)
{
    struct plan plan = DIAGNOSIS_PLAN;
    plan.needs = PART_WAITS;
    if (!call_inspect(call, plan))
        return false;
    struct diagnosis diagnosis;
    bool succeeded = diagnosis_make(call->inspection, &diagnosis, call->error);
    if (succeeded)
        show_diagnosis(call, &diagnosis);
    diagnosis_free(&diagnosis);
    return succeeded;
}

const struct command DIAGNOSE_COMMAND = {
    .name = "diagnose",
    .summary = "a leak, a hang or a crash, and its culprit",
    .example = "diagnose",
    .run = run_diagnose,
};
