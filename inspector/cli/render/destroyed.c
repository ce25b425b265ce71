#include "inspector/cli/render/destroyed.h"

#include "inspector/analysis/dotnet/unity.h"
#include "inspector/cli/render/columns.h"

static const char *class_of(const struct graph *graph, const struct destroyed_holder *holder)
{
    const struct path *path = &holder->blame.path;
    return path_type(graph, path, path->steps.count - 1)->name;
}

void append_destroyed(text_buffer *text, const struct graph *graph,
                      const struct destroyed_holder *holder)
{
    bool is_one = holder->count == 1;
    text_format(text, "%s destroyed Unity object%s still held by %s",
                label_count(holder->count).text, is_one ? " is" : "s are",
                holder->blame.pattern == PATTERN_EVENT ? "the subscribers of the event in " : "");
    if (holder->blame.pattern == PATTERN_HANDLES)
        text_format(text, "GCHandles that have not been freed");
    else
        append_holder(text, graph, &holder->blame);
    text_format(text, ", and keep%s %s alive.", is_one ? "s" : "",
                label_size(holder->kept.bytes).text);
}

void add_destroyed_evidence(sentence_list *sentences, const struct graph *graph,
                            const struct destroyed_holder *holder, uint64_t whole)
{
    const char *class_name = class_of(graph, holder);
    if (holder->count == 1) {
        add_sentence(sentences,
                     "The engine has freed this %s (m_CachedPtr is 0), so it equals null, but "
                     "cannot be collected.",
                     class_name);
    } else {
        add_sentence(sentences, "The engine has freed them (m_CachedPtr is 0), so they equal null, "
                                "but cannot be collected.");
        if (holder->direct == holder->count)
            add_sentence(sentences, "Their commonest class is %s.", class_name);
        else
            add_sentence(sentences,
                         "It holds %s of them directly, of classes such as %s, and the rest "
                         "through other destroyed objects.",
                         label_count(holder->direct).text, class_name);
    }
    if (holder->owners > 1)
        add_sentence(sentences, "They are spread over %s live objects that have this field.",
                     label_count(holder->owners).text);
    if (whole / 2 > holder->kept.bytes)
        add_sentence(sentences, "With all else that is in it, their holder keeps %s alive.",
                     label_size(whole).text);
}

void add_destroyed_advice(sentence_list *sentences, const struct destroyed_holder *holder)
{
    static const char *const ADVICE[PATTERN_DESTROYED] = {
        [PATTERN_UNKNOWN] = "Set the field to null when its object is destroyed.",
        [PATTERN_COLLECTION] = ("Remove each from the collection when it is destroyed, as in its "
                                "OnDestroy, or now and then remove those that equal null."),
        [PATTERN_CHAIN] = "Unlink each from the others when it is destroyed.",
        [PATTERN_EVENT] = "Unsubscribe each with -= when it is destroyed, as in its OnDestroy.",
    };
    if (ADVICE[holder->blame.pattern])
        add_sentence(sentences, "%s", ADVICE[holder->blame.pattern]);
    else
        add_advice(sentences, holder->blame.pattern);
}

static struct cell gained(const void *row, struct cell_context *context)
{
    return (struct cell){((const struct destroyed_holder *)row)->gained,
                         .is_absent = !((const struct destroyed *)context->data)->is_compared};
}

static struct cell example_class(const void *row, struct cell_context *context)
{
    return (struct cell){.text = class_of(context->call->inspection->graph, row)};
}

static struct cell holder_and_assembly(const void *row, struct cell_context *context)
{
    const struct destroyed_holder *holder = row;
    append_with_assembly(&context->scratch, holder->name, holder->assembly);
    return (struct cell){.text = context->scratch.items};
}

static void emit_path(struct emitter *json, const void *row, struct cell_context *context)
{
    (void)json;
    show_blame(context->call, &((const struct destroyed_holder *)row)->blame, "");
}

static const struct column HOLDER_COLUMNS[] = {
    {"count", "Destroyed", UNIT_COUNT, MEMBER(struct destroyed_holder, count)},
    {"retained", "Retained", UNIT_BYTES, MEMBER(struct destroyed_holder, kept.bytes)},
    {"name", NULL, UNIT_TEXT, MEMBER(struct destroyed_holder, name)},
    {"assembly", NULL, UNIT_TEXT, MEMBER(struct destroyed_holder, assembly)},
    {"class", NULL, UNIT_TEXT, .compute = example_class},
    {NULL, "Holder", UNIT_TEXT, .compute = holder_and_assembly},
    {.emit = emit_path},
    {0},
};

static const struct column GROWTH_COLUMNS[] = {
    {"count_delta", "Growth", UNIT_COUNT_CHANGE, .compute = gained},
    {.columns = HOLDER_COLUMNS},
    {0},
};

void show_destroyed(const struct call *call, const struct destroyed *destroyed)
{
    if (!heap_has_engine(call->inspection->heap))
        return;
    emit_object(call->json, "destroyed");
    emit_unsigned(call->json, "count", destroyed->count);
    emit_unsigned(call->json, "retained", destroyed->kept.bytes);
    if (destroyed->is_compared)
        emit_signed(call->json, "count_delta", destroyed->gained);
    output_section(call->output, NULL);
    output_styled(
        call->output, STYLE_HEADING, "Destroyed Unity objects that are still held: %s%s%s",
        label_count(destroyed->count).text, destroyed->is_compared ? ", a change of " : "",
        destroyed->is_compared ? label_count_change(destroyed->gained).text : "");
    render_table(call, "holders", destroyed->is_compared ? GROWTH_COLUMNS : HOLDER_COLUMNS,
                 ROWS(&destroyed->holders), destroyed);
    emit_object_end(call->json);
}
