#include "inspector/analysis/findings/memory_findings.h"
#include "inspector/analysis/findings/waste_finding.h"
#include "inspector/analysis/spaces/residency.h"
#include "inspector/cli/findings/wording.h"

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
        [PATTERN_WEAK_TABLE] = {"Values in a weak table, whose keys are held by ", "keep"},
        [PATTERN_FINALIZERS] = {"Dead objects in ", "keep"},
        [PATTERN_DOMAINS] = {"The app domains' copies of ", "keep"},
    };
    const struct blame *blame = &suspect->blame;
    if (blame->pattern == PATTERN_THREAD) {
        text_format(text, "The locals of thread %s keep", blame->path.root->thread->name);
    } else if (blame->pattern == PATTERN_HANDLES) {
        text_format(text, "%s %ss (GCHandles that have not been freed) keep",
                    label_count(suspect->count).text, blame->path.root->name);
    } else if (blame->pattern == PATTERN_TIMERS) {
        text_format(text, "Timers that have not been disposed keep");
    } else if (blame->pattern == PATTERN_UNKNOWN && suspect->count == 1) {
        text_format(text, "One %s, held by ", graph_type(graph, suspect->node)->name);
        append_holder(text, graph, blame);
        text_format(text, ", keeps");
    } else {
        text_format(text, "%s", SUBJECTS[blame->pattern].opening);
        append_holder(text, graph, blame);
        text_format(text, " %s", SUBJECTS[blame->pattern].verb);
    }
}

void write_leak(struct worded_finding *words, const struct inspection *inspection,
                const void *subject)
{
    const struct suspect *suspect = words->suspect = subject;
    const struct graph *graph = inspection->graph;
    const char *name = graph_type(graph, suspect->node)->name;
    if (suspect->kind == PILE_SPREAD)
        text_format(&words->headline, "%s objects of %s, held in %s different places, keep",
                    label_count(suspect->count).text, name, label_count(suspect->root_count).text);
    else
        append_who_keeps(&words->headline, graph, suspect);
    text_format(&words->headline, " %s%s alive, %s of the live heap.",
                suspect_may_retain_more(suspect) ? "at least " : "",
                label_size(suspect->retained).text,
                label_share(suspect->retained, retained_bytes(inspection->retention, 0)).text);
    bool is_siblings = suspect->count > 1 && suspect->is_of_one_class;
    if (is_siblings && suspect->kind != PILE_SPREAD)
        add_sentence(&words->details, "That is through %s objects of %s.",
                     label_count(suspect->count).text, name);
    add_evidence(&words->details, graph, suspect);

    if (suspect->kind == PILE_THREAD)
        text_format(&words->next, "threads");
    else if (suspect->users_class.name)
        words_suggest(words, "why", suspect->users_class.name);
    else
        words_suggest(words, "why",
                      is_siblings || !suspect->piled[0].name ? name : suspect->piled[0].name);
}

void write_domains(struct worded_finding *words, const struct inspection *inspection,
                   const void *subject)
{
    (void)inspection;
    const struct domain_pile *pile = subject;
    text_format(&words->headline,
                "%s app domains have loaded the same assemblies; the newest is %s.",
                label_count(pile->count).text, pile->example->name);
    add_sentence(&words->details,
                 "Each keeps its own statics and compiled code. Unless they are all in use, call "
                 "AppDomain.Unload on each one that is done with.");
    text_format(&words->next, "assemblies");
}

void write_native_excess(struct worded_finding *words, const struct inspection *inspection,
                         const void *subject)
{
    const struct native_excess *excess = subject;
    text_format(&words->headline, "%s of the %s in memory is %s, outside the managed heap.",
                label_size(excess->native).text, label_size(excess->resident).text,
                residency_mixes_files(&inspection->heap->residency) ? "native or mapped files"
                                                                    : "native");
    if (excess->owners.name)
        append_native_owners(new_sentence(&words->details), &excess->owners);
    else
        add_sentence(
            &words->details,
            "No class of dead objects was found to own it; if it keeps growing, look at "
            "native libraries, at unmanaged allocations, and at the objects that wrap them.");
    text_format(&words->next, "%s", excess->owners.name ? "finalizers" : "summary");
}

void write_pin_pressure(struct worded_finding *words, const struct inspection *inspection,
                        const void *subject)
{
    const struct pin_pressure *pressure = subject;
    const struct nursery *nursery = &inspection->heap->nursery;
    uint64_t lost = pressure->fragmentation.pinned.bytes + pressure->fragmentation.unusable.bytes;
    text_format(
        &words->headline, "%s take %s of the nursery out of use.",
        label_counted(pressure->fragmentation.pinned.count, "pinned object", "pinned objects").text,
        label_share(lost, range_size(nursery->range)).text);
    text_buffer *text = add_sentence(&words->details, "%s of them, such as %s, are pinned by ",
                                     label_count(pressure->cause->young).text,
                                     pressure->cause->example->root.object.type->name);
    append_pin_reason(text, pressure->cause->example);
    text_format(text, ".");
    add_sentence(&words->details, "%s.",
                 nursery->is_degraded
                     ? "New objects now go straight to the major heap, which is slow"
                     : "Collections come more often for it");
    add_sentence(&words->details, "Pin for less time, or pin a few large buffers and share them.");
    text_format(&words->next, "pins");
}

void write_waste(struct worded_finding *words, const struct inspection *inspection,
                 const void *subject)
{
    const struct waste_culprit *culprit = subject;
    if (culprit->collection) {
        text_format(&words->headline, "Empty slots of the collections in %s take", culprit->holder);
        add_sentence(&words->details, "%s of %s %s room for %s items and %s %s.",
                     label_counted(culprit->count, "object", "objects").text, culprit->collection,
                     culprit->count == 1 ? "has" : "have", label_count(culprit->capacity).text,
                     culprit->count == 1 ? "holds" : "hold", label_count(culprit->items).text);
        add_sentence(&words->details,
                     "Create them smaller, or only when there is something to put in.");
    } else {
        text_format(&words->headline, "Copies of equal strings in %s take", culprit->holder);
        add_sentence(&words->details, "%s of them repeat another.",
                     label_count(culprit->count).text);
        add_sentence(&words->details, "Keep one of each, in a set or with String.Intern.");
    }
    text_format(&words->headline, " %s, %s of the live heap.", label_size(culprit->wasted).text,
                label_share(culprit->wasted, retained_bytes(inspection->retention, 0)).text);
    text_format(&words->next, "waste");
}
