#include "inspector/cli/render/blame.h"

#include "inspector/analysis/expressions/named_edges.h"
#include "inspector/analysis/graph/slots.h"
#include "inspector/analysis/values/value.h"
#include "inspector/cli/render/destroyed.h"

struct label label_interval(struct interval interval)
{
    struct label label = {""};
    uint64_t milliseconds = interval.milliseconds < 0 ? -(uint64_t)interval.milliseconds
                                                      : (uint64_t)interval.milliseconds;
    uint64_t seconds = milliseconds / 1000;
    if (!interval.has_time)
        return label;
    if (!seconds)
        snprintf(label.text, sizeof label.text, "%" PRIu64 " ms", milliseconds);
    else if (seconds < 120)
        snprintf(label.text, sizeof label.text, "%.1f s", (double)milliseconds / 1000);
    else if (seconds < 3600)
        snprintf(label.text, sizeof label.text, "%" PRIu64 " min %" PRIu64 " s", seconds / 60,
                 seconds % 60);
    else
        snprintf(label.text, sizeof label.text, "%" PRIu64 " h %" PRIu64 " min", seconds / 3600,
                 seconds / 60 % 60);
    return label;
}

void emit_interval(struct emitter *json, const char *key, struct interval interval)
{
    char seconds[32] = "null";
    if (interval.has_time)
        snprintf(seconds, sizeof seconds, "%.3f", (double)interval.milliseconds / 1000);
    emit_literal(json, key, seconds);
}

text_buffer *new_sentence(sentence_list *sentences)
{
    vector_push(sentences, (text_buffer){0});
    return &sentences->items[sentences->count - 1];
}

text_buffer *add_sentence(sentence_list *sentences, const char *format, ...)
{
    text_buffer *text = new_sentence(sentences);
    va_list arguments;
    va_start(arguments, format);
    text_format_list(text, format, arguments);
    va_end(arguments);
    return text;
}

void sentences_free(sentence_list *sentences)
{
    VECTOR_EACH(sentence, sentences)
        vector_free(sentence);
    vector_free(sentences);
}

void show_sentences(const struct call *call, size_t number, sentence_list *sentences)
{
    char margin[24] = "-";
    if (number)
        snprintf(margin, sizeof margin, "%zu.", number);
    text_buffer all = {0};
    output_section(call->output, NULL);
    VECTOR_EACH(sentence, sentences) {
        output_styled(call->output, number && !all.count ? STYLE_HEADING : STYLE_PLAIN, "%-2s %s",
                      all.count ? "" : margin, text_string(sentence));
        text_format(&all, "%s%s", all.count ? " " : "", text_string(sentence));
    }
    emit_string(call->json, "text", text_string(&all));
    vector_free(&all);
    sentences_free(sentences);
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

// The step into an object's own table is left out, where the next names an element of it.
static void append_way(text_buffer *text, const struct graph *graph, const struct path *path,
                       size_t index)
{
    if (!index)
        return;
    text_buffer way = {0};
    size_t edges = step_is_named(graph, path, index, &way);
    append_way(text, graph, path, index - max_u64(edges, 1));
    if (edges)
        text_format(text, "%s", way.items);
    else
        append_field(text, graph, &path->steps.items[index]);
    vector_free(&way);
}

void append_holder(text_buffer *text, const struct graph *graph, const struct blame *blame)
{
    const struct step *steps = blame->path.steps.items, *held = &steps[blame->holder_step];
    if (held == steps || blame_is_expression(graph, blame)) {
        append_root(text, blame->path.root);
        append_way(text, graph, &blame->path, blame->holder_step);
        return;
    }
    if (step_is_named(graph, &blame->path, blame->holder_step, NULL)) {
        char *name = blame_holder_name(graph, blame);
        text_format(text, "the field %s", name);
        free(name);
    } else {
        text_format(text, "the field %s", edge_declarer(graph, held[-1].node, held->edge));
        append_field(text, graph, held);
    }
    text_format(text, " (reached from ");
    append_root(text, blame->path.root);
    text_format(text, ")");
}

void append_with_assembly(text_buffer *text, const char *holder, const char *assembly)
{
    text_format(text, "%s", holder);
    if (assembly)
        text_format(text, " [%s]", assembly);
}

void add_assembly(sentence_list *sentences, const struct blame *blame, const char *assembly)
{
    if (!assembly)
        return;
    text_buffer *text = add_sentence(sentences, "This memory belongs to the assembly %s", assembly);
    // The reader has just been shown a static, which may be a bystander's.
    const char *of_root = blame->holder_step ? blame->path.root->assembly : NULL;
    if (of_root && strcmp(of_root, assembly) != 0)
        text_format(text, ", not to %s, whose static only leads to it", of_root);
    text_format(text, ".");
}

void add_advice(sentence_list *sentences, enum leak_pattern pattern)
{
    static const char *const ADVICE[PATTERN_DESTROYED] = {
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
        [PATTERN_CONTINUATIONS] = "A task keeps every continuation until it ends, even one that "
                                  "was given up on: complete or cancel each abandoned wait, or "
                                  "wait on a task that is made for the one call.",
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
        add_sentence(sentences, "%s", ADVICE[pattern]);
}

void add_evidence(sentence_list *sentences, const struct graph *graph,
                  const struct suspect *suspect)
{
    if (suspect->destroyed)
        add_destroyed_evidence(sentences, graph, suspect->destroyed, suspect->retained);
    text_buffer *text = suspect->inside[0].name ? add_sentence(sentences, "Inside are") : NULL;
    for (size_t i = 0; i < CLASSES_INSIDE && suspect->inside[i].name; i++) {
        const struct class_tally *inside = &suspect->inside[i];
        bool is_last = i + 1 == CLASSES_INSIDE || !inside[1].name;
        text_format(text, "%s %s %s (%s)%s",
                    !i        ? ""
                    : is_last ? " and"
                              : ",",
                    label_count(inside->tally.count).text, inside->name,
                    label_size(inside->tally.bytes).text, is_last ? "." : "");
    }
    const struct class_tally *users = &suspect->users_class;
    if (users->name)
        add_sentence(
            sentences, "The program's own class in it is %s: %s of them keep at least %s alive.",
            users->name, label_count(users->tally.count).text, label_size(users->tally.bytes).text);
    if (suspect->made_by)
        add_sentence(sentences, "They come from %s.", suspect->made_by);
    if (suspect->co_holders.count) {
        text = add_sentence(sentences, "They are also held");
        VECTOR_EACH(other, &suspect->co_holders) {
            text_format(text, "%s by ", other == suspect->co_holders.items ? "" : " and");
            append_holder(text, graph, other);
        }
        text_format(text, ", so %s must let go of them.",
                    suspect->co_holders.count > 1 ? "all these" : "both");
    }
    if (suspect->destroyed)
        add_destroyed_advice(sentences, suspect->destroyed);
    else if (path_conservative_step(graph, &suspect->blame.path) < suspect->blame.path.steps.count)
        add_sentence(sentences,
                     "No reference leads there, but a number that the collector takes "
                     "for one: clear that field, or keep it in an object without references.");
    else if (suspect_rests_on_inner_word(suspect))
        add_sentence(
            sentences,
            "No reference leads there, but a word that points into the middle of an object. "
            "That may be a stale pointer or a mere number, which the collector heeds until "
            "its frame returns.");
    else
        add_advice(sentences, suspect->blame.pattern);
}

static sentence_list describe_members(const struct inspection *inspection,
                                      const struct suspect *suspect)
{
    sentence_list sentences = {0};
    const char *name = graph_type(inspection->graph, suspect->node)->name;
    text_buffer *text;
    if (suspect->kind == CLUSTER_THREAD)
        text = add_sentence(&sentences, "The locals of thread %s keep",
                            suspect->blame.path.root->thread->name);
    else if (suspect->count == 1)
        text = add_sentence(&sentences, "One %s keeps", name);
    else
        text = add_sentence(&sentences, "%s objects of %s keep", label_count(suspect->count).text,
                            suspect->is_of_one_class ? name : "several classes");
    text_format(text, " %s%s alive, %s of the live heap.",
                suspect_may_retain_more(suspect) ? "at least " : "",
                label_size(suspect->retained).text,
                label_share(suspect->retained, retained_bytes(inspection->retention, 0)).text);
    if (suspect->root_count > 1)
        text = add_sentence(&sentences, "They are held in %s places, most of all by ",
                            label_count(suspect->root_count).text);
    else
        text = add_sentence(&sentences, "%s held by ",
                            suspect->count == 1                         ? "It is"
                            : suspect->blame.pattern == PATTERN_HANDLES ? "Each is"
                                                                        : "They are");
    append_holder(text, inspection->graph, &suspect->blame);
    text_format(text, ".");
    return sentences;
}

sentence_list describe_suspect(const struct inspection *inspection, const struct suspect *suspect)
{
    sentence_list sentences = {0};
    if (suspect->destroyed)
        append_destroyed(new_sentence(&sentences), inspection->graph, suspect->destroyed);
    else
        sentences = describe_members(inspection, suspect);
    add_assembly(&sentences, &suspect->blame, suspect->assembly);
    add_evidence(&sentences, inspection->graph, suspect);
    return sentences;
}

void show_blame(const struct call *call, const struct blame *blame, const char *indent)
{
    const struct graph *graph = call->inspection->graph;
    text_buffer holder = {0};
    append_holder(&holder, graph, blame);
    emit_string(call->json, "holder", holder.items);
    emit_string(call->json, "pattern", leak_pattern_name(blame->pattern));
    vector_free(&holder);
    show_blamed_path(call, blame, indent);
}

void show_suspect_paths(const struct call *call, const struct suspect *suspect, const char *indent)
{
    emit_boolean(call->json, "retained_is_lower_bound", suspect_may_retain_more(suspect));
    emit_string(call->json, "own_class", suspect->users_class.name);
    emit_string(call->json, "assembly", suspect->assembly);
    struct blame blame = suspect->blame;
    if (suspect->destroyed) {
        emit_unsigned(call->json, "destroyed", suspect->destroyed->count);
        blame.pattern = PATTERN_DESTROYED;
    }
    show_blame(call, &blame, indent);
    emit_array(call->json, "co_holders");
    VECTOR_EACH(other, &suspect->co_holders) {
        emit_object(call->json, NULL);
        show_blame(call, other, indent);
        emit_object_end(call->json);
    }
    emit_array_end(call->json);
}
