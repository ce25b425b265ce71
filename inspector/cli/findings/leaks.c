#include "inspector/analysis/findings/leak_findings.h"
#include "inspector/cli/findings/wording.h"
#include "inspector/cli/render/destroyed.h"

#define SECOND_LOOK "`diagnose --seconds 30` or `--baseline` shows whether it grows."

static const char *const GROWING[] = {
    [TREND_UNKNOWN] = "null", [TREND_LEVEL] = "false", [TREND_GROWING] = "true"};

// Up to and including the verb.
static void append_who_keeps(text_buffer *text, const struct graph *graph,
                             const struct suspect *suspect)
{
    static const struct {
        const char *opening, *verb;
    } SUBJECTS[PATTERN_THREAD + 1] = {
        [PATTERN_UNKNOWN] = {"The objects held by ", "keep"},
        [PATTERN_COLLECTION] = {"The collection in ", "keeps"},
        [PATTERN_CHAIN] = {"A chain of objects that starts at ", "keeps"},
        [PATTERN_EVENT] = {"The subscribers of the event in ", "keep"},
        [PATTERN_CANCELLATION] = {"Registrations on the cancellation token in ", "keep"},
        [PATTERN_CONTINUATIONS] = {"Continuations that wait for the unfinished task in ", "keep"},
        [PATTERN_WEAK_TABLE] = {"Values in a weak table, whose keys are held by ", "keep"},
        [PATTERN_FINALIZERS] = {"Dead objects in ", "keep"},
        [PATTERN_DOMAINS] = {"The app domains' copies of ", "keep"},
    };
    const struct blame *blame = &suspect->blame;
    if (blame->pattern == PATTERN_THREAD && blame->path.root->thread) {
        text_format(text, "The locals of thread %s keep", blame->path.root->thread->name);
    } else if (blame->pattern == PATTERN_HANDLES) {
        text_format(text, "%s %ss (GCHandles that have not been freed) keep",
                    label_count(suspect->count).text, blame->path.root->name);
    } else if (blame->pattern == PATTERN_TIMERS) {
        text_format(text, "Timers that have not been disposed keep");
    } else if (blame->pattern == PATTERN_THREAD ||
               (blame->pattern == PATTERN_UNKNOWN && suspect->kind == CLUSTER_OBJECT)) {
        text_format(text, "One %s, held by ", graph_type(graph, suspect->node)->name);
        append_holder(text, graph, blame);
        text_format(text, ", keeps");
    } else {
        text_format(text, "%s", SUBJECTS[blame->pattern].opening);
        append_holder(text, graph, blame);
        text_format(text, " %s", SUBJECTS[blame->pattern].verb);
    }
}

static void add_trend(struct worded_finding *words, const struct leak *leak)
{
    const struct growth *growth = leak->growth;
    char *when = memory_format(leak->interval.has_time ? "in %s" : "since the baseline%s",
                               label_interval(leak->interval).text);
    const struct destroyed_holder *destroyed = leak->suspect.destroyed;
    if (destroyed && leak->trend == TREND_LEVEL) {
        add_sentence(&words->details, "No more came %s.", when);
    } else if (destroyed) {
        add_sentence(&words->details, "Their number grew by %s %s.",
                     label_count(destroyed->gained).text, when);
    } else if (leak->trend == TREND_LEVEL) {
        text_buffer *text = add_sentence(&words->details, "It did not grow %s", when);
        if (growth && growth_in_bytes(growth) > 0)
            text_format(text, ", beyond %s", label_size_change(growth_in_bytes(growth)).text);
        text_format(text, ", so it is a cache, or a leak that was at rest.");
    } else if (!growth || growth_in_bytes(growth) <= 0) {
        add_sentence(&words->details, "It grew by %s %s.",
                     label_counted(leak->slots_filled, "item", "items").text, when);
    } else {
        text_buffer *text = add_sentence(&words->details, "It grew by %s",
                                         label_size(growth_in_bytes(growth)).text);
        if (growth_in_count(growth) > 0)
            text_format(text, " and %s",
                        label_counted(growth_in_count(growth), "object", "objects").text);
        text_format(text, " %s", when);
        if (growth->example.gained > 0)
            text_format(text, ", with %s more of %s", label_count(growth->example.gained).text,
                        growth->example.name);
        text_format(text, ".");
    }
    if (leak->engine_growth)
        add_sentence(&words->details, "That is not the main growth: native memory grew by %s.",
                     label_size(leak->engine_growth).text);
    free(when);
}

// Each app domain has a copy of a static, and so has each assembly of one name.
static bool may_have_copies(const struct heap *heap, const struct resolved_root *root)
{
    size_t copies = 0;
    VECTOR_EACH(assembly, &heap->program_assemblies)
        copies += root->assembly && strcmp(assembly->name, root->assembly) == 0;
    return copies > 1 || heap->domains.count > 1;
}

// A name stays valid while the process runs on, unlike an address.
static void suggest_on_holder(struct worded_finding *words, const char *command,
                              const struct graph *graph, const struct blame *blame)
{
    text_buffer text = {0};
    if (blame_is_expression(graph, blame) && !may_have_copies(graph->heap, blame->path.root))
        append_holder(&text, graph, blame);
    const char *name = text.count ? text.items + strlen("static ") : "";
    if (*name && !strpbrk(name, "<[ `")) {
        words_suggest(words, command, name);
    } else {
        node_t held = blame->path.steps.items[blame->holder_step].node;
        text_format(&words->next, "%s " ADDRESS_FORMAT, command,
                    numbering_address(&graph->numbering, held));
    }
    vector_free(&text);
}

// A table's array of entries is part of every object or map, so its owner says more. NULL if none.
static const char *class_to_ask_about(const struct graph *graph, const struct suspect *suspect)
{
    struct heap_type *type = graph_type(graph, suspect->node);
    heap_describe_type(graph->heap, type);
    if (type->is_guest || !type->element || type->element->kind != VALUE_STRUCT ||
        !type->layout.has_more_slots)
        return type->name;
    const struct path *path = &suspect->blame.path;
    size_t step = suspect->node_step;
    return step && step < path->steps.count &&
                   path_type(graph, path, step - 1)->layout.shape == SHAPE_PLAIN
               ? path_type(graph, path, step - 1)->name
               : NULL;
}

// The paths to a class of the program's say who else holds it. Those to a string or an array would
// be mostly about other things, so then the holder itself is shown.
static void suggest_next(struct worded_finding *words, const struct graph *graph,
                         const struct leak *leak)
{
    const struct suspect *suspect = &leak->suspect;
    const struct blame *blame = &suspect->blame;
    struct heap_type *type = graph_type(graph, suspect->node);
    const char *own = suspect->users_class.name;
    if (!own && suspect->count > 1 && suspect->is_of_one_class &&
        type->layout.shape == SHAPE_PLAIN && type_is_users(graph->heap, type))
        own = type->name;
    if (!own && leak->growth && leak->growth->example.is_users)
        own = leak->growth->example.name;

    if (!own && suspect->kind == CLUSTER_SPREAD)
        own = class_to_ask_about(graph, suspect);

    if (blame->pattern == PATTERN_THREAD && blame->path.root->thread)
        words_suggest_thread(words, blame->path.root->thread);
    else if (own)
        words_suggest(words, "why", own);
    else if (blame->pattern == PATTERN_HANDLES)
        text_format(&words->next, "handles");
    else if (blame->pattern == PATTERN_FINALIZERS)
        text_format(&words->next, "finalizers");
    else if (blame->pattern == PATTERN_DOMAINS)
        text_format(&words->next, "assemblies");
    else if (blame->pattern == PATTERN_TIMERS || blame->pattern == PATTERN_CANCELLATION ||
             blame->pattern == PATTERN_CONTINUATIONS || blame->pattern == PATTERN_WEAK_TABLE)
        suggest_on_holder(words, "retained", graph, blame);
    else
        suggest_on_holder(words, "print", graph, blame);
}

static void write_destroyed(struct worded_finding *words, const struct graph *graph,
                            const struct leak *leak)
{
    const struct suspect *suspect = &leak->suspect;
    append_destroyed(&words->headline, graph, suspect->destroyed);
    add_assembly(&words->details, &suspect->blame, suspect->assembly);
    if (leak->trend != TREND_UNKNOWN)
        add_trend(words, leak);
    else if (words->is_note)
        add_sentence(&words->details, "A game may keep some for a while; " SECOND_LOOK);
    if (!words->is_note)
        add_evidence(&words->details, graph, suspect);
    suggest_next(words, graph, leak);
}

void write_leak(struct worded_finding *words, const struct inspection *inspection,
                const void *subject)
{
    const struct leak *leak = subject;
    const struct suspect *suspect = words->suspect = &leak->suspect;
    const struct graph *graph = inspection->graph;
    const char *name = graph_type(graph, suspect->node)->name;
    words->growing = GROWING[leak->trend];
    if (suspect->destroyed) {
        write_destroyed(words, graph, leak);
        return;
    }
    if (suspect->kind == CLUSTER_SPREAD)
        text_format(&words->headline, "%s objects of %s, held in %s different places, keep",
                    label_count(suspect->count).text, name, label_count(suspect->root_count).text);
    else
        append_who_keeps(&words->headline, graph, suspect);
    text_format(&words->headline, " %s%s alive, %s of the live heap.",
                suspect_may_retain_more(suspect) ? "at least " : "",
                label_size(suspect->retained).text,
                label_share(suspect->retained, retained_bytes(inspection->retention, 0)).text);
    add_assembly(&words->details, &suspect->blame, suspect->assembly);
    if (leak->trend != TREND_UNKNOWN)
        add_trend(words, leak);
    suggest_next(words, graph, leak);
    if (words->is_note && leak->trend == TREND_UNKNOWN)
        add_sentence(&words->details, "It looks like data in use; " SECOND_LOOK);
    if (words->is_note)
        return;
    if (suspect->count > 1 && suspect->is_of_one_class && suspect->kind != CLUSTER_SPREAD)
        add_sentence(&words->details, "That is through %s objects of %s.",
                     label_count(suspect->count).text, name);
    add_evidence(&words->details, graph, suspect);
    enum leak_pattern pattern = suspect->blame.pattern;
    if (leak->trend == TREND_UNKNOWN && !suspect_rests_on_inner_word(suspect) &&
        (pattern == PATTERN_UNKNOWN || pattern == PATTERN_COLLECTION || pattern == PATTERN_CHAIN))
        add_sentence(&words->details, "It may be a cache; " SECOND_LOOK);
}

void write_domains(struct worded_finding *words, const struct inspection *inspection,
                   const void *subject)
{
    (void)inspection;
    const struct domain_share *cluster = subject;
    words->growing = GROWING[cluster->trend];
    text_format(&words->headline,
                "%s app domains have loaded the same assemblies; the newest is %s.",
                label_count(cluster->count).text, cluster->example->name);
    if (cluster->trend != TREND_UNKNOWN)
        add_sentence(&words->details, "The first look found %s.",
                     label_count(cluster->before).text);
    add_sentence(&words->details,
                 "Each keeps its own statics and compiled code. Unless they are all in use, call "
                 "AppDomain.Unload on each one that is done with.");
    text_format(&words->next, "assemblies");
}
