#include "inspector/cli/aliases.h"
#include "inspector/cli/commands.h"
#include "inspector/cli/render/table.h"

static void emit_command(struct emitter *json, const struct command *command)
{
    emit_object(json, NULL);
    emit_string(json, "name", command->name);
    char *usage = command_usage(command);
    emit_string(json, "usage", usage);
    free(usage);
    emit_string(json, "summary", command->summary);
    emit_string(json, "example", command->example);
    emit_array(json, "options");
    for (const struct command_option *option = COMMON_OPTIONS; option->name; option++)
        emit_string(json, NULL, option->name);
    COMMAND_EACH_OPTION(option, command)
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
    text_buffer list = {0};
    commands_list(&list);
    output_line(output, "%s", list.items);
    vector_free(&list);
    output_line(output, "`help COMMAND` gives options and an example. CLASS is a name or a * "
                        "pattern.\nIn the shell, $3 stands for the address that was printed beside "
                        "it.\nSOS names such as `dumpheap -stat` and `gcroot` work too.");
}

static void add_options(struct table *table, const struct command_option *options)
{
    for (const struct command_option *option = options; option->name; option++)
        table_row(table, "  --%s %s\t%s", option->name, option->argument ? option->argument : "",
                  option->help);
}

static void print_command(const struct output *output, const struct command *command)
{
    char *usage = command_usage(command);
    output_styled(output, STYLE_HEADING, "%s%s%s", command->name, *usage ? " " : "", usage);
    free(usage);
    output_line(output, "  %s", command->summary);
    output_section(output, "Options");
    struct table table = table_begin(output, "");
    add_options(&table, command->options);
    add_options(&table, COMMON_OPTIONS);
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

static bool run_help(struct call *call)
{
    const struct command *command = NULL;
    if (call->argument_count && !(command = command_named(call->arguments[0], call->error)))
        return false;
    if (call->json) {
        emit_array(call->json, "commands");
        for (size_t i = 0; i < COMMAND_COUNT; i++)
            if (!command || command == COMMANDS[i])
                emit_command(call->json, COMMANDS[i]);
        emit_array_end(call->json);
    } else if (command) {
        print_command(call->output, command);
    } else {
        print_overview(call->output);
    }
    return true;
}

const struct command HELP_COMMAND = {
    .name = "help",
    .arguments = "[COMMAND]",
    .most_arguments = 1,
    .summary = "the commands, or one with an example",
    .example = "help why",
    .run = run_help,
};
