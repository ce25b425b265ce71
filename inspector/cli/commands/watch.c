#include "inspector/analysis/profile/pin_watch.h"
#include "inspector/cli/commands.h"
#include "inspector/cli/live.h"
#include "inspector/cli/render/shared_columns.h"

static void show_collection(struct call *call, const struct collection *collection)
{
    live_begin_event(call);
    emit_unsigned(call->json, "collection", collection->number);
    emit_unsigned(call->json, "generation", collection->generation);
    emit_string(call->json, "time", label_timestamp(collection->time_ns).text);
    output_styled(call->output, STYLE_HEADING, "Collection %s (%s) pinned %s, at %s",
                  label_count(collection->number).text, collection->generation ? "major" : "minor",
                  label_tally(objects_total(&collection->pins)).text,
                  label_time_of_day(collection->time_ns).text);
    render_table(call, "pins", PINNED_OBJECT_COLUMNS, ROWS(&collection->pins), NULL);
    emit_boolean(call->json, "complete", !collection->heap->gaps.count);
    output_section(call->output, NULL);
    live_end_event(call);
    VECTOR_EACH(gap, &collection->heap->gaps)
        complain("partial answer: %s", *gap);
    call->is_partial |= collection->heap->gaps.count > 0;
}

static const struct column TOTAL_COLUMNS[] = {
    {NULL, "Pins", UNIT_COUNT, MEMBER(struct class_tally, tally.count)},
    {NULL, "Size", UNIT_BYTES, MEMBER(struct class_tally, tally.bytes)},
    {NULL, "Class", UNIT_TEXT, MEMBER(struct class_tally, name)},
    {0},
};

static void follow(struct call *call, struct watch *watch)
{
    for (struct collection *collection; (collection = watch_next(watch));) {
        show_collection(call, collection);
        collection_destroy(collection);
    }
    struct error departure;
    if (!target_check_present(call->session->target, &departure))
        complain("%s", departure.cause);
    uint64_t unseen;
    if (!watch_was_whole(watch, &unseen)) {
        complain("partial answer: %s passed unseen",
                 unseen ? label_counted(unseen, "collection", "collections").text
                        : "some collections");
        call->is_partial = true;
    }
    uint64_t collections;
    const class_tally_list *totals = watch_totals(watch, &collections);
    output_styled(call->output, STYLE_HEADING, "Pinned most often, in %s",
                  label_counted(collections, "collection", "collections").text);
    render_table(call, NULL, TOTAL_COLUMNS, ROWS(totals), NULL);
}

static bool run_watch(struct call *call)
{
    const struct session_settings *settings = &call->session->settings;
    if (settings->core || settings->never_pauses) {
        error_usage(call->error, "watch needs a running process that it may stop");
        return error_remedy(call->error, "`pins --last` shows the last collection's pins");
    }
    struct decoder *decoder = session_decoder(call->session, call->error);
    if (!decoder)
        return false;
    struct interrupt_handlers handlers = live_catch_interrupts();
    struct watch *watch = watch_start(decoder, call_number(call, "count", UINT64_MAX), call->error);
    if (watch) {
        complain("watching process %d%s", (int)settings->pid,
                 call_has(call, "count") ? "" : "; Ctrl-C ends it");
        follow(call, watch);
    }
    watch_stop(watch);
    live_release_interrupts(&handlers);
    call->writes_own_json = true;
    return watch;
}

const struct command WATCH_COMMAND = {
    .name = "watch",
    .options = {{"count", "N", "Stop after N collections", .least = 1, .most = INT64_MAX}},
    .summary = "each collection's pins, as they happen",
    .example = "watch --count 10",
    .run = run_watch,
};
