#include "inspector/analysis/findings/native_owners.h"
#include "inspector/analysis/leaks/holder_growth.h"
#include "inspector/analysis/leaks/interval.h"
#include "inspector/cli/commands.h"
#include "inspector/cli/render/blame.h"
#include "inspector/cli/render/columns.h"

enum {
    // Text shows the path of a few holders that grew by either amount, and by one part in so many
    // of what the first did.
    HOLDERS_SHOWN = 5,
    LEAST_BYTES = 64 << 10,
    LEAST_OBJECTS = 20,
    HOLDER_SHARE = 20,
    // Less is the noise of compiling code and growing stacks.
    LEAST_NATIVE_GROWTH = 16 << 20,
};

struct difference {
    struct holder_growth growth;
    class_tally_list earlier_classes, later_classes;
    struct memory_growth memory;
    struct class_tally native_owners;
};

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

static void emit_blame(struct emitter *json, const void *row, struct cell_context *context)
{
    const struct growth *growth = row;
    if (growth->blame.path.root)
        show_blame(context->call, &growth->blame, "");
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

static const struct column HOLDER_COLUMNS[] = {
    {.columns = GROWTH_COLUMNS},
    {"name", "Holder", UNIT_TEXT, MEMBER(struct growth, name)},
    {.emit = emit_blame},
    {0},
};

static void print_total(const struct call *call, const char *title, const growth_list *list)
{
    struct growth total = growth_total(list);
    output_styled(call->output, STYLE_HEADING, "%s: %s objects, %s", title,
                  label_count_change(growth_in_count(&total)).text,
                  label_size_change(growth_in_bytes(&total)).text);
}

static void print_holders(const struct call *call, const growth_list *holders)
{
    size_t shown = 0;
    VECTOR_EACH(holder, holders) {
        int64_t bytes = growth_in_bytes(holder);
        if (shown == call_rows(call, HOLDERS_SHOWN) || bytes <= 0 ||
            bytes < growth_in_bytes(holders->items) / HOLDER_SHARE)
            return;
        if (bytes < LEAST_BYTES && growth_in_count(holder) < LEAST_OBJECTS)
            continue;
        sentence_list sentences = {0};
        text_buffer *text = add_sentence(&sentences, "%s in ", label_size_change(bytes).text);
        append_holder(text, call->inspection->graph, &holder->blame);
        text_format(text, ".");
        add_advice(&sentences, holder->blame.pattern);
        show_sentences(call, ++shown, &sentences);
        show_path(call, &holder->blame.path, "     ");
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

static void show_mismatch(const struct call *call, enum mismatch mismatch)
{
    static const char *const NAMES[] = {NULL, "program", "run", "order"};
    emit_string(call->json, "mismatch", NAMES[mismatch]);
    char *before = describe_process(call->compared->heap),
         *after = describe_process(call->inspection->heap);
    if (mismatch == MISMATCH_ORDER)
        output_styled(call->output, STYLE_BAD,
                      "The baseline is the later look, so growth shows as a loss: swap the two.");
    else if (mismatch)
        output_styled(call->output, STYLE_BAD,
                      "These are different %s, so a difference is not growth: the baseline is of "
                      "%s, and the target is %s.",
                      mismatch == MISMATCH_RUN ? "runs" : "programs", before, after);
    free(before);
    free(after);
}

static void append_span(text_buffer *text, uint64_t seconds)
{
    if (seconds < 120)
        text_format(text, "%" PRIu64 " s", seconds);
    else if (seconds < 3600)
        text_format(text, "%" PRIu64 " min %" PRIu64 " s", seconds / 60, seconds % 60);
    else
        text_format(text, "%" PRIu64 " h %" PRIu64 " min", seconds / 3600, seconds / 60 % 60);
}

static void show_headline(const struct call *call, const growth_list *holders)
{
    struct interval interval = interval_between(call->compared->heap, call->inspection->heap);
    show_mismatch(call, interval.mismatch);
    text_buffer span = {0};
    if (interval.has_seconds) {
        emit_signed(call->json, "seconds", interval.seconds);
        text_format(&span, ", in ");
        append_span(&span, llabs(interval.seconds));
    } else {
        emit_literal(call->json, "seconds", "null");
    }
    struct growth total = growth_total(holders);
    output_styled(call->output, STYLE_HEADING, "Live heap: %s objects, %s%s",
                  label_count_change(growth_in_count(&total)).text,
                  label_size_change(growth_in_bytes(&total)).text, text_string(&span));
    vector_free(&span);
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
    if (difference->native_owners.name) {
        emit_object(call->json, "native_owners");
        emit_string(call->json, "name", difference->native_owners.name);
        emit_unsigned(call->json, "count", difference->native_owners.tally.count);
        emit_object_end(call->json);
        text_buffer text = {0};
        append_native_owners(&text, &difference->native_owners);
        output_line(call->output, "Most of the growth is native. %s", text.items);
        vector_free(&text);
    }
    emit_object_end(call->json);
}

static void show_difference(const struct call *call, const struct difference *difference)
{
    const growth_list *holders = &difference->growth.holders;
    show_headline(call, holders);
    show_memory(call, difference);
    if (holders->count)
        output_section(call->output, NULL);
    render_table(call, "holders", HOLDER_COLUMNS, ROWS(holders), NULL);
    if (call->json)
        render_table(call, "roots", HOLDER_COLUMNS, ROWS(&difference->growth.roots), NULL);
    else
        print_holders(call, holders);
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

static bool compare(struct call *call, struct difference *difference)
{
    struct inspection *before = call->compared, *after = call->inspection;
    struct memory_growth memory = difference->memory = growth_of_memory(before, after);
    bool is_mostly_native = memory.native >= LEAST_NATIVE_GROWTH && memory.native > memory.managed;
    // The baseline's graph is gone before the other is built.
    bool only_live = call_has(call, "live");
    return inspection_classes(before, only_live, &difference->earlier_classes, call->error) &&
           holder_growth_add(&difference->growth, before, call->error) &&
           holder_growth_finish(&difference->growth, after, call->error) &&
           inspection_classes(after, only_live, &difference->later_classes, call->error) &&
           (!is_mostly_native ||
            native_owners_find(after, memory.native, &difference->native_owners, call->error));
}

static bool run_diff(struct call *call)
{
    struct plan plan = {.parts = PARTS_FOR_GRAPH | PART_AREAS, .extent = EXTENT_GRAPH};
    struct difference difference = {0};
    bool succeeded =
        find_baseline(call, plan) && call_inspect(call, plan) && compare(call, &difference);
    if (succeeded)
        show_difference(call, &difference);
    holder_growth_free(&difference.growth);
    vector_free(&difference.earlier_classes);
    vector_free(&difference.later_classes);
    return succeeded;
}

const struct command DIFF_COMMAND = {
    .name = "diff",
    .arguments = "BASELINE",
    .most_arguments = 1,
    .options = {{"live", .help = "Reachable objects only"}},
    .summary = "growth since a snapshot, a core or (shell) `refresh`",
    .example = "diff before.snap",
    .run = run_diff,
};
