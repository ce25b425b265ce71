#include "inspector/analysis/leaks/holder_growth.h"
#include "inspector/analysis/leaks/interval.h"
#include "inspector/cli/commands.h"
#include "inspector/cli/render/blame.h"
#include "inspector/cli/render/columns.h"
#include "inspector/cli/render/destroyed.h"
#include "inspector/cli/render/native.h"

enum {
    // Text shows the path of a few holders that grew by either amount, and by one part in so many
    // of what the first did.
    HOLDERS_SHOWN = 5,
    LEAST_BYTES = 64 << 10,
    LEAST_OBJECTS = 20,
    HOLDER_SHARE = 20,
    MOST_BARS = 16,
};

struct difference {
    struct holder_growth growth;
    class_tally_list earlier_classes, later_classes;
    struct destroyed earlier_destroyed, destroyed;
    struct memory_growth memory;
    struct native_cause native;
    struct interval interval; // from the first look to the last
    VECTOR(int64_t) times;    // of each look, in milliseconds since the first
    char *mismatched[2];

    struct native_causes earlier_native;
    struct session last_baseline; // of several
    string_list later_gaps;       // of the baselines after the first
};

static bool is_series(const struct difference *difference)
{
    return difference->times.count > 2;
}

static bool has_rates(const struct difference *difference)
{
    return difference->interval.has_time && difference->interval.milliseconds > 0;
}

// In bytes a second.
static double rate_of(const struct difference *difference, const struct growth *holder)
{
    return 1000 * (double)growth_in_bytes(holder) / (double)difference->interval.milliseconds;
}

static bool is_steady(const struct difference *difference, const struct growth *holder)
{
    return is_series(difference) &&
           growth_is_steady(holder, has_rates(difference) ? difference->times.items : NULL,
                            difference->times.count);
}

static struct cell count_delta(const void *row, struct cell_context *context)
{
    (void)context;
    return (struct cell){.number = growth_in_count(row)};
}

static struct cell bytes_delta(const void *row, struct cell_context *context)
{
    (void)context;
    return (struct cell){.number = growth_in_bytes(row)};
}

// The destroyed objects that a holder has gained, if they explain it; otherwise NULL.
static const struct destroyed_holder *destroyed_in(const struct call *call,
                                                   const struct difference *difference,
                                                   const struct growth *growth)
{
    VECTOR_EACH(holder, &difference->destroyed.holders)
        if (destroyed_explains_growth(call->inspection->graph, holder, growth))
            return holder;
    return NULL;
}

static void emit_blame(struct emitter *json, const void *row, struct cell_context *context)
{
    const struct growth *growth = row;
    struct blame blame = growth->blame;
    if (context->data && destroyed_in(context->call, context->data, growth))
        blame.pattern = PATTERN_DESTROYED;
    if (blame.path.root)
        show_blame(context->call, &blame, "");
    else
        emit_string(json, "pattern", NULL);
}

static const struct column GROWTH_COLUMNS[] = {
    {"count_delta", "Objects", UNIT_COUNT_CHANGE, .compute = count_delta},
    {"bytes_delta", "Growth", UNIT_BYTES_CHANGE, .compute = bytes_delta},
    {"count", NULL, UNIT_COUNT, MEMBER(struct growth, after.count)},
    {"bytes", "Now", UNIT_BYTES, MEMBER(struct growth, after.bytes)},
    {0},
};

static const struct column CLASS_COLUMNS[] = {
    {.columns = GROWTH_COLUMNS},
    {"name", "Class", UNIT_TEXT, MEMBER(struct growth, name)},
    {0},
};

static struct cell holder_rate(const void *row, struct cell_context *context)
{
    const struct difference *difference = context->data;
    bool is_known = is_series(difference) && has_rates(difference);
    return (struct cell){is_known ? (int64_t)(rate_of(difference, row) * 3600) : 0,
                         .is_absent = !is_known};
}

// A bar for each look, from the holder's least to its most.
static struct cell holder_trend(const void *row, struct cell_context *context)
{
    static const char BARS[] = "_.:-=+*#";
    const struct difference *difference = context->data;
    const struct tally *series = ((const struct growth *)row)->series;
    size_t count = difference->times.count, shown = min_u64(count, MOST_BARS);
    uint64_t least = UINT64_MAX, most = 0;
    for (size_t i = 0; i < count; i++) {
        least = min_u64(least, series[i].bytes);
        most = max_u64(most, series[i].bytes);
    }
    for (size_t i = 0; i < shown; i++) {
        uint64_t bytes = series[i ? i * (count - 1) / (shown - 1) : 0].bytes;
        text_append(&context->scratch, &BARS[(bytes - least) * strlen(BARS) / (most - least + 1)],
                    1);
    }
    text_format(&context->scratch, " %s", is_steady(difference, row) ? "steady" : "");
    return (struct cell){.text = context->scratch.items};
}

static void emit_trend(struct emitter *json, const void *row, struct cell_context *context)
{
    const struct difference *difference = context->data;
    const struct growth *growth = row;
    char rate[40] = "null";
    if (has_rates(difference))
        snprintf(rate, sizeof rate, "%.3f", rate_of(difference, growth));
    emit_literal(json, "bytes_per_second", rate);
    if (!is_series(difference))
        return;
    emit_array(json, "series");
    for (size_t i = 0; i < difference->times.count; i++)
        emit_unsigned(json, NULL, growth->series[i].bytes);
    emit_array_end(json);
    emit_boolean(json, "steady", is_steady(difference, growth));
}

static const struct column ROOT_COLUMNS[] = {
    {.columns = GROWTH_COLUMNS},
    {"name", "Holder", UNIT_TEXT, MEMBER(struct growth, name)},
    {.emit = emit_blame},
    {0},
};

static const struct column SERIES_COLUMNS[] = {
    {.columns = GROWTH_COLUMNS},
    {"bytes_per_hour", "Per hour", UNIT_BYTES_CHANGE, .compute = holder_rate},
    {NULL, "Trend", UNIT_TEXT, .compute = holder_trend},
    {0},
};

static struct cell holder_and_assembly(const void *row, struct cell_context *context)
{
    const struct growth *holder = row;
    append_with_assembly(&context->scratch, holder->name, holder->assembly);
    return (struct cell){.text = context->scratch.items};
}

static const struct column HOLDER_COLUMNS[] = {
    {"name", NULL, UNIT_TEXT, MEMBER(struct growth, name)},
    {"assembly", NULL, UNIT_TEXT, MEMBER(struct growth, assembly)},
    {NULL, "Holder", UNIT_TEXT, .compute = holder_and_assembly},
    {.emit = emit_blame},
    {0},
};

static struct cell assembly_name(const void *row, struct cell_context *context)
{
    const char *name = ((const struct growth *)row)->assembly;
    return (struct cell){.text = name || context->call->json ? name : NO_ASSEMBLY_WORDS};
}

static const struct column ASSEMBLY_COLUMNS[] = {
    {"name", "Assembly", UNIT_TEXT, .compute = assembly_name},
    {0},
};

static void show_growth(const struct call *call, const struct difference *difference,
                        const char *key, const struct column *subject, const growth_list *list)
{
    const struct column columns[] = {
        {.columns = is_series(difference) ? SERIES_COLUMNS : GROWTH_COLUMNS},
        {.columns = subject},
        {.emit = emit_trend},
        {0}};
    if (list->count)
        output_section(call->output, NULL);
    render_table(call, key, columns, ROWS(list), difference);
}

static void print_total(const struct call *call, const char *title, const growth_list *list)
{
    struct growth total = growth_total(list);
    output_styled(call->output, STYLE_HEADING, "%s: %s objects, %s", title,
                  label_count_change(growth_in_count(&total)).text,
                  label_size_change(growth_in_bytes(&total)).text);
}

static void print_holder(const struct call *call, const struct difference *difference,
                         const struct growth *holder, size_t number)
{
    sentence_list sentences = {0};
    text_buffer *text =
        add_sentence(&sentences, "%s in ", label_size_change(growth_in_bytes(holder)).text);
    append_holder(text, call->inspection->graph, &holder->blame);
    bool is_leak = !is_series(difference) || is_steady(difference, holder);
    text_format(text, "%s.",
                !is_series(difference) ? ""
                : is_leak              ? ", which grows steadily"
                                       : ", which has levelled off or grows in bursts");
    add_assembly(&sentences, &holder->blame, holder->assembly);
    const struct destroyed_holder *destroyed = destroyed_in(call, difference, holder);
    if (destroyed) {
        add_sentence(&sentences, "It holds %s destroyed Unity objects, %s more than before.",
                     label_count(destroyed->count).text, label_count(destroyed->gained).text);
        add_destroyed_advice(&sentences, destroyed);
    } else if (is_leak)
        add_advice(&sentences, holder->blame.pattern);
    show_sentences(call, number, &sentences);
    show_blamed_path(call, &holder->blame, "     ");
}

// What grows steadily comes first, however small it is beside the rest.
static void print_holders(const struct call *call, const struct difference *difference)
{
    const growth_list *holders = &difference->growth.holders;
    size_t shown = 0;
    for (int wants_steady = 1; wants_steady >= 0; wants_steady--) {
        VECTOR_EACH(holder, holders) {
            int64_t bytes = growth_in_bytes(holder);
            if (shown == call_rows(call, HOLDERS_SHOWN) || bytes <= 0 ||
                (!wants_steady && bytes < growth_in_bytes(holders->items) / HOLDER_SHARE))
                break;
            if (is_steady(difference, holder) == wants_steady &&
                (bytes >= LEAST_BYTES || growth_in_count(holder) >= LEAST_OBJECTS))
                print_holder(call, difference, holder, ++shown);
        }
    }
}

static char *describe_process(const struct heap *heap)
{
    const struct provenance *provenance = &heap->provenance;
    char *name =
        program_name(provenance->command_line ? provenance->command_line : heap->runtime_name);
    char *text = provenance->pid ? memory_format("%s, process %d", name, (int)provenance->pid)
                                 : memory_format("a %s program", name);
    free(name);
    return text;
}

// The first mismatch of two neighbours stands for the whole series.
static void add_interval(struct difference *difference, const struct heap *before,
                         const struct heap *after)
{
    struct interval step = interval_between(before, after), *whole = &difference->interval;
    whole->has_time &= step.has_time;
    whole->milliseconds = (int64_t)((uint64_t)whole->milliseconds + (uint64_t)step.milliseconds);
    vector_push(&difference->times, whole->milliseconds);
    if (whole->mismatch || !step.mismatch)
        return;
    whole->mismatch = step.mismatch;
    difference->mismatched[0] = describe_process(before);
    difference->mismatched[1] = describe_process(after);
}

static void show_mismatch(const struct call *call, const struct difference *difference)
{
    static const char *const NAMES[] = {NULL, "program", "run", "order"};
    enum mismatch mismatch = difference->interval.mismatch;
    bool is_several = is_series(difference);
    emit_string(call->json, "mismatch", NAMES[mismatch]);
    if (mismatch == MISMATCH_ORDER)
        output_styled(
            call->output, STYLE_BAD, "%s",
            is_several
                ? "These are out of order, so growth shows as a loss: give the oldest first."
                : "The baseline is the later look, so growth shows as a loss: swap the two.");
    else if (mismatch)
        output_styled(
            call->output, STYLE_BAD,
            "These are different %s, so a difference is not growth: %s is of %s, and the %s is %s.",
            mismatch == MISMATCH_RUN ? "runs" : "programs", is_several ? "one" : "the baseline",
            difference->mismatched[0], is_several ? "next" : "target", difference->mismatched[1]);
}

static void show_headline(const struct call *call, const struct difference *difference)
{
    struct interval interval = difference->interval;
    show_mismatch(call, difference);
    emit_interval(call->json, "seconds", interval);
    struct growth total = growth_total(&difference->growth.holders);
    output_styled(call->output, STYLE_HEADING, "Live heap: %s objects, %s%s%s",
                  label_count_change(growth_in_count(&total)).text,
                  label_size_change(growth_in_bytes(&total)).text, interval.has_time ? ", in " : "",
                  label_interval(interval).text);
    if (!is_series(difference))
        return;
    emit_array(call->json, "series_seconds");
    VECTOR_EACH(time, &difference->times)
        emit_interval(call->json, NULL,
                      (struct interval){interval.has_time, .milliseconds = *time});
    emit_array_end(call->json);
}

static void show_native_growth(const struct call *call, const struct native_cause *cause)
{
    if (cause->kind == CAUSE_OWNER) {
        emit_object(call->json, "native_owners");
        emit_string(call->json, "name", cause->owner.class_name);
        emit_string(call->json, "field", cause->owner.field);
        emit_string(call->json, "holder", cause->owner.holder);
        emit_unsigned(call->json, "count", cause->owner.count);
        emit_unsigned(call->json, "bytes_delta", cause->grown);
        emit_object_end(call->json);
    }
    output_line(call->output, "Most of the growth is native.");
    show_native_cause(call, cause, "  ");
}

static void show_memory(const struct call *call, const struct difference *difference)
{
    const struct memory_growth *memory = &difference->memory;
    emit_object(call->json, "memory");
    emit_signed(call->json, "resident_delta", memory->resident);
    emit_signed(call->json, "managed_delta", memory->managed);
    emit_signed(call->json, "native_delta", memory->native);
    if (memory->has_files)
        emit_signed(call->json, "files_delta", memory->files);
    else
        emit_literal(call->json, "files_delta", "null");
    emit_boolean(call->json, "comparable", memory->is_comparable);
    output_styled(
        call->output, STYLE_HEADING, "Resident memory: %s, of which managed %s, %s %s%s%s",
        label_size_change(memory->resident).text, label_size_change(memory->managed).text,
        memory->mixes_files ? "native and mapped files" : "native",
        label_size_change(memory->native).text, memory->has_files ? ", mapped files " : "",
        memory->has_files ? label_size_change(memory->files).text : "");
    if (!memory->is_comparable)
        output_line(
            call->output,
            "Only one side is a core, which leaves out mapped files, so these figures are rough.");
    if (difference->native.resident)
        show_native_growth(call, &difference->native);
    else
        show_engine_share(call, call->inspection->heap);
    emit_object_end(call->json);
}

static void show_difference(const struct call *call, const struct difference *difference)
{
    const growth_list *holders = &difference->growth.holders;
    show_headline(call, difference);
    show_memory(call, difference);
    show_growth(call, difference, "assemblies", ASSEMBLY_COLUMNS, &difference->growth.assemblies);
    if (difference->growth.lacks_earlier_assemblies)
        output_line(call->output,
                    "There are no sums by assembly: an older snapshot does not record them.");
    show_growth(call, difference, "holders", HOLDER_COLUMNS, holders);
    if (call->json)
        render_table(call, "roots", ROOT_COLUMNS, ROWS(&difference->growth.roots), NULL);
    else
        print_holders(call, difference);
    show_destroyed(call, &difference->destroyed);
    growth_list classes = growth_by_class(&difference->earlier_classes, &difference->later_classes);
    output_section(call->output, NULL);
    print_total(call,
                call_has(call, "live") ? "By class, reachable only" : "By class, garbage included",
                &classes);
    render_table(call, "classes", CLASS_COLUMNS, ROWS(&classes), NULL);
    growth_list_free(&classes);
}

static bool find_baseline(struct call *call, struct plan plan)
{
    if (call->argument_count)
        return call_baseline(call, call->arguments[0], plan);
    call->compared = call->session->previous;
    if (call->compared)
        return true;
    error_usage(call->error, "diff has nothing to compare with");
    return error_remedy(call->error, "name a snapshot or a core%s",
                        call->session->keeps_copy ? ", or take a second copy with `refresh`" : "");
}

static const struct heap *latest_heap(const struct call *call, const struct difference *difference)
{
    const struct inspection *last = difference->last_baseline.current;
    return (last ? last : call->compared)->heap;
}

// Each is reduced to its table and closed, so a long series takes no more memory than a short one.
static bool add_later_baseline(struct call *call, const char *path, struct plan plan,
                               struct difference *difference)
{
    struct call other = {.session = call->session, .error = call->error};
    bool succeeded = call_baseline(&other, path, plan) &&
                     holder_growth_add(&difference->growth, other.compared, call->error);
    if (succeeded) {
        add_interval(difference, latest_heap(call, difference), other.compared->heap);
        string_list gaps = call_gaps(&other);
        vector_append(&difference->later_gaps, &gaps);
        vector_free(&gaps);
    }
    session_close(&difference->last_baseline);
    difference->last_baseline = other.baseline;
    return succeeded;
}

// This comes before the pause, so that no baseline is in memory beside the copy.
static bool reduce_baselines(struct call *call, struct plan plan, struct difference *difference)
{
    struct inspection *before = call->compared;
    vector_push(&difference->times, 0);
    bool succeeded = native_causes_find(before, &difference->earlier_native, call->error) &&
                     inspection_classes(before, call_has(call, "live"),
                                        &difference->earlier_classes, call->error) &&
                     destroyed_find(before, &difference->earlier_destroyed, call->error) &&
                     holder_growth_add(&difference->growth, before, call->error);
    for (size_t i = 1; succeeded && i < call->argument_count; i++)
        succeeded = add_later_baseline(call, call->arguments[i], plan, difference);
    return succeeded;
}

static bool compare(struct call *call, struct difference *difference)
{
    struct inspection *after = call->inspection;
    struct memory_growth memory = difference->memory = growth_of_memory(call->compared, after);
    bool is_mostly_native = memory.native >= LEAST_NATIVE_GROWTH && memory.native > memory.managed;
    add_interval(difference, latest_heap(call, difference), after->heap);
    VECTOR_EACH(gap, &difference->later_gaps)
        values_add_gap(call_values(call), "%s", *gap);
    if (!destroyed_find(after, &difference->destroyed, call->error))
        return false;
    destroyed_compare(&difference->destroyed, &difference->earlier_destroyed);
    return inspection_classes(after, call_has(call, "live"), &difference->later_classes,
                              call->error) &&
           (!is_mostly_native || native_cause_of_most(after, &difference->earlier_native,
                                                      &difference->native, call->error)) &&
           holder_growth_finish(&difference->growth, after, call->error);
}

static bool run_diff(struct call *call)
{
    struct plan plan = {.parts = PARTS_FOR_GRAPH | PART_AREAS | PART_NATIVE,
                        .extent = EXTENT_GRAPH,
                        .least_malloc = LEAST_NATIVE_GROWTH};
    struct difference difference = {.interval.has_time = true};
    bool succeeded = find_baseline(call, plan) && session_decoder(call->session, call->error) &&
                     reduce_baselines(call, plan, &difference) && call_inspect(call, plan) &&
                     compare(call, &difference);
    if (succeeded)
        show_difference(call, &difference);
    destroyed_free(&difference.destroyed);
    destroyed_free(&difference.earlier_destroyed);
    holder_growth_free(&difference.growth);
    vector_free(&difference.earlier_classes);
    vector_free(&difference.later_classes);
    vector_free(&difference.times);
    session_close(&difference.last_baseline);
    string_list_free(&difference.later_gaps);
    free(difference.mismatched[0]);
    free(difference.mismatched[1]);
    return succeeded;
}

const struct command DIFF_COMMAND = {
    .name = "diff",
    .arguments = "BASELINE...",
    .most_arguments = ANY_NUMBER,
    .options = {{"live", .help = "Reachable objects only"}},
    .summary = "growth since snapshots, cores or (shell) `refresh`",
    .example = "diff before.snap",
    .run = run_diff,
};
