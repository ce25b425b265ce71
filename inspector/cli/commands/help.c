#include "inspector/cli/aliases.h"
#include "inspector/cli/commands.h"
#include "inspector/cli/render/table.h"

static void emit_command(struct emitter *json, const struct command *command)
{
    emit_object(json, NULL);
    emit_string(json, "name", command->name);
    emit_string(json, "usage", command->usage);
    emit_string(json, "summary", command->summary);
    emit_string(json, "example", command->example);
    emit_array(json, "options");
    for (const struct argp_option *option = REQUEST_PARSER.options; option->name; option++)
        if (command_takes(command, request_option_of(option)))
            emit_string(json, NULL, option->name);
    emit_array_end(json);
    emit_array(json, "aliases");
    for (const struct alias *alias = ALIASES; alias < ALIASES + ALIAS_COUNT; alias++)
        if (strcmp(alias->command, command->name) == 0)
            emit_string(json, NULL, alias->name);
    emit_array_end(json);
    emit_object_end(json);
}

static void print_overview(const struct output *output)
{
    struct table table = table_begin(output, "");
    for (const struct command *command = COMMANDS; command < COMMANDS + COMMAND_COUNT; command++)
        table_row(&table, "%s%s%s %.*s\t%s", output_style(output, STYLE_HEADING), command->name,
                  output_style(output, STYLE_PLAIN), (int)strcspn(command->usage, "["),
                  command->usage, command->summary);
    table_end(&table, 0);
    output_section(output, NULL);
    output_line(output, "`help COMMAND` gives options and an example. CLASS is a name or a * "
                        "pattern.\nIn the shell, $3 stands for the address that was printed beside "
                        "it.\nSOS names such as `dumpheap -stat` and `gcroot` work too.");
}

static void print_command(const struct output *output, const struct command *command)
{
    output_styled(output, STYLE_HEADING, "%s%s%s", command->name, *command->usage ? " " : "",
                  command->usage);
    output_line(output, "  %s", command->summary);
    output_section(output, "Options");
    struct table table = table_begin(output, "");
    for (const struct argp_option *option = REQUEST_PARSER.options; option->name; option++) {
        // The text of an option that few commands take begins by naming them.
        bool is_own = command->options & request_option_of(option);
        if (command_takes(command, request_option_of(option)))
            table_row(&table, "  --%s %s\t%s", option->name, option->arg ? option->arg : "",
                      is_own ? strchr(option->doc, ':') + 2 : option->doc);
    }
    table_end(&table, 0);
    output_section(output, "Example");
    output_line(output, "  %s", command->example);

    bool is_first = true;
    for (const struct alias *alias = ALIASES; alias < ALIASES + ALIAS_COUNT; alias++) {
        if (strcmp(alias->command, command->name) != 0)
            continue;
        if (is_first)
            output_section(output, "Also called");
        is_first = false;
        int length = *alias->flags ? strlen(alias->flags) - 1 : 0;
        output_line(output, "  %s%s%.*s", alias->name, length ? ", which takes" : "", length,
                    alias->flags);
    }
}

bool run_help(struct call *call)
{
    const struct command *command = NULL;
    if (call->argument_count && !(command = command_named(call->arguments[0], call->error)))
        return false;
    if (call->json) {
        emit_array(call->json, "commands");
        for (size_t i = 0; i < COMMAND_COUNT; i++)
            if (!command || command == &COMMANDS[i])
                emit_command(call->json, &COMMANDS[i]);
        emit_array_end(call->json);
    } else if (command) {
        print_command(call->output, command);
    } else {
        print_overview(call->output);
    }
    return true;
}
