#include "inspector/analysis/capture/watch.h"
#include "inspector/cli/commands.h"
#include "inspector/cli/render/describe.h"

#include <signal.h>

// The classes pinned so far, which outlast the collections that named them.
struct totals {
    struct arena arena;
    struct name_set names;
    class_tally_list classes;
    uint64_t collections;
};

static void add_to_totals(struct totals *totals, const struct collection *collection)
{
    class_tally_list classes = objects_by_class(collection->heap, &collection->pins);
    VECTOR_EACH(class, &classes) {
        size_t index = name_set_add(&totals->names, class->name);
        if (index >= totals->classes.count) {
            totals->names.names[index] = arena_format(&totals->arena, "%s", class->name);
            vector_push(&totals->classes,
                        (struct class_tally){totals->names.names[index], class->tally});
        } else {
            tally_add(&totals->classes.items[index].tally, class->tally);
        }
    }
    vector_free(&classes);
    totals->collections++;
}

static void show_collection(struct call *call, const struct collection *collection)
{
    if (call->json) {
        *call->json = (struct emitter){.stream = call->output->stream, .is_one_line = true};
        emit_unsigned(call->json, "collection", collection->number);
        emit_unsigned(call->json, "generation", collection->generation);
    } else {
        output_styled(call->output, STYLE_HEADING, "Collection %s (%s) pinned %s",
                      label_count(collection->number).text,
                      collection->generation ? "major" : "minor",
                      label_tally(objects_total(&collection->pins)).text);
    }
    show_pinned(call, &collection->pins);
    if (call->json) {
        emit_boolean(call->json, "complete", !collection->heap->gaps.count);
        emit_finish(call->json);
    } else {
        output_section(call->output, NULL);
    }
    fflush(call->output->stream);
    VECTOR_EACH(gap, &collection->heap->gaps)
        complain("partial answer: %s", *gap);
    call->is_partial |= collection->heap->gaps.count > 0;
}

static int compare_by_count(const void *a, const void *b)
{
    const struct class_tally *left = a, *right = b;
    int order = compare_u64(right->tally.count, left->tally.count);
    return order ? order : compare_class_tallies(a, b);
}

static void print_totals(const struct call *call, struct totals *totals)
{
    vector_sort(&totals->classes, compare_by_count);
    output_styled(call->output, STYLE_HEADING, "Pinned most often, in %s",
                  label_counted(totals->collections, "collection", "collections").text);
    struct table table = table_begin(call->output, ">Pins\t>Size\tClass");
    for (size_t i = 0; i < call_rows(call, totals->classes.count); i++) {
        const struct class_tally *class = &totals->classes.items[i];
        table_row(&table, "%s\t%s\t%s", label_count(class->tally.count).text,
                  label_size(class->tally.bytes).text, class->name);
    }
    table_end(&table, totals->classes.count);
}

static void end_watching(int signal_number)
{
    (void)signal_number;
    progress_set_cancelled(true);
}

static void follow(struct call *call, struct watch *watch)
{
    struct totals totals = {0};
    for (struct collection *collection; (collection = watch_next(watch));) {
        show_collection(call, collection);
        add_to_totals(&totals, collection);
        collection_destroy(collection);
        if (ferror(call->output->stream))
            progress_set_cancelled(true);
    }
    if (!watch_was_whole(watch)) {
        complain("partial answer: some collections passed unseen");
        call->is_partial = true;
    }
    if (!call->json)
        print_totals(call, &totals);
    vector_free(&totals.classes);
    name_set_free(&totals.names);
    arena_free(&totals.arena);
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
    // An interrupt is how a watch ordinarily ends, and the totals are still owed then.
    struct sigaction ending = {.sa_handler = end_watching, .sa_flags = SA_RESTART}, before[2];
    sigaction(SIGINT, &ending, &before[0]);
    sigaction(SIGTERM, &ending, &before[1]);
    struct watch *watch = watch_start(decoder, call_number(call, "count", UINT64_MAX), call->error);
    if (watch) {
        complain("watching process %d%s", (int)settings->pid,
                 call_has(call, "count") ? "" : "; Ctrl-C ends it");
        follow(call, watch);
    }
    watch_stop(watch);
    sigaction(SIGINT, &before[0], NULL);
    sigaction(SIGTERM, &before[1], NULL);
    progress_set_cancelled(false);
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
