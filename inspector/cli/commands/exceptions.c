#include "inspector/analysis/dotnet/exceptions/exceptions.h"

#include "inspector/cli/commands.h"
#include "inspector/cli/render/source.h"
#include "inspector/cli/threads/execution.h"
#include "inspector/cli/threads/words.h"

struct details {
    text_buffer message;
    bool has_message;
    method_list frames;
};

static struct details read_details(struct values *values, const struct exception *exception)
{
    struct value value = value_of_object(values, &exception->object);
    struct details details = {.frames = exception_trace(values, value)};
    details.has_message = exception_message(values, value, &details.message);
    return details;
}

// For an exception that is shown.
static void note_cut_message(struct values *values, const struct exception *exception)
{
    if (exception_message_is_cut(values, value_of_object(values, &exception->object)))
        values_add_gap(values,
                       "a message is cut at %s characters; `print ADDRESS._message --limit 0` "
                       "shows all of it",
                       label_count(MAX_MESSAGE_LENGTH).text);
}

static void free_details(struct details *details)
{
    vector_free(&details->message);
    vector_free(&details->frames);
}

static void emit_exception(struct emitter *json, struct values *values,
                           const struct exception *exception)
{
    struct details details = read_details(values, exception);
    note_cut_message(values, exception);
    emit_object(json, NULL);
    emit_address(json, "address", exception->object.address);
    emit_string(json, "class", exception->object.type->name);
    if (details.has_message)
        emit_text(json, "message", text_string(&details.message), details.message.count);
    else
        emit_string(json, "message", NULL);
    emit_string(json, "thread", exception->thread ? exception->thread->name : NULL);
    emit_boolean(json, "unhandled", exception->state == EXCEPTION_UNHANDLED);
    emit_string(json, "state", exception_state_name(exception->state));
    emit_address(
        json, "inner",
        exception_inner(values, value_of_object(values, &exception->object)).object.address);
    emit_array(json, "frames");
    VECTOR_EACH(frame, &details.frames) {
        emit_object(json, NULL);
        emit_string(json, "name", frame->name);
        emit_source(json, &frame->source);
        emit_object_end(json);
    }
    emit_array_end(json);
    emit_object_end(json);
    free_details(&details);
}

static void print_exception(const struct call *call, const struct exception *exception)
{
    const struct output *output = call->output;
    struct details details = read_details(call->values, exception);
    note_cut_message(call->values, exception);
    text_buffer message = {0};
    text_append_printable(&message, text_string(&details.message), details.message.count);
    output_line(output, "  %s%s %s%s%s", exception->is_inner ? "caused by " : "",
                label_address(output, exception->object.address).text, exception->object.type->name,
                details.has_message ? ": " : "", text_string(&message));
    for (size_t i = 0; i < call_rows(call, details.frames.count); i++) {
        text_buffer place = {0};
        append_place(&place, ", ", &details.frames.items[i].source);
        output_styled(output, STYLE_FAINT, "    at %s%s", details.frames.items[i].name,
                      text_string(&place));
        vector_free(&place);
    }
    if (details.frames.count > output->row_limit)
        output_styled(output, STYLE_FAINT, "    ... and %s more (--limit 0 shows all)",
                      label_count(details.frames.count - output->row_limit).text);
    vector_free(&message);
    free_details(&details);
}

static void print_group(const struct call *call, const struct exception_group *group)
{
    static const char *const STATES[EXCEPTION_STATE_COUNT] = {
        [EXCEPTION_UNHANDLED] = "Unhandled, on thread ",
        [EXCEPTION_THROWN] = "Being thrown on thread ",
        [EXCEPTION_CAUGHT] = "Being handled, or lately handled, on thread ",
        [EXCEPTION_KEPT] = "Kept by the program",
        [EXCEPTION_DEAD] = "Unreachable, and not yet collected"};
    const struct exception *first = group->first;
    text_buffer heading = {0};
    text_format(&heading, "%s", STATES[first->state]);
    if (first->thread)
        append_thread(&heading, call->inspection->heap, first->thread);
    if (group->count > 1)
        text_format(&heading, ": %s like this one", label_count(group->count).text);
    output_section(call->output, NULL);
    output_styled(call->output, first->state == EXCEPTION_UNHANDLED ? STYLE_BAD : STYLE_HEADING,
                  "%s", heading.items);
    for (size_t i = 0; i < call_rows(call, group->end - first); i++)
        print_exception(call, first + i);
    vector_free(&heading);
}

static void print_exceptions(const struct call *call, const exception_list *exceptions)
{
    exception_group_list groups = exceptions_group(call->values, exceptions);
    output_line(call->output, "%s in the heap.",
                exceptions->count
                    ? label_counted(exceptions->count, "exception is", "exceptions are").text
                    : "No exception is");
    for (size_t i = 0; i < call_rows(call, groups.count); i++)
        print_group(call, &groups.items[i]);
    output_left_out(call->output, groups.count);
    vector_free(&groups);
}

static bool run_exceptions(struct call *call)
{
    const struct graph *graph;
    if (!call_execution(call, 0, "exceptions", &graph))
        return false;
    exception_list exceptions = {0};
    if (graph && !exceptions_find(graph, call_values(call), &exceptions, call->error))
        return false;
    emit_unsigned(call->json, "count", exceptions.count);
    emit_array(call->json, "exceptions");
    for (size_t i = 0; call->json && i < call_rows(call, exceptions.count); i++)
        emit_exception(call->json, call->values, &exceptions.items[i]);
    emit_array_end(call->json);
    if (graph && !call->json)
        print_exceptions(call, &exceptions);
    vector_free(&exceptions);
    return true;
}

const struct command EXCEPTIONS_COMMAND = {
    .name = "exceptions",
    .summary = "exceptions, their messages and where they were thrown",
    .example = "exceptions",
    .run = run_exceptions,
    .shows_lines = true,
};
