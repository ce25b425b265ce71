#include "inspector/analysis/findings/growth.h"
#include "inspector/cli/commands.h"
#include "inspector/cli/render/describe.h"

static void emit_growth(const struct call *call, const char *key, const growth_list *list)
{
    emit_array(call->json, key);
    for (size_t i = 0; i < call_rows(call, list->count); i++) {
        const struct growth *growth = &list->items[i];
        emit_object(call->json, NULL);
        emit_string(call->json, "name", growth->name);
        emit_signed(call->json, "count_delta", growth_in_count(growth));
        emit_signed(call->json, "bytes_delta", growth_in_bytes(growth));
        emit_unsigned(call->json, "count", growth->after.count);
        emit_unsigned(call->json, "bytes", growth->after.bytes);
        emit_object_end(call->json);
    }
    emit_array_end(call->json);
}

static void print_growth(const struct call *call, const char *title, const char *headings,
                         const growth_list *list)
{
    struct growth total = {0};
    VECTOR_EACH(growth, list) {
        tally_add(&total.before, growth->before);
        tally_add(&total.after, growth->after);
    }
    output_styled(call->output, STYLE_HEADING, "%s: %s objects, %s", title,
                  label_count_change(growth_in_count(&total)).text,
                  label_size_change(growth_in_bytes(&total)).text);
    struct table table = table_begin(call->output, headings);
    for (size_t i = 0; i < call_rows(call, list->count); i++) {
        const struct growth *growth = &list->items[i];
        table_row(&table, "%s\t%s\t%s\t%s", label_count_change(growth_in_count(growth)).text,
                  label_size_change(growth_in_bytes(growth)).text,
                  label_size(growth->after.bytes).text, growth->name);
    }
    table_end(&table, list->count);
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

static bool run_diff(struct call *call)
{
    struct plan plan = {.parts = PARTS_FOR_GRAPH, .extent = EXTENT_GRAPH};
    bool only_live = call_has(call, "live");
    growth_list classes = {0}, roots = {0};
    bool succeeded =
        find_baseline(call, plan) && call_inspect(call, plan) &&
        growth_by_class(call->compared, call->inspection, only_live, &classes, call->error) &&
        growth_by_root(call->compared, call->inspection, &roots, call->error);
    if (succeeded && call->json) {
        emit_growth(call, "classes", &classes);
        emit_growth(call, "roots", &roots);
    } else if (succeeded) {
        print_growth(call, only_live ? "By class, reachable only" : "By class, garbage included",
                     ">Objects\t>Growth\t>Now\tClass", &classes);
        output_section(call->output, NULL);
        print_growth(call, "By holding root", ">Objects\t>Growth\t>Now\tRoot", &roots);
    }
    vector_free(&classes);
    vector_free(&roots);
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
