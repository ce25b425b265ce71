#include "inspector/analysis/findings/checks.h"

#include "inspector/analysis/dotnet/methods.h"
#include "inspector/analysis/graph/survivors.h"
#include "inspector/analysis/leaks/holder_growth.h"
#include "inspector/analysis/spaces/cards.h"
#include "inspector/analysis/spaces/residency.h"
#include "inspector/analysis/stacks/stacks.h"
#include "support/memory_watch.h"
#include "support/text.h"

enum {
    MOST_MAPPED_OF_BASELINE = 16 << 20
};

// The two sides of the checks.
struct sides {
    struct inspection *inspection;
    struct inspection *baseline; // may be NULL
    // What is kept of the baseline, if a check may need it for an explanation.
    struct holder_growth growth;
    struct native_causes native;
};

static bool measure_classes(struct inspection *inspection, const struct check *check,
                            int64_t *value, struct error *error)
{
    class_tally_list classes;
    if (!inspection_classes(inspection, check->budget.measure == MEASURE_LIVE, &classes, error))
        return false;
    classes_keep_matching(inspection->heap, check->classes, &classes);
    VECTOR_EACH(class, &classes)
        *value += check->budget.measure == MEASURE_BYTES ? class->tally.bytes : class->tally.count;
    vector_free(&classes);
    return true;
}

struct selection {
    uint64_t *survivors;
    const struct shortest_paths *reachable;
};

static uint32_t group_if_freed(const void *context, node_t node)
{
    const struct selection *selection = context;
    return shortest_paths_reach(selection->reachable, node) &&
                   !node_is_among(selection->survivors, node)
               ? 0
               : NO_GROUP;
}

// Takes two searches, which cost less than the dominator tree would.
static bool measure_retained(struct inspection *inspection, struct class_pattern pattern,
                             int64_t *value, struct error *error)
{
    const struct shortest_paths *reachable = inspection_shortest_paths(inspection, error);
    if (!reachable)
        return false;
    const struct graph *graph = inspection->graph;
    bool *matches = types_matching(graph->heap, pattern);
    struct selection selection = {survivors_without_types(graph, matches, error), reachable};
    tally_list freed = {0};
    bool succeeded =
        selection.survivors && graph_tally(graph, group_if_freed, &selection, 1, &freed, error);
    *value = succeeded ? (int64_t)freed.items[0].bytes : 0;
    vector_free(&freed);
    free(selection.survivors);
    free(matches);
    return succeeded;
}

static bool measure_held(struct inspection *inspection, struct class_pattern pattern,
                         int64_t *value, struct error *error)
{
    const struct graph *graph = inspection_graph(inspection, error);
    uint64_t *survivors = graph ? survivors_without_stacks(graph, error) : NULL;
    if (!survivors)
        return false;
    bool *matches = types_matching(graph->heap, pattern);
    *value = 0;
    NODE_OF_TYPES_EACH(node, graph, matches)
        *value += node_is_among(survivors, node);
    free(matches);
    free(survivors);
    return true;
}

static int64_t count_pinned(struct heap_bytes *heap_bytes, struct class_pattern pattern)
{
    struct pins pins = pins_find_matching(heap_bytes, pattern);
    int64_t count = pins.pins.count;
    pins_free(&pins);
    return count;
}

static int64_t count_cards(struct heap_bytes *heap_bytes, struct class_pattern pattern)
{
    int64_t count = 0;
    struct walk *walk = walk_create(heap_bytes);
    struct card_contents contents = {0};
    VECTOR_EACH(card, &heap_bytes->heap->cards) {
        bool is_match = strcmp(pattern.text, "*") == 0;
        if (!is_match)
            card_read(walk, card, &contents);
        VECTOR_EACH(object, &contents.objects)
            is_match = is_match || class_pattern_matches(heap_bytes->heap, pattern, object->type);
        count += is_match && card->table == CARD_TABLE;
    }
    card_contents_free(&contents);
    walk_destroy(walk);
    return count;
}

static bool measure_files(const struct residency *residency, int64_t *value, struct error *error)
{
    *value = (int64_t)residency->files;
    return residency->has_files ||
           error_usage(error,
                       "%s does not say how much of the mapped files was in memory; measure "
                       "`files` on the process or on a new snapshot of it",
                       residency->is_from_core ? "a core" : "a snapshot from pinspect 1");
}

static bool measure_descriptors(const struct heap *heap, int64_t *value, struct error *error)
{
    *value = (int64_t)heap->descriptors.count;
    return !(heap->lacks & PART_DESCRIPTORS) ||
           error_usage(error,
                       "%s has no table of descriptors; measure `descriptors` on the process or "
                       "on a new snapshot of it",
                       heap_lack_of(heap, PART_DESCRIPTORS) == LACK_IN_CORE
                           ? "a core"
                           : "a snapshot from an older pinspect");
}

// `other` is the other side of a comparison, or else `inspection` again.
static bool measure_take(struct inspection *inspection, struct inspection *other,
                         const struct check *check, int64_t *value, struct error *error)
{
    *value = 0;
    switch (check->budget.measure) {
    case MEASURE_RETAINED:
        return measure_retained(inspection, check->classes, value, error);
    case MEASURE_HELD:
        return measure_held(inspection, check->classes, value, error);
    case MEASURE_PINNED:
        *value = count_pinned(inspection->heap_bytes, check->classes);
        return true;
    case MEASURE_CARDS:
        *value = count_cards(inspection->heap_bytes, check->classes);
        return true;
    case MEASURE_THREADS:
        *value = (int64_t)inspection->heap->threads.count;
        return true;
    case MEASURE_DESCRIPTORS:
        return measure_descriptors(inspection->heap, value, error);
    case MEASURE_RESIDENT:
        *value = residency_measure(inspection->heap)->total;
        return true;
    case MEASURE_MANAGED:
        *value = residency_managed(residency_measure(inspection->heap));
        return true;
    case MEASURE_NATIVE:
        *value = residency_native_like(residency_measure(inspection->heap),
                                       residency_measure(other->heap));
        return true;
    case MEASURE_FILES:
        return measure_files(residency_measure(inspection->heap), value, error);
    default:
        return measure_classes(inspection, check, value, error);
    }
}

void check_plan(const struct budget *budget, bool is_strict, struct plan *plan)
{
    // Arrays and generic classes are known to be loaded only by their objects.
    if (strcmp(budget->pattern, "*") != 0 && plan->extent < EXTENT_CENSUS && is_strict)
        plan->extent = EXTENT_CENSUS;
    if (budget->measure == MEASURE_CARDS) {
        plan->parts |= PART_CARDS;
    } else if (budget->measure == MEASURE_PINNED) {
        plan->parts |= PARTS_FOR_PINS;
    } else if (budget->measure == MEASURE_THREADS) {
        plan->parts |= PART_THREADS;
    } else if (budget->measure == MEASURE_FINDINGS) {
        plan->parts |= DIAGNOSIS_PLAN.parts;
        plan->extent = DIAGNOSIS_PLAN.extent;
    } else {
        // Even a count needs the graph, to say what holds the objects if there are too many.
        plan->parts |= PARTS_FOR_GRAPH | (measure_is_of_memory(budget->measure) ? PART_AREAS : 0);
        plan->parts |= budget->measure == MEASURE_DESCRIPTORS ? PART_DESCRIPTORS : 0;
        plan->extent = EXTENT_GRAPH;
    }
    if (budget->measure == MEASURE_NATIVE || budget->measure == MEASURE_RESIDENT)
        plan->parts |= PART_NATIVE;
    plan->least_malloc = LEAST_NATIVE_GROWTH;
}

static bool find_holders(struct inspection *inspection, const struct check *check,
                         struct path_groups *holders, struct error *error)
{
    const struct shortest_paths *owners = inspection_shortest_paths(inspection, error);
    return owners && path_groups_find(inspection->graph, owners, check->classes, holders, error);
}

static void drop_stack_holders(struct path_groups *holders)
{
    vector_filter(group, &holders->groups, !group->is_from_stack);
    holders->unreachable = (struct tally){0};
}

static bool count_stack_only(struct check *check, struct inspection *inspection,
                             struct error *error)
{
    int64_t held;
    if (!measure_held(inspection, check->classes, &held, error))
        return false;
    check->stack_only = check->holders.live.count - (uint64_t)held;
    return true;
}

// Nobody is named unless native memory is most of what broke the budget.
static bool blames_native(const struct check *check, const struct sides *sides)
{
    if (check->is_met ||
        (check->budget.measure != MEASURE_NATIVE && check->budget.measure != MEASURE_RESIDENT))
        return false;
    const struct residency *now = &sides->inspection->heap->residency;
    int64_t native = (int64_t)residency_native(now);
    if (sides->baseline)
        native = (int64_t)(residency_native_like(now, &sides->baseline->heap->residency) -
                           residency_native_like(&sides->baseline->heap->residency, now));
    return native >= LEAST_NATIVE_GROWTH && native > check->value / 2;
}

static void find_commonest_stack(struct check *check, const struct heap *heap)
{
    struct map counts = {0};
    VECTOR_EACH(thread, &heap->threads) {
        uint64_t alike = ++*map_at(&counts, stack_hash(thread));
        // The runtime's own idle threads are alike too, and are seldom the ones to blame.
        bool is_tie_won = alike == check->alike && program_frame(thread, 0);
        if (alike > check->alike || is_tie_won) {
            check->alike = alike;
            check->commonest = thread;
        }
    }
    map_free(&counts);
}

static bool explain(struct check *check, const struct sides *sides, struct error *error)
{
    struct inspection *inspection = sides->inspection;
    enum measure measure = check->budget.measure;
    if (measure == MEASURE_PINNED)
        check->pins = pins_find_matching(inspection->heap_bytes, check->classes);
    if (measure == MEASURE_THREADS)
        find_commonest_stack(check, inspection->heap);
    if (measure == MEASURE_DESCRIPTORS)
        return descriptors_survey(inspection, &check->descriptors, error);
    if (blames_native(check, sides))
        return native_cause_of_most(inspection, sides->baseline ? &sides->native : NULL,
                                    &check->native, error);
    if (!measure_has_holders(measure))
        return true;
    bool succeeded = find_holders(inspection, check, &check->holders, error);
    if (measure == MEASURE_HELD)
        drop_stack_holders(&check->holders);
    return succeeded && (measure != MEASURE_LIVE || count_stack_only(check, inspection, error));
}

// A baseline is the diagnosis's first look, so nothing is subtracted.
static bool evaluate_findings(struct check *check, struct inspection *inspection,
                              struct error *error)
{
    if (check->own_diagnosis && !diagnosis_make(inspection, check->own_diagnosis, error))
        return false;
    check->value = 0;
    VECTOR_EACH(finding, &check->diagnosis->findings)
        check->value += kinds_have(check->budget.kinds, finding->kind);
    check->is_met = budget_allows(&check->budget, check->value);
    VECTOR_EACH(unchecked, &check->diagnosis->unchecked)
        check->is_undecided |= (unchecked->kinds & check->budget.kinds) &&
                               !budget_is_decided(&check->budget, check->value);
    return true;
}

static bool evaluate(struct check *check, const struct sides *sides, struct error *error)
{
    struct inspection *inspection = sides->inspection, *baseline = sides->baseline;
    if (check->diagnosis)
        return evaluate_findings(check, inspection, error);
    if (!measure_take(inspection, baseline ? baseline : inspection, check, &check->value, error))
        return false;
    if (baseline && measure_is_of_memory(check->budget.measure) &&
        check->budget.measure != MEASURE_MANAGED &&
        baseline->heap->residency.is_from_core != inspection->heap->residency.is_from_core)
        return error_usage(error, "a core leaves out mapped files, so its memory can only be "
                                  "compared with another core's");
    check->mixes_files = check->budget.measure == MEASURE_NATIVE &&
                         (residency_mixes_files(&inspection->heap->residency) ||
                          (baseline && residency_mixes_files(&baseline->heap->residency)));
    check->value -= check->before;
    check->is_met = budget_allows(&check->budget, check->value);
    return true;
}

static bool needs_graph(const struct check *check)
{
    enum measure measure = check->budget.measure;
    return measure == MEASURE_LIVE || measure == MEASURE_RETAINED || measure == MEASURE_HELD ||
           measure == MEASURE_FINDINGS;
}

// All that is asked of the baseline, so that it can be set aside before the other graph is built.
// The checks that need no graph are evaluated too, to learn what they will need explained.
static bool take_first_turn(struct check *checks, size_t count, struct sides *sides,
                            struct diagnosis *diagnosis, struct error *error)
{
    struct inspection *baseline = sides->baseline;
    bool wants_holders = false, wants_native = false;
    for (struct check *check = checks; check < checks + count; check++) {
        if ((baseline && !check->diagnosis &&
             !measure_take(baseline, sides->inspection, check, &check->before, error)) ||
            (!needs_graph(check) && !evaluate(check, sides, error)))
            return false;
        wants_holders |= measure_has_holders(check->budget.measure) && !check->is_met;
        wants_native |= blames_native(check, sides);
    }
    return !baseline ||
           ((!wants_native || native_causes_find(baseline, &sides->native, error)) &&
            (!wants_holders || holder_growth_add(&sides->growth, baseline, error)) &&
            (!diagnosis || (interval_require(baseline->heap, sides->inspection->heap, error) &&
                            diagnosis_remember(baseline, diagnosis, error))));
}

// Findings and explanations point into the owners' paths, so they come after the growth.
static bool take_second_turn(struct check *checks, size_t count, struct sides *sides,
                             struct error *error)
{
    bool compares_holders = false;
    for (struct check *check = checks; check < checks + count; check++) {
        if (needs_graph(check) && !check->diagnosis && !evaluate(check, sides, error))
            return false;
        compares_holders |=
            sides->baseline && measure_has_holders(check->budget.measure) && !check->is_met;
    }
    if (compares_holders && !holder_growth_finish(&sides->growth, sides->inspection, error))
        return false;
    for (struct check *check = checks; check < checks + count; check++)
        if (check->diagnosis && !evaluate(check, sides, error))
            return false;
    for (struct check *check = checks; check < checks + count; check++) {
        if (!check->is_met && !explain(check, sides, error))
            return false;
        if (!compares_holders)
            continue;
        VECTOR_EACH(group, &check->holders.groups)
            group->gain = holder_growth_around(&sides->growth, group->example);
        path_groups_sort(&check->holders);
    }
    return true;
}

bool checks_evaluate(struct check *checks, size_t count, struct inspection *inspection,
                     struct inspection *baseline, struct error *error)
{
    struct sides sides = {inspection, .baseline = baseline};
    struct diagnosis *diagnosis = NULL;
    for (struct check *check = checks; check < checks + count; check++) {
        if (check->budget.measure != MEASURE_FINDINGS)
            continue;
        if (!diagnosis)
            diagnosis = check->own_diagnosis = memory_new(1, sizeof *diagnosis);
        check->diagnosis = diagnosis;
    }
    // The classes were looked up in both heaps, so the copy is in memory already.
    memory_limit_mapped(baseline ? MOST_MAPPED_OF_BASELINE : UINT64_MAX);
    bool succeeded = take_first_turn(checks, count, &sides, diagnosis, error);
    memory_limit_mapped(UINT64_MAX);
    if (baseline)
        inspection_drop_graph(baseline);
    succeeded = succeeded && take_second_turn(checks, count, &sides, error);
    holder_growth_free(&sides.growth);
    return succeeded;
}

void check_free(struct check *check)
{
    free(check->budget.pattern);
    vector_free(&check->holders.groups);
    pins_free(&check->pins);
    descriptor_survey_free(&check->descriptors);
    if (check->own_diagnosis)
        diagnosis_free(check->own_diagnosis);
    free(check->own_diagnosis);
}
