#include "inspector/cli/commands.h"
#include "inspector/cli/render/value_tree.h"
#include "inspector/cli/subject.h"

static bool show_value(struct call *call, void *subject)
{
    struct tree_options options = {
        .depth = call_number(call, "depth", 1), .is_raw = call_has(call, "raw"), .cuts_text = true};
    struct value value;
    if (!subject_value(call, subject, &value))
        return false;
    if (call->json)
        emit_value_tree(call, "value", value, options);
    else
        print_value_tree(call, value, options);
    return true;
}

static bool run_print(struct call *call)
{
    struct expression subject = {0};
    bool succeeded = subject_parse(call, call->arguments[0], &subject) &&
                     call_answer_from_values(call, subject_parts(&subject), show_value, &subject);
    expression_free(&subject);
    return succeeded;
}

const struct command PRINT_COMMAND = {
    .name = "print",
    .arguments = "EXPRESSION",
    .least_arguments = 1,
    .most_arguments = 1,
    .options = {{"depth", "N", "How many levels to show", .least = 1, .most = MAX_DEPTH},
                {"raw", .help = "Collections and dates by their fields"}},
    .summary = "a value as the program sees it",
    .example = "print Shop.Store.orders --depth 2",
    .run = run_print,
};
