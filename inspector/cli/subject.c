#include "inspector/cli/subject.h"

#include "inspector/analysis/capture/dry_run.h"
#include "inspector/cli/lacks.h"
#include "inspector/cli/suggest.h"
#include "support/parallel.h"

enum {
    FIELDS_NAMED = 12,
};

// An address needs no 0x, even if it starts with a letter.
static bool is_bare_address(const char *text)
{
    return *text && !text[strspn(text, "0123456789abcdefABCDEF")] && strlen(text) >= 8;
}

bool subject_parse(struct call *call, const char *text, struct expression *subject)
{
    char *source = memory_format("%s%s", is_bare_address(text) ? "0x" : "", text);
    bool is_right = expression_parse(source, subject, call->error);
    free(source);
    if (!is_right)
        return error_remedy(call->error,
                            "give an address in hexadecimal, as `objects CLASS` prints them, or an "
                            "expression such as Shop.Api.carts[\"ann\"].Lines[0]");
    if (subject->start != START_SHORTCUT)
        return true;
    const struct shortcuts *shortcuts = call->session->shortcuts;
    if (!shortcuts || subject->number - 1 >= shortcuts->addresses.count) {
        error_usage(call->error, "no address has been printed as $%" PRIu64, subject->number);
        return error_remedy(call->error, "the shell gives each address that it prints a shortcut");
    }
    subject->start = START_ADDRESS;
    subject->number = shortcuts->addresses.items[subject->number - 1];
    return true;
}

unsigned subject_parts(const struct expression *subject)
{
    return subject->start == START_NAME ? PART_STATICS : 0;
}

static void advise_fields(struct call *call, struct value owner, const char *typed)
{
    uint32_t count;
    value_fields(owner, &count);
    const char *const *names = value_field_labels(call->values, owner);
    text_buffer listed = {0};
    for (uint32_t i = 0; i < count && i <= FIELDS_NAMED; i++)
        text_format(&listed, "%s%s", i ? ", " : "", i < FIELDS_NAMED ? names[i] : "...");
    char *nearest = suggest(typed, names, count);
    if (nearest)
        error_remedy(call->error, "did you mean %s?", nearest);
    else if (count)
        error_remedy(call->error, "its fields are %s", listed.items);
    free(nearest);
    vector_free(&listed);
}

static bool advise(struct call *call, const struct expression *subject,
                   const struct evaluation *result)
{
    const struct expression_step *next = subject->steps.items;
    switch (result->fault) {
    case FAULT_NO_STATIC:
        if (call->inspection->heap->lacks & PART_STATICS)
            return error_remedy(call->error, "%s; `roots` lists them",
                                lack_in_words(call->inspection->heap, PART_STATICS));
        return error_remedy(call->error, "`statics CLASS` lists a class's static fields, and "
                                         "`objects CLASS` the addresses of its instances");
    case FAULT_SEVERAL_CLASSES:
        return error_remedy(call->error, "give the class's full name");
    case FAULT_SEVERAL_COPIES:
        return error_remedy(call->error, "choose one by adding @1, @2 and so on to its name; "
                                         "`statics CLASS` lists them");
    case FAULT_NO_FIELD:
        if (next[result->steps_taken].kind == STEP_NAME)
            advise_fields(call, result->value, next[result->steps_taken].text);
        return false;
    default:
        return false;
    }
}

bool subject_value(struct call *call, const struct expression *subject, struct value *value)
{
    struct evaluation result;
    struct object object;
    if (subject->start == START_ADDRESS && !call_find_object(call, subject->number, &object))
        return false;
    if (!expression_evaluate(call_values(call), subject, &result, call->error))
        return progress_advance(0, call->error) && advise(call, subject, &result);
    *value = result.value;
    return true;
}

bool subject_object(struct call *call, const struct expression *subject, struct value *object)
{
    if (!subject_value(call, subject, object))
        return false;
    if (object->form == FORM_NULL)
        return error_usage(call->error, "%s is null", subject->source);
    if (object->form == FORM_OBJECT)
        return true;
    error_usage(call->error, "%s is a %s, not an object", subject->source,
                value_class_name(*object));
    return error_remedy(call->error, "`print` shows any value");
}

static bool names_a_static(struct call *call, const struct expression *subject)
{
    const struct name_set *classes = &call->inspection->heap->classes;
    for (size_t i = 0; i < classes->count; i++)
        if (strcmp(classes->names[i], subject->source) == 0)
            return false;
    // With a reader of its own, so that a class leaves no gap in the answer.
    struct values *values = values_create(call->inspection->heap_bytes);
    struct evaluation result;
    expression_evaluate(values, subject, &result, NULL);
    values_destroy(values);
    return result.fault != FAULT_NO_STATIC;
}

static bool find_node(struct call *call, const struct expression *subject, node_t *node)
{
    struct value found;
    if (!subject_object(call, subject, &found))
        return false;
    *node = graph_node(call->inspection->graph, found.object.address);
    return *node != NO_NODE ||
           error_set(call->error, "the object at " ADDRESS_FORMAT " is not in the copy",
                     found.object.address);
}

bool call_find_node(struct call *call, const char *text, bool may_be_class, node_t *node)
{
    struct expression subject = {0};
    bool succeeded;
    *node = NO_NODE;
    if (!may_be_class || looks_like_address(text))
        succeeded = subject_parse(call, text, &subject) &&
                    call_graph(call, subject_parts(&subject)) && find_node(call, &subject, node);
    else if (!expression_parse(text, &subject, NULL))
        succeeded = call_graph(call, 0);
    else
        succeeded = call_graph(call, subject_parts(&subject)) &&
                    (!names_a_static(call, &subject) || find_node(call, &subject, node));
    expression_free(&subject);
    return succeeded;
}

struct silent_answer {
    const struct call *call;
    FILE *nowhere;
    values_answer *answer;
    void *context;
};

static ssize_t discard(void *cookie, const char *bytes, size_t size)
{
    (void)cookie, (void)bytes;
    return (ssize_t)size;
}

static void answer_silently(struct values *values, void *context)
{
    const struct silent_answer *silent = context;
    struct call call = *silent->call;
    struct output output = *call.output;
    output.stream = silent->nowhere;
    call.output = &output;
    call.json = call.json ? &(struct emitter){.stream = output.stream} : NULL;
    call.error = &(struct error){0};
    call.inspection = &(struct inspection){.heap = values->heap, .heap_bytes = values->heap_bytes};
    call.values = values;
    call.is_dry_run = true;
    silent->answer(&call, silent->context);
}

static bool inspect_again(struct call *call, struct plan plan)
{
    double pause_ms = call->inspection->pause_ms;
    unsigned stops = call->inspection->stops;
    if (!call_inspect(call, plan))
        return false;
    call->inspection->pause_ms += pause_ms;
    call->inspection->stops += stops;
    return true;
}

bool call_answer_from_values(struct call *call, unsigned parts, values_answer *answer,
                             void *context)
{
    FILE *nowhere = fopencookie(NULL, "w", (cookie_io_functions_t){.write = discard});
    if (!nowhere)
        return error_raise(call->error, ERROR_OUT_OF_MEMORY, "out of memory");
    struct dry_run run = {.read = answer_silently,
                          .context = &(struct silent_answer){call, nowhere, answer, context}};
    // Reading the roots takes most of a short pause, and few answers need them.
    struct plan plan = {.parts = parts | (call->session->settings.core ? PART_ROOTS : 0),
                        .prepare = call->session->keeps_copy ? NULL : dry_run_prepare,
                        .context = &run};
    bool succeeded = call_inspect(call, plan);
    while (succeeded && dry_run_replan(&run, &plan))
        succeeded = inspect_again(call, plan);
    fclose(nowhere);
    return succeeded && answer(call, context);
}
