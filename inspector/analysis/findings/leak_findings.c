// The thresholds here are stated in pinspect(1).
#include "inspector/analysis/findings/leak_findings.h"

#include "inspector/analysis/dotnet/instances.h"
#include "inspector/analysis/dotnet/methods.h"
#include "inspector/analysis/dotnet/unity.h"
#include "inspector/analysis/dotnet/values/collections.h"
#include "inspector/analysis/leaks/native_causes.h"
#include "support/group.h"

enum {
    MIB = 1 << 20,
    LEAST_OBJECTS = 10,
    LEAST_REGISTRATIONS = 100,
    LEAST_DOMAINS = 8,
    LEAST_LISTED_ARRAY = 256 << 10,
    MOST_NOTES = 3, // of what is large, and as many of what grows
};

// How much a holder must grow, in either way.
struct least_growth {
    int64_t objects, bytes;
};

static const struct least_growth FOR_NOTE = {20, 32 << 10}, FOR_FINDING = {100, 128 << 10},
                                 FOR_WORK_IN_HAND = {20000, 8 * MIB};

static bool is_huge_object(const struct suspect *suspect)
{
    return suspect->objects < LEAST_OBJECTS && suspect->retained >= 32 * MIB;
}

// Nobody keeps these on purpose, as one does the entries of a cache.
static bool is_registration(enum leak_pattern pattern)
{
    return pattern == PATTERN_EVENT || pattern == PATTERN_TIMERS ||
           pattern == PATTERN_CANCELLATION || pattern == PATTERN_CONTINUATIONS ||
           pattern == PATTERN_HANDLES;
}

// One look cannot tell a leak from a big cache, so the weaker the pattern, the more it must hold.
// `huge` is the size of all huge objects together.
static bool looks_like_leak(const struct suspect *suspect, uint64_t live, uint64_t huge)
{
    enum leak_pattern pattern = suspect->blame.pattern;
    bool is_most = 2 * (is_huge_object(suspect) ? huge : suspect->retained) >= live;
    if (is_registration(pattern) && suspect->retained >= MIB &&
        suspect->objects >= LEAST_REGISTRATIONS)
        return true;
    if (pattern == PATTERN_THREAD)
        return is_most && suspect->retained >= 16 * MIB;
    if (pattern == PATTERN_UNKNOWN)
        return is_most && suspect->retained >= 32 * MIB;
    return (suspect->objects >= LEAST_OBJECTS || pattern == PATTERN_COLLECTION) &&
           suspect->retained >= 4 * MIB;
}

static bool is_at_work(const struct heap *heap)
{
    VECTOR_EACH(thread, &heap->threads)
        if (!(heap->lacks & PART_WAITS) && !thread->wait.is_asleep && program_frame(thread, 0))
            return true;
    return false;
}

// A leak repeats a few classes until they stand out. The data that a program works on, such as a
// compiler's trees, is of many classes, and divides into clusters of which none is most of the
// heap.
static bool is_working_data(const struct heap *heap, const struct suspect *suspect, uint64_t live)
{
    uint64_t repeated = excess(suspect->retained, suspect->of_other_classes);
    if (is_registration(suspect->blame.pattern) || 5 * repeated >= live)
        return false;
    return is_at_work(heap) ||
           (2 * repeated < suspect->retained && 3 * suspect->retained < 2 * live);
}

struct filled_arrays {
    const struct filled_array *items;
    size_t count;
};

bool remember_leaks(struct diagnosis *diagnosis, struct error *error)
{
    const struct shortest_paths *owners = inspection_shortest_paths(diagnosis->inspection, error);
    if (!owners)
        return false;
    const struct graph *graph = diagnosis->inspection->graph;
    struct values *values = values_create(graph->heap_bytes);
    VECTOR(struct filled_array) arrays = {0};
    VECTOR_EACH(large, &graph->heap->large) {
        node_t node = large->size >= LEAST_LISTED_ARRAY
                          ? numbering_node(&graph->numbering, large->address)
                          : NO_NODE;
        if (node == NO_NODE || !shortest_paths_reach(owners, node) ||
            shortest_paths_edge(owners, node) == NO_EDGE)
            continue;
        struct filled_array array = instance_filled_array(
            graph, values, shortest_paths_parent(owners, &graph->digraph, node));
        if (array.address == large->address)
            vector_push(&arrays, array);
    }
    struct filled_arrays kept = {
        arena_copy(&diagnosis->arena, arrays.items, arrays.count, sizeof *arrays.items),
        arrays.count};
    diagnosis_keep(diagnosis, FINDING_LEAK, &kept, sizeof kept);
    vector_free(&arrays);
    values_destroy(values);
    return true;
}

static uint64_t count_slots_filled(const struct diagnosis *diagnosis, const struct blame *blame)
{
    const struct filled_arrays *earlier = diagnosis->earlier.kept[FINDING_LEAK];
    const struct graph *graph = diagnosis->inspection->graph;
    struct values *values = values_create(graph->heap_bytes);
    uint64_t filled = 0;
    for (size_t step = blame->holder_step; step < blame->path.steps.count && !filled; step++) {
        struct filled_array now =
            instance_filled_array(graph, values, blame->path.steps.items[step].node);
        for (size_t i = 0; now.address && i < earlier->count; i++)
            if (earlier->items[i].address == now.address && now.count > earlier->items[i].count)
                filled = now.count - earlier->items[i].count;
    }
    values_destroy(values);
    return filled;
}

// The entries of a bounded cache differ in size, and their number wavers a little.
static bool has_grown(const struct growth *growth, struct least_growth least)
{
    int64_t objects = growth ? growth_in_count(growth) : 0,
            bytes = growth ? growth_in_bytes(growth) : 0;
    if (bytes <= 0)
        return false;
    if (objects >= least.objects && (uint64_t)objects >= growth->before.count / 1000)
        return true;
    return bytes >= least.bytes &&
           (objects >= LEAST_OBJECTS || (uint64_t)bytes >= growth->before.bytes / 20);
}

// Locals, queues and the class library's own tables swell and shrink in a healthy program.
static bool holds_work_in_hand(const struct graph *graph, const struct growth *growth)
{
    const struct blame *blame = &growth->blame;
    if (is_registration(blame->pattern))
        return false;
    bool is_queue = false;
    for (size_t step = blame->holder_step; step < blame->path.steps.count; step++)
        is_queue |= type_is_queue(path_type(graph, &blame->path, step));
    return is_queue || growth->is_passing;
}

static bool is_reported(const struct diagnosis *diagnosis, const struct growth *growth)
{
    VECTOR_EACH(finding, &diagnosis->findings)
        if (finding->kind == FINDING_LEAK &&
            ((const struct leak *)finding->subject)->growth == growth)
            return true;
    return false;
}

// A blocked finalizer thread is the cause of its backlog, and has been reported already.
static bool is_explained(const struct diagnosis *diagnosis, const struct blame *blame)
{
    return blame->pattern == PATTERN_FINALIZERS &&
           diagnosis_has(diagnosis, KIND(BLOCKED_FINALIZER));
}

// Whether a holder further in has grown, as the list in each session of a table may.
static bool grows_inside(const struct diagnosis *diagnosis, const struct suspect *suspect,
                         const struct growth *own)
{
    node_t held = suspect->blame.path.steps.items[suspect->blame.holder_step].node;
    VECTOR_EACH(growth, &diagnosis->earlier.growth.holders) {
        if (growth == own || !has_grown(growth, FOR_FINDING))
            continue;
        VECTOR_EACH(step, &growth->blame.path.steps)
            if (step->node == held)
                return true;
    }
    return false;
}

static struct leak leak_of_suspect(const struct diagnosis *diagnosis, const struct suspect *suspect)
{
    struct leak leak = {*suspect, TREND_LEVEL, diagnosis->earlier.interval,
                        holder_growth_of(&diagnosis->earlier.growth, suspect->node),
                        .slots_filled = count_slots_filled(diagnosis, &suspect->blame)};
    if (has_grown(leak.growth, FOR_NOTE) || leak.slots_filled >= (uint64_t)FOR_FINDING.objects)
        leak.trend = TREND_GROWING;
    if (leak.trend == TREND_GROWING && leak.growth && leak.growth->assembly)
        leak.suspect.assembly = leak.growth->assembly;
    return leak;
}

static struct leak leak_of_holder(const struct diagnosis *diagnosis, const struct growth *growth)
{
    const struct blame *blame = &growth->blame;
    bool is_handles = blame->pattern == PATTERN_HANDLES;
    // Unless a static leads straight to it, the holder stands for that field of many objects.
    bool is_one = blame_is_expression(diagnosis->inspection->graph, blame);
    return (struct leak){
        {is_one ? CLUSTER_OBJECT : CLUSTER_SIBLINGS, is_handles ? growth->example.count : 1,
         growth->after.bytes, growth->after.count, blame->path.steps.items[blame->holder_step].node,
         blame->holder_step, .root_count = 1, .blame = *blame, .assembly = growth->assembly},
        TREND_GROWING,
        diagnosis->earlier.interval,
        .growth = growth};
}

static bool is_finding(const struct diagnosis *diagnosis, const struct growth *growth)
{
    return has_grown(growth, FOR_FINDING) &&
           (!holds_work_in_hand(diagnosis->inspection->graph, growth) ||
            has_grown(growth, FOR_WORK_IN_HAND));
}

static void add_leak(struct diagnosis *diagnosis, struct leak leak)
{
    struct heap *heap = diagnosis->inspection->heap;
    if (diagnosis->earlier.heap && heap_has_engine(heap)) {
        uint64_t native = native_growth(heap, (struct heap *)diagnosis->earlier.heap);
        uint64_t own = leak.growth ? (uint64_t)growth_in_bytes(leak.growth) : leak.suspect.retained;
        leak.engine_growth = native >= LEAST_NATIVE_GROWTH && native / 4 > own ? native : 0;
    }
    diagnosis_add(diagnosis, FINDING_LEAK, &leak, sizeof leak);
}

// Whether it is left to add_destroyed.
static bool has_gained_destroyed(const struct diagnosis *diagnosis, const struct growth *growth)
{
    VECTOR_EACH(holder, &diagnosis->destroyed.holders)
        if (destroyed_explains_growth(diagnosis->inspection->graph, holder, growth))
            return true;
    return false;
}

// Their number may raise a finding where their size would not.
static bool add_destroyed(struct diagnosis *diagnosis, const struct suspect *suspect,
                          bool looks_large, bool may_note)
{
    const struct destroyed_holder *holder = suspect->destroyed;
    struct leak leak = {*suspect, .interval = diagnosis->earlier.interval};
    bool is_leak = looks_large || destroyed_is_excessive(holder);
    if (diagnosis->earlier.heap) {
        leak.trend = holder->gained > 0 ? TREND_GROWING : TREND_LEVEL;
        is_leak = destroyed_is_growing(holder);
        VECTOR_EACH(growth, &diagnosis->earlier.growth.holders)
            is_leak = is_leak ||
                      (is_finding(diagnosis, growth) &&
                       destroyed_explains_growth(diagnosis->inspection->graph, holder, growth));
    }
    if (is_leak)
        add_leak(diagnosis, leak);
    else if (may_note)
        diagnosis_note(diagnosis, FINDING_LEAK, &leak, sizeof leak);
    return !is_leak && may_note;
}

// The most growth first. A holder that is a suspect too comes with the suspect's evidence.
static void add_growing_holders(struct diagnosis *diagnosis)
{
    size_t notes = 0;
    VECTOR_EACH(growth, &diagnosis->earlier.growth.holders) {
        if (!growth->blame.path.root || !has_grown(growth, FOR_NOTE) ||
            is_explained(diagnosis, &growth->blame) || has_gained_destroyed(diagnosis, growth))
            continue;
        struct leak leak = leak_of_holder(diagnosis, growth);
        VECTOR_EACH(suspect, &diagnosis->suspects) {
            if (!suspect->destroyed &&
                (!growth->blame.pattern || suspect->blame.pattern == growth->blame.pattern) &&
                holder_growth_of(&diagnosis->earlier.growth, suspect->node) == growth &&
                blame_has_same_holder(diagnosis->inspection->graph, &suspect->blame,
                                      &growth->blame)) {
                leak = leak_of_suspect(diagnosis, suspect);
                break;
            }
        }
        if (is_finding(diagnosis, growth))
            add_leak(diagnosis, leak);
        else if (notes++ < MOST_NOTES)
            diagnosis_note(diagnosis, FINDING_LEAK, &leak, sizeof leak);
    }
}

// Returns whether it added a note, which it does only if `may_note`.
static bool add_large(struct diagnosis *diagnosis, const struct suspect *suspect, bool may_note)
{
    const struct inspection *inspection = diagnosis->inspection;
    struct leak leak = {.suspect = *suspect};
    bool is_leak;
    if (diagnosis->earlier.heap) {
        leak = leak_of_suspect(diagnosis, suspect);
        is_leak = leak.slots_filled >= (uint64_t)FOR_FINDING.objects;
        if ((leak.growth && is_reported(diagnosis, leak.growth)) ||
            (!is_leak && grows_inside(diagnosis, suspect, leak.growth)))
            return false;
    } else {
        is_leak =
            !is_working_data(inspection->heap, suspect, retained_bytes(inspection->retention, 0));
    }
    if (is_leak)
        add_leak(diagnosis, leak);
    else if (may_note)
        diagnosis_note(diagnosis, FINDING_LEAK, &leak, sizeof leak);
    return !is_leak && may_note;
}

bool examine_leaks(struct diagnosis *diagnosis, struct error *error)
{
    (void)error;
    if (diagnosis->earlier.heap)
        add_growing_holders(diagnosis);
    uint64_t live = retained_bytes(diagnosis->inspection->retention, 0), huge = 0;
    VECTOR_EACH(suspect, &diagnosis->suspects)
        huge += is_huge_object(suspect) ? suspect->retained : 0;
    size_t notes = 0, destroyed_notes = 0;
    VECTOR_EACH(suspect, &diagnosis->suspects) {
        bool looks_large = looks_like_leak(suspect, live, huge);
        if (suspect->destroyed)
            destroyed_notes +=
                add_destroyed(diagnosis, suspect, looks_large, destroyed_notes < MOST_NOTES);
        else if (looks_large && !is_explained(diagnosis, &suspect->blame))
            notes += add_large(diagnosis, suspect, notes < MOST_NOTES);
    }
    return true;
}

static uint64_t assemblies_key(const struct app_domain *domain)
{
    uint64_t key = 0;
    for (uint32_t i = 0; i < domain->assembly_count; i++)
        key += domain->assemblies[i].name ? hash_text(domain->assemblies[i].name) : 0;
    return key;
}

// A host of many applications has many domains too, but each has loaded something else.
bool examine_domains(struct diagnosis *diagnosis, struct error *error)
{
    (void)error;
    const struct heap *earlier = diagnosis->earlier.heap;
    bool compares = earlier && !(earlier->lacks & PART_DOMAINS);
    VECTOR(struct domain_share) clusters = {0};
    struct map numbers = {0};
    VECTOR_EACH(domain, &diagnosis->inspection->heap->domains) {
        struct domain_share *cluster = vector_group(&clusters, &numbers, assemblies_key(domain));
        *cluster = (struct domain_share){cluster->count + 1, .example = domain};
    }
    for (size_t i = 0; compares && i < earlier->domains.count; i++) {
        struct domain_share *cluster =
            vector_group(&clusters, &numbers, assemblies_key(&earlier->domains.items[i]));
        cluster->before++;
    }
    VECTOR_EACH(cluster, &clusters) {
        if (compares)
            cluster->trend = cluster->count > cluster->before ? TREND_GROWING : TREND_LEVEL;
        if (cluster->count >= LEAST_DOMAINS)
            (cluster->trend == TREND_LEVEL ? diagnosis_note : diagnosis_add)(
                diagnosis, FINDING_DOMAINS, cluster, sizeof *cluster);
    }
    vector_free(&clusters);
    map_free(&numbers);
    return true;
}
