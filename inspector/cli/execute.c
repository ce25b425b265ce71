#include "inspector/cli/execute.h"

#include "inspector/analysis/expressions/named_edges.h"
#include "inspector/cli/commands.h"
#include "inspector/cli/output/skipped_symbols.h"
#include "inspector/cli/output/standard_output.h"

#include <ctype.h>
#include <unistd.h>

enum {
    DEFAULT_TEXT_ROWS = 20
};

enum status fail_with(const struct error *error)
{
    complain_of(error);
    return error_is_usage(error)            ? STATUS_USAGE
           : error->kind == ERROR_CANCELLED ? STATUS_CANCELLED
                                            : STATUS_UNREADABLE;
}

static bool refuse_usage(const struct command *command, struct error *error)
{
    char *usage = command_usage(command);
    error_remedy(error, "usage: %s %s", command->name, usage);
    free(usage);
    return false;
}

static bool check_option(const struct command *command, const struct given_option *given,
                         struct error *error)
{
    const struct command_option *option = option_named(COMMON_OPTIONS, given->name);
    if (option || (option = option_named(command->options, given->name)))
        return option_accepts(option, given->value, error);
    error_usage(error, "%s does not take --%s", command->name, given->name);
    return refuse_usage(command, error);
}

static bool check_usage(const struct command *command, const struct request *request,
                        struct error *error)
{
    for (size_t i = 0; i < request->option_count; i++)
        if (!check_option(command, &request->options[i], error))
            return false;
    size_t given = request->words.count - 1;
    if (given < command->least_arguments)
        error_usage(error, "%s needs an argument", command->name);
    else if (given > command->most_arguments)
        error_usage(error, "%s did not expect '%s'", command->name,
                    request->words.items[1 + command->most_arguments]);
    else
        return true;
    return refuse_usage(command, error);
}

// Pasted arguments bring spaces and carriage returns with them.
static char *trimmed(const char *word)
{
    while (isspace((unsigned char)*word))
        word++;
    size_t length = strlen(word);
    while (length && isspace((unsigned char)word[length - 1]))
        length--;
    return memory_format("%.*s", (int)length, word);
}

static bool may_count_too_many(const struct call *call)
{
    return call->counts_garbage && call->inspection && call->inspection->heap->has_lost_marks;
}

static void finish_json(const struct call *call, const string_list *gaps)
{
    const struct inspection *inspection = call->inspection;
    emit_boolean(call->json, "complete", !call_is_partial(call));
    if (gaps->count) {
        struct arena arena = {0};
        emit_array(call->json, "missing");
        VECTOR_EACH(gap, gaps)
            emit_string(call->json, NULL, text_name(&arena, *gap, strlen(*gap), 1));
        emit_array_end(call->json);
        arena_free(&arena);
    }
    if (may_count_too_many(call))
        emit_boolean(call->json, "upper_bound", true);
    if (inspection && inspection->is_approximate)
        emit_boolean(call->json, "approximate", true);
    if (inspection && inspection->is_live) {
        char pause[32];
        snprintf(pause, sizeof pause, "%.3f", inspection->pause_ms);
        emit_literal(call->json, "pause_ms", pause);
        emit_unsigned(call->json, "stops", inspection->stops);
    }
    emit_finish(call->json);
}

static enum status conclude(const struct command *command, struct call *call)
{
    string_list gaps = call_gaps(call);
    bool shows_lines = command->shows_lines && call->inspection;
    if (shows_lines && !call->writes_own_json)
        emit_skipped_symbols(call->json, call->inspection->heap);
    if (call->json && !call->writes_own_json)
        finish_json(call, &gaps);
    standard_output_flush();
    fflush(call->output->stream);
    if (shows_lines)
        complain_of_skipped_symbols(call->inspection->heap);
    if (may_count_too_many(call) && !call->json)
        complain("marking is under way, so these counts are upper bounds: they may include objects "
                 "that were found dead before; `histogram --live` is exact");
    VECTOR_EACH(gap, &gaps)
        complain("partial answer: %s", *gap);
    string_list_free(&gaps);
    return call->found_violation   ? STATUS_VIOLATION
           : call_is_partial(call) ? STATUS_PARTIAL
                                   : STATUS_ANSWERED;
}

// In a damaged file, an expression that leads nowhere need not be the user's mistake.
static void blame_damaged_file(struct call *call)
{
    const char *damage = call->values ? target_damage(call->session->target) : NULL;
    if (damage && call->error->kind != ERROR_CANCELLED)
        error_set(call->error, "%.500s; %s", call->error->cause, damage);
}

// If the process went away under a command, that is why it failed or what its answer lacks.
static bool run_command(const struct command *command, struct call *call)
{
    call->withholds_strings =
        option_named(command->options, "strings") && !call_has(call, "strings");
    named_edges_withhold(call->withholds_strings);
    bool succeeded = command->run(call);
    struct target *target = call->session->target;
    struct error departure;
    if (!succeeded)
        blame_damaged_file(call);
    if (!target || !target_lost_reads(target, &departure))
        return succeeded;
    if (succeeded && call->inspection)
        heap_add_gap(call->inspection->heap, "%s", departure.cause);
    if (!succeeded && call->error->kind != ERROR_CANCELLED && call->error->kind != departure.kind)
        *call->error = departure;
    target_forget_lost_reads(target);
    return succeeded;
}

static uint64_t row_limit(const struct call *call)
{
    uint64_t limit = call_number(call, "limit", call->json ? 0 : DEFAULT_TEXT_ROWS);
    return limit ? limit : UINT64_MAX;
}

enum status execute(struct session *session, const struct request *request, FILE *stream,
                    bool reaches_stdout)
{
    struct error error = {0};
    string_list words = {0};
    VECTOR_EACH(word, &request->words)
        vector_push(&words, trimmed(*word));
    bool is_json = request_option(request, "json");
    struct output output = {stream, reaches_stdout && stream_wants_colour(stdout), is_json,
                            .shortcuts = session->shortcuts};
    if (reaches_stdout && isatty(STDOUT_FILENO))
        output.width = terminal_size().ws_col;
    struct emitter emitter = {.stream = stream};
    struct call call = {.session = session,
                        .request = request,
                        .arguments = words.items + 1,
                        .argument_count = words.count - 1,
                        .output = &output,
                        .json = is_json ? &emitter : NULL,
                        .error = &error};
    output.row_limit = row_limit(&call);
    output.shows_all_frames = call_has(&call, "all");
    const struct command *command = command_named(words.count ? words.items[0] : "", &error);
    enum status status =
        command && check_usage(command, request, &error) && run_command(command, &call)
            ? conclude(command, &call)
            : fail_with(&error);
    call_release(&call);
    if (!standard_output_check()) {
        status = STATUS_UNREADABLE;
        session->is_finished = true;
    }
    string_list_free(&words);
    return status;
}
