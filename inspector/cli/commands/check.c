#include "inspector/analysis/dotnet/methods.h"
#include "inspector/analysis/findings/checks.h"
#include "inspector/cli/classes.h"
#include "inspector/cli/commands.h"
#include "inspector/cli/findings/show.h"
#include "inspector/cli/render/descriptors.h"
#include "inspector/cli/render/native.h"
#include "inspector/cli/render/shared_columns.h"

enum {
    HOLDERS_SHOWN = 3
};

static const char INDENT[] = "      ";

static bool parse_check(struct call *call, const char *expression, struct check *check)
{
    size_t column;
    if (budget_parse(expression, &check->budget, &column, call->error))
        return true;
    if (strlen(expression) <= MAX_EXPRESSION_LENGTH) {
        struct arena arena = {0};
        const char *before = text_name(&arena, expression, column, 1);
        fprintf(stderr, "  %s\n  %*s^\n", text_name(&arena, expression, strlen(expression), 1),
                (int)text_width(before, strlen(before)), "");
        error_usage(call->error, "syntax error at column %zu: %s",
                    text_width(expression, column) + 1, call->error->cause);
        arena_free(&arena);
    }
    return error_remedy(call->error, "a budget looks like 'count(Shop.*) <= 1000'");
}

static void show_pinners(const struct call *call, const struct pins *pins)
{
    text_buffer text = {0};
    emit_array(call->json, "causes");
    for (size_t i = 0; i < min_u64(pins->causes.count, HOLDERS_SHOWN); i++) {
        const struct pin_cause *cause = &pins->causes.items[i];
        emit_object(call->json, NULL);
        render_members(call, PIN_CAUSE_COLUMNS, cause, NULL);
        emit_object_end(call->json);
        text.count = 0;
        append_pin_reason(&text, cause->example);
        output_line(call->output, "%s%s, pinned by %s", INDENT, label_tally(cause->tally).text,
                    text.items);
    }
    emit_array_end(call->json);
    vector_free(&text);
}

// A log is often public, so paths and addresses are shown only with --strings.
static void show_descriptor_groups(const struct call *call, const struct descriptor_survey *survey)
{
    text_buffer text = {0};
    emit_array(call->json, "groups");
    for (size_t i = 0; i < min_u64(survey->groups.count, HOLDERS_SHOWN); i++) {
        const struct descriptor_group *group = &survey->groups.items[i];
        emit_object(call->json, NULL);
        render_members(call, DESCRIPTOR_GROUP_COLUMNS, group, NULL);
        text.count = 0;
        append_descriptor_group(&text, group);
        if (group->common && !call->withholds_strings) {
            emit_string(call->json, "common", group->common);
            text_format(&text, "; %s %s %s", label_count(group->alike).text,
                        likeness_in_words(group->likeness), group->common);
        }
        emit_object_end(call->json);
        output_line(call->output, "%s%s", INDENT, text.items);
    }
    emit_array_end(call->json);
    vector_free(&text);
}

static void show_stack_only(const struct call *call, const struct check *check)
{
    emit_unsigned(call->json, "stack_only", check->stack_only);
    if (!check->stack_only)
        return;
    output_line(call->output, "%sOnly stacks or registers hold %s%s.", INDENT,
                check->stack_only < check->holders.live.count ? label_count(check->stack_only).text
                : check->stack_only == 1                      ? "this object"
                                                              : "these objects",
                check->stack_only < check->holders.live.count ? " of these objects" : "");
    output_line(
        call->output,
        "%sA stale slot does that with no leak; the measure `held` leaves such objects out.",
        INDENT);
}

static void show_commonest_stack(const struct call *call, const struct check *check)
{
    const struct frame *frame = program_frame(check->commonest, 0);
    text_buffer text = {0};
    text_format(&text, "The commonest stack is that of %s, such as %s%s%s; see `threads %d`.",
                label_counted(check->alike, "thread", "threads").text, check->commonest->name,
                frame ? ", in " : "", frame ? frame->name : "", check->commonest->tid);
    emit_string(call->json, "text", text.items);
    output_line(call->output, "%s%s", INDENT, text.items);
    vector_free(&text);
}

// What a budget on findings could not look for makes the answer partial.
static void note_unchecked(struct call *call, const struct check *check)
{
    VECTOR_EACH(unchecked, &check->diagnosis->unchecked) {
        struct unchecked asked = *unchecked;
        if (!(asked.kinds &= check->budget.kinds))
            continue;
        text_buffer text = {0};
        append_unchecked(&text, check->diagnosis, &asked);
        values_add_gap(call_values(call), "not examined for %s", text.items);
        vector_free(&text);
    }
    output_line(call->output,
                "%sNot all could be examined; name the kinds that can be, as in "
                "`findings(leak, waste)`.",
                INDENT);
}

static void show_culprits(const struct call *call, const struct check *check)
{
    enum measure measure = check->budget.measure;
    if (measure == MEASURE_LIVE)
        show_stack_only(call, check);
    if (measure == MEASURE_PINNED) {
        show_pinners(call, &check->pins);
    } else if (measure == MEASURE_FINDINGS) {
        show_findings(call, check->diagnosis, check->budget.kinds);
    } else if (measure == MEASURE_DESCRIPTORS) {
        show_descriptor_groups(call, &check->descriptors);
    } else if (measure == MEASURE_THREADS) {
        if (check->commonest)
            show_commonest_stack(call, check);
    } else if (measure_has_holders(measure)) {
        show_path_groups(call, &check->holders, HOLDERS_SHOWN, INDENT);
    } else if (check->native.resident) {
        show_native_cause(call, &check->native, INDENT);
    } else {
        output_line(call->output, "%s%s", INDENT,
                    measure == MEASURE_CARDS ? "`cards` lists the objects on them"
                                             : "`summary` shows where the memory goes");
    }
    if (check->holders.unreachable.count)
        output_line(call->output, "%s%s, unreachable and not yet collected", INDENT,
                    label_tally(check->holders.unreachable).text);
}

static void print_verdict(const struct call *call, const struct check *check,
                          const char *expression, bool passes)
{
    const struct output *output = call->output;
    enum measure measure = check->budget.measure;
    bool is_size =
        measure == MEASURE_BYTES || measure == MEASURE_RETAINED || measure_is_of_memory(measure);
    bool is_growth = call->compared && measure != MEASURE_FINDINGS;
    struct label size = is_growth ? label_size_change(check->value) : label_size(check->value);
    output_line(
        output, "%s%-4s%s  %s: %s %s%s%s%s", output_style(output, passes ? STYLE_GOOD : STYLE_BAD),
        passes                                 ? "ok"
        : check->is_met || check->is_undecided ? "??"
                                               : "FAIL",
        output_style(output, STYLE_PLAIN), expression, is_growth ? "the growth is" : "the value is",
        (is_growth ? label_count_change(check->value) : label_count(check->value)).text,
        is_size ? " (" : "", is_size ? size.text : "", is_size ? ")" : "");
}

static void show_check(struct call *call, const struct check *check, const char *typed,
                       bool is_partial)
{
    struct arena arena = {0};
    const char *expression = text_name(&arena, typed, strlen(typed), 1);
    bool passes = check->is_met && !check->is_undecided && !is_partial;
    emit_object(call->json, NULL);
    emit_string(call->json, "expression", expression);
    emit_signed(call->json, "value", check->value);
    emit_boolean(call->json, "ok", passes);
    emit_boolean(call->json, "matched", check->has_matched);
    if (call->compared && !check->diagnosis)
        emit_signed(call->json, "baseline", check->before);
    print_verdict(call, check, expression, passes);
    if (check->mixes_files) {
        emit_boolean(call->json, "includes_files", true);
        output_line(
            call->output,
            "%sThis includes mapped files, which a snapshot from pinspect 1 counts as native.",
            INDENT);
    }
    if (check->is_undecided)
        note_unchecked(call, check);
    if (!check->is_met)
        show_culprits(call, check);
    emit_object_end(call->json);
    arena_free(&arena);
}

static bool run_checks(struct call *call, struct check *checks)
{
    struct plan plan = {.distrusts_cores = true};
    for (size_t i = 0; i < call->argument_count; i++) {
        if (!parse_check(call, call->arguments[i], &checks[i]))
            return false;
        check_plan(&checks[i].budget, call_has(call, "strict"), &plan);
    }
    const char *baseline = call_text(call, "baseline");
    if ((baseline && !call_baseline(call, baseline, plan)) || !call_inspect(call, plan))
        return false;
    for (size_t i = 0; i < call->argument_count; i++)
        if (!call_find_budget_classes(call, checks[i].budget.pattern, &checks[i].classes,
                                      &checks[i].has_matched))
            return false;
    if (!checks_evaluate(checks, call->argument_count, call->inspection, call->compared,
                         call->error))
        return false;

    bool is_partial = call_is_partial(call);
    emit_array(call->json, "checks");
    for (size_t i = 0; i < call->argument_count; i++) {
        show_check(call, &checks[i], call->arguments[i], is_partial);
        call->found_violation |= !checks[i].is_met && !checks[i].is_undecided && !is_partial;
    }
    emit_array_end(call->json);
    return true;
}

static bool run_check(struct call *call)
{
    struct check *checks = memory_new(call->argument_count, sizeof *checks);
    bool succeeded = run_checks(call, checks);
    for (size_t i = 0; i < call->argument_count; i++)
        check_free(&checks[i]);
    free(checks);
    return succeeded;
}

const struct command CHECK_COMMAND = {
    .name = "check",
    .arguments = "EXPRESSION...",
    .least_arguments = 1,
    .most_arguments = ANY_NUMBER,
    .options = {{"baseline", "FILE", .help = "Measure growth since this snapshot or core"},
                DERIVED_OPTION,
                {"strict", .help = "Also refuse a class that was never loaded"},
                {"strings", .help = "Show the keys of dictionaries, and the names of open files"}},
    .summary = "hold the heap to budgets",
    .example = "check 'count(Shop.*) <= 1000' 'pinned(*) < 50'",
    .run = run_check,
};
