#include "inspector/cli/commands.h"
#include "inspector/cli/render/shared_columns.h"
#include "inspector/cli/suggest.h"

static bool run_histogram(struct call *call)
{
    bool only_live = call_has(call, "live");
    class_tally_list classes;
    if (!(only_live ? call_graph(call, 0) != NULL
                    : call_inspect(call, (struct plan){.extent = EXTENT_CENSUS})) ||
        !inspection_classes(call->inspection, only_live, &classes, call->error))
        return false;
    if (call->argument_count) {
        struct class_pattern pattern = call_class_pattern(call, call->arguments[0]);
        suggest_class(call, pattern);
        classes_keep_matching(call->inspection->heap, pattern, &classes);
    }
    render_classes(call, "classes", &classes);
    struct tally total = classes_total(&classes);
    emit_unsigned(call->json, "count", total.count);
    emit_unsigned(call->json, "bytes", total.bytes);
    output_line(call->output, "%s in %s%s", label_tally(total).text,
                label_counted(classes.count, "class", "classes").text,
                only_live ? ", all reachable" : ", garbage included (--live leaves it out)");
    vector_free(&classes);
    return true;
}

const struct command HISTOGRAM_COMMAND = {
    .name = "histogram",
    .arguments = "[CLASS]",
    .most_arguments = 1,
    .options = {{"live", .help = "Reachable objects only"}, DERIVED_OPTION},
    .summary = "objects and bytes by class",
    .example = "histogram 'Shop.*' --live",
    .run = run_histogram,
};
