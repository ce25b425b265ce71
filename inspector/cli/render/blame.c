#include "inspector/cli/render/blame.h"

#include "inspector/analysis/graph/slots.h"
#include "inspector/analysis/values/value.h"

void append_sentence(text_buffer *text, const char *format, ...)
{
    text_format(text, "%s", text->count ? " " : "");
    va_list arguments;
    va_start(arguments, format);
    text_format_list(text, format, arguments);
    va_end(arguments);
}

// A property's backing field is spelled as the property.
static void append_field(text_buffer *text, const struct graph *graph, const struct step *step)
{
    text_buffer name = {0};
    const char *start;
    const char *spelled = edge_name(graph, step[-1].node, step->edge, &name);
    size_t length = field_source_name(&(struct field){.name = spelled}, &start);
    text_format(text, "%s%.*s", strchr("[(+", spelled[0]) ? " " : ".", (int)length, start);
    vector_free(&name);
}

void append_holder(text_buffer *text, const struct graph *graph, const struct blame *blame)
{
    const struct step *steps = blame->path.steps.items, *held = &steps[blame->holder_step];
    if (held == steps || blame_is_expression(graph, blame)) {
        append_root(text, blame->path.root);
        for (const struct step *step = steps + 1; step <= held; step++)
            append_field(text, graph, step);
        return;
    }
    text_format(text, "the field %s", edge_declarer(graph, held[-1].node, held->edge));
    append_field(text, graph, held);
    text_format(text, " (reached from ");
    append_root(text, blame->path.root);
    text_format(text, ")");
}

void append_contents(text_buffer *text, const struct suspect *suspect)
{
    for (size_t i = 0; i < PILED_CLASSES && suspect->piled[i].name; i++) {
        const struct class_tally *piled = &suspect->piled[i];
        bool is_last = i + 1 == PILED_CLASSES || !piled[1].name;
        if (!i)
            append_sentence(text, "Inside are ");
        else
            text_format(text, "%s", is_last ? " and " : ", ");
        text_format(text, "%s %s (%s)%s", label_count(piled->tally.count).text, piled->name,
                    label_size(piled->tally.bytes).text, is_last ? "." : "");
    }
}

void append_culprits(text_buffer *text, const struct graph *graph, const struct suspect *suspect)
{
    const struct class_tally *users = &suspect->users_class;
    if (users->name)
        append_sentence(
            text, "The program's own class in it is %s: %s of them keep at least %s alive.",
            users->name, label_count(users->tally.count).text, label_size(users->tally.bytes).text);
    VECTOR_EACH(other, &suspect->co_holders) {
        if (other == suspect->co_holders.items)
            append_sentence(text, "They are also held by ");
        else
            text_format(text, " and by ");
        append_holder(text, graph, other);
    }
    if (suspect->co_holders.count)
        text_format(text, ", so %s must let go of them.",
                    suspect->co_holders.count > 1 ? "all these" : "both");
}

void append_advice(text_buffer *text, enum leak_pattern pattern)
{
    static const char *const ADVICE[] = {
        [PATTERN_COLLECTION] = "If this collection keeps growing, remove what is no longer needed "
                               "from it, or bound its size.",
        [PATTERN_CHAIN] = "These objects are linked to each other; if the chain keeps growing, "
                          "unlink the old ones.",
        [PATTERN_EVENT] = "An event keeps its subscribers alive: unsubscribe each one with -= when "
                          "it is done with.",
        [PATTERN_TIMERS] = "A scheduled timer keeps its callback and state alive: dispose each "
                           "timer when it is done with.",
        [PATTERN_CANCELLATION] = "A cancellation token keeps every registration alive: dispose "
                                 "what Register or CreateLinkedTokenSource returns.",
        [PATTERN_WEAK_TABLE] = "A weak table keeps each value alive for as long as its key is, and "
                               "these keys are alive.",
        [PATTERN_HANDLES] =
            "A GCHandle keeps its object alive until it is freed: call Free on each one.",
        [PATTERN_FINALIZERS] = "These objects are dead, and stay until their finalizers have run: "
                               "dispose them, so that they need none.",
        [PATTERN_DOMAINS] =
            "Each app domain has its own copy of this: unload the domains that are done with.",
        [PATTERN_THREAD] = "Locals keep their objects until their methods return: work on less at "
                           "a time, or clear each local that is done with.",
    };
    if (ADVICE[pattern])
        append_sentence(text, "%s", ADVICE[pattern]);
}

static void append_subject(text_buffer *text, const struct graph *graph,
                           const struct suspect *suspect)
{
    const char *name = graph_type(graph, suspect->node)->name;
    if (suspect->kind == PILE_THREAD)
        append_sentence(text, "The locals of thread %s keep",
                        suspect->blame.path.root->thread->name);
    else if (suspect->count == 1)
        append_sentence(text, "One %s keeps", name);
    else
        append_sentence(text, "%s objects of %s keep", label_count(suspect->count).text,
                        suspect->is_of_one_class ? name : "several classes");
}

void append_suspect(text_buffer *text, const struct inspection *inspection,
                    const struct suspect *suspect)
{
    append_subject(text, inspection->graph, suspect);
    text_format(text, " %s%s alive, %s of the live heap.",
                suspect_may_retain_more(suspect) ? "at least " : "",
                label_size(suspect->retained).text,
                label_share(suspect->retained, retained_bytes(inspection->retention, 0)).text);
    if (suspect->root_count > 1)
        append_sentence(text, "They are held in %s places, most of all by ",
                        label_count(suspect->root_count).text);
    else
        append_sentence(text, "%s held by ",
                        suspect->count == 1                         ? "It is"
                        : suspect->blame.pattern == PATTERN_HANDLES ? "Each is"
                                                                    : "They are");
    append_holder(text, inspection->graph, &suspect->blame);
    text_format(text, ".");
    append_contents(text, suspect);
    append_culprits(text, inspection->graph, suspect);
    append_advice(text, suspect->blame.pattern);
}

void append_native_owners(text_buffer *text, const struct class_tally *owners)
{
    bool is_one = owners->tally.count == 1;
    append_sentence(text,
                    "%s dead %s of %s still %s about %s of it, until %s run. "
                    "The collector does not see native memory, so it is in no hurry to finalize: "
                    "dispose each one when it is done with.",
                    label_count(owners->tally.count).text, is_one ? "object" : "objects",
                    owners->name, is_one ? "owns" : "own", label_size(owners->tally.bytes).text,
                    is_one ? "its finalizer has" : "their finalizers have");
}

void show_blame(const struct call *call, const struct blame *blame, const char *indent)
{
    const struct graph *graph = call->inspection->graph;
    text_buffer holder = {0};
    append_holder(&holder, graph, blame);
    emit_string(call->json, "holder", holder.items);
    emit_string(call->json, "pattern", leak_pattern_name(blame->pattern));
    vector_free(&holder);
    show_path(call, &blame->path, indent);
}

void show_suspect_paths(const struct call *call, const struct suspect *suspect, const char *indent)
{
    emit_boolean(call->json, "retained_is_lower_bound", suspect_may_retain_more(suspect));
    emit_string(call->json, "own_class", suspect->users_class.name);
    show_blame(call, &suspect->blame, indent);
    emit_array(call->json, "co_holders");
    VECTOR_EACH(other, &suspect->co_holders) {
        emit_object(call->json, NULL);
        show_blame(call, other, indent);
        emit_object_end(call->json);
    }
    emit_array_end(call->json);
}

void print_numbered(const struct output *output, size_t number, const char *text)
{
    char margin[24];
    snprintf(margin, sizeof margin, "%zu.", number);
    for (const char *stop; (stop = strstr(text, ". ")); text = stop + 2, margin[0] = '\0')
        output_line(output, "%-2s %.*s.", margin, (int)(stop - text), text);
    output_line(output, "%-2s %s", margin, text);
}
