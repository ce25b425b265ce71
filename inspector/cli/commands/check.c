#include "inspector/analysis/findings/measures.h"
#include "inspector/analysis/spaces/cards.h"
#include "inspector/cli/commands.h"
#include "inspector/cli/render/explain.h"

enum {
    HOLDERS_SHOWN = 3
};

struct check {
    const char *expression;
    struct budget budget;
    int64_t value, before;
    bool is_met;
    struct path_groups roots; // of a budget that is not met
};

static bool parse_check(struct call *call, const char *expression, struct check *check)
{
    size_t column;
    check->expression = expression;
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

static bool evaluate(struct call *call, struct check *check)
{
    struct inspection *inspection = call->inspection;
    if (!measure_take(inspection, &check->budget, &check->value, call->error) ||
        (call->compared &&
         !measure_take(call->compared, &check->budget, &check->before, call->error)))
        return false;
    check->value -= check->before;
    check->is_met = budget_allows(&check->budget, check->value);
    if (check->is_met || check->budget.measure >= MEASURE_PINNED)
        return true;
    return inspection_shortest_paths(inspection, call->error) &&
           path_groups_find(inspection->graph, inspection->shortest_paths, check->budget.pattern,
                            &check->roots, call->error);
}

static void show_pinners(const struct call *call, const char *pattern)
{
    struct pins pins = pins_find_matching(call->inspection->heap_bytes, pattern);
    text_buffer text = {0};
    if (call->json)
        emit_array(call->json, "causes");
    for (size_t i = 0; i < min_u64(pins.causes.count, HOLDERS_SHOWN); i++) {
        const struct pin_cause *cause = &pins.causes.items[i];
        if (call->json) {
            emit_pin_cause(call->json, cause);
            continue;
        }
        text.count = 0;
        append_pin_reason(&text, cause->example);
        output_line(call->output, "      %s, pinned by %s", label_tally(cause->tally).text,
                    text.items);
    }
    if (call->json)
        emit_array_end(call->json);
    vector_free(&text);
    pins_free(&pins);
}

static void show_holders(const struct call *call, const struct check *check)
{
    if (check->budget.measure == MEASURE_PINNED)
        show_pinners(call, check->budget.pattern);
    else if (check->budget.measure != MEASURE_CARDS)
        show_path_groups(call, &check->roots, HOLDERS_SHOWN, "      ");
    else if (!call->json)
        output_line(call->output, "      `cards` lists the objects on them");
    if (!call->json && check->roots.unreachable.count)
        output_line(call->output, "      %s, unreachable and not yet collected",
                    label_tally(check->roots.unreachable).text);
}

static void show_check(const struct call *call, const struct check *check, bool is_partial)
{
    struct arena arena = {0};
    const char *expression = text_name(&arena, check->expression, strlen(check->expression), 1);
    bool passes = check->is_met && !is_partial;
    if (call->json) {
        emit_object(call->json, NULL);
        emit_string(call->json, "expression", expression);
        emit_signed(call->json, "value", check->value);
        emit_boolean(call->json, "ok", passes);
        if (call->compared)
            emit_signed(call->json, "baseline", check->before);
    } else {
        const struct output *output = call->output;
        bool is_size =
            check->budget.measure == MEASURE_BYTES || check->budget.measure == MEASURE_RETAINED;
        struct label size =
            call->compared ? label_size_change(check->value) : label_size(check->value);
        output_line(
            output, "%s%-4s%s  %s: %s %s%s%s%s",
            output_style(output, passes ? STYLE_GOOD : STYLE_BAD),
            passes          ? "ok"
            : check->is_met ? "??"
                            : "FAIL",
            output_style(output, STYLE_PLAIN), expression,
            call->compared ? "the growth is" : "the value is",
            (call->compared ? label_count_change(check->value) : label_count(check->value)).text,
            is_size ? " (" : "", is_size ? size.text : "", is_size ? ")" : "");
    }
    if (!check->is_met)
        show_holders(call, check);
    if (call->json)
        emit_object_end(call->json);
    arena_free(&arena);
}

static bool run_checks(struct call *call, struct check *checks)
{
    struct plan plan = {0};
    for (size_t i = 0; i < call->argument_count; i++) {
        if (!parse_check(call, call->arguments[i], &checks[i]))
            return false;
        enum measure measure = checks[i].budget.measure;
        plan.parts |= measure == MEASURE_CARDS    ? PART_CARDS
                      : measure == MEASURE_PINNED ? PARTS_FOR_PINS
                                                  : PARTS_FOR_GRAPH;
        // Even a count needs the graph, to say what holds the objects if there are too many.
        if (measure < MEASURE_PINNED)
            plan = (struct plan){.parts = plan.parts, .extent = EXTENT_GRAPH};
    }
    if ((call_text(call, "baseline") && !call_baseline(call, call_text(call, "baseline"), plan)) ||
        !call_inspect(call, plan))
        return false;
    for (size_t i = 0; i < call->argument_count; i++)
        if (!evaluate(call, &checks[i]))
            return false;

    bool is_partial = call_is_partial(call);
    if (call->json)
        emit_array(call->json, "checks");
    for (size_t i = 0; i < call->argument_count; i++) {
        show_check(call, &checks[i], is_partial);
        call->found_violation |= !checks[i].is_met && !is_partial;
    }
    if (call->json)
        emit_array_end(call->json);
    for (size_t i = 0; i < call->argument_count; i++)
        if (call->inspection->graph || call->inspection->census)
            call_suggest_class(call, checks[i].budget.pattern);
    return true;
}

static bool run_check(struct call *call)
{
    struct check *checks = memory_new(call->argument_count, sizeof *checks);
    bool succeeded = run_checks(call, checks);
    for (size_t i = 0; i < call->argument_count; i++) {
        free(checks[i].budget.pattern);
        vector_free(&checks[i].roots.groups);
    }
    free(checks);
    return succeeded;
}

const struct command CHECK_COMMAND = {
    .name = "check",
    .arguments = "EXPRESSION...",
    .least_arguments = 1,
    .most_arguments = ANY_NUMBER,
    .options = {{"baseline", "FILE", .help = "Measure growth since this snapshot or core"}},
    .summary = "hold the heap to budgets",
    .example = "check 'count(Shop.*) <= 1000' 'pinned(*) < 50'",
    .run = run_check,
};
