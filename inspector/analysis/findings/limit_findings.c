// The thresholds here are stated in pinspect(1).
#include "inspector/analysis/findings/limit_findings.h"

#include "inspector/analysis/dotnet/methods.h"
#include "inspector/analysis/dotnet/workers.h"
#include "support/group.h"

enum {
    LEAST_DESCRIPTORS = 100, // in one group
    LEAST_THREADS = 200,
    LEAST_GROWING_THREADS = 100,
    LEAST_GROWTH = 10, // of either, between two looks
};

static struct shortages find_shortages(const struct diagnosis *diagnosis)
{
    struct values *values = values_create(diagnosis->inspection->heap_bytes);
    struct shortages shortages = shortages_find(diagnosis->inspection->graph, values);
    values_destroy(values);
    return shortages;
}

static void add_or_note(struct diagnosis *diagnosis, bool is_finding, enum finding_kind kind,
                        const void *subject, size_t size)
{
    (is_finding ? diagnosis_add : diagnosis_note)(diagnosis, kind, subject, size);
}

// A collector lets garbage fill its heap, so only what is alive counts against the limit.
static void measure_memory(const struct diagnosis *diagnosis, struct memory_shortage *found)
{
    const struct heap *heap = diagnosis->inspection->heap;
    uint64_t live = retained_bytes(diagnosis->inspection->retention, 0);
    uint64_t limit = heap->heap_quota.limit;
    struct quota *quotas = found->quotas;
    quotas[LIMIT_HEAP] =
        (struct quota){limit, min_u64(live + heap->committed[SPACE_NURSERY], limit)};
    quotas[LIMIT_GROUP] = heap->quotas.group_memory;
    quotas[LIMIT_ADDRESS_SPACE] = heap->quotas.address_space;
    quotas[LIMIT_DATA] = heap->quotas.data;
    quotas[LIMIT_MAPPINGS] = heap->quotas.mappings;
    for (enum memory_limit each = 0; each < MEMORY_LIMIT_COUNT; each++)
        if (quota_is_fuller(quotas[each], quotas[found->fullest]))
            found->fullest = each;
    struct quota fullest = quotas[found->fullest];
    // Servers are often sized to use most of their container.
    found->is_near = found->fullest == LIMIT_HEAP
                         ? quota_is_near(fullest) && 2 * live >= limit
                         : fullest.used >= fullest.limit - fullest.limit / 10;
    uint64_t whole = found->is_near && found->fullest <= LIMIT_GROUP ? fullest.limit : limit;
    VECTOR_EACH(suspect, &diagnosis->suspects)
        if (!found->largest && whole && 4 * suspect->retained >= whole)
            found->largest = suspect;
}

bool examine_memory_limits(struct diagnosis *diagnosis, struct error *error)
{
    (void)error;
    struct shortages shortages = find_shortages(diagnosis);
    struct memory_shortage found = {0};
    measure_memory(diagnosis, &found);
    while (found.kind < SHORT_IN_NAME_ONLY && !shortages.of[found.kind].count)
        found.kind++;
    bool is_finding = found.kind != SHORT_IN_NAME_ONLY || found.is_near;
    if (found.kind != SHORT_IN_NAME_ONLY || !found.is_near)
        found.failure = shortages.of[found.kind];
    if (is_finding || found.failure.count)
        add_or_note(diagnosis, is_finding, FINDING_OUT_OF_MEMORY, &found, sizeof found);
    return true;
}

static bool is_same_state(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

// An earlier look has no holders, so these stand for the group.
static int64_t count_like(const struct heap *heap, const struct descriptor_group *group)
{
    int64_t count = 0;
    VECTOR_EACH(descriptor, &heap->descriptors)
        count += descriptor->kind == group->kind && is_same_state(descriptor->state, group->state);
    return count;
}

// No program needs these, however far its limit is.
static bool is_forgotten(const struct descriptor_group *group)
{
    return (group->keeper.class_name && !group->keeper.is_reachable) ||
           is_same_state(group->state, "CLOSE_WAIT");
}

static void choose_groups(const struct descriptor_survey *survey, struct descriptor_shortage *found)
{
    bool is_short = found->is_near || found->failure.count;
    VECTOR_EACH(group, &survey->groups) {
        if (found->is_of_inotify && group->kind != DESCRIPTOR_INOTIFY)
            continue;
        if (!found->group.count || (!is_short && group->count >= LEAST_DESCRIPTORS &&
                                    is_forgotten(group) && !is_forgotten(&found->group)))
            found->group = *group;
        else if (is_short && !found->next.count && 4 * group->count >= found->group.count)
            found->next = *group;
    }
    // What filled the table has been closed since, so the rest is not to blame.
    if (!found->is_near && found->group.count < LEAST_DESCRIPTORS)
        found->group = found->next = (struct descriptor_group){0};
}

bool examine_descriptors(struct diagnosis *diagnosis, struct error *error)
{
    const struct heap *heap = diagnosis->inspection->heap, *earlier = diagnosis->earlier.heap;
    if (heap->lacks & PART_DESCRIPTORS)
        vector_push(&diagnosis->unchecked,
                    (struct unchecked){KIND(DESCRIPTORS), .lacking = PART_DESCRIPTORS});
    struct shortages shortages = find_shortages(diagnosis);
    struct descriptor_shortage found = {heap->quotas.descriptors,
                                        .failure = shortages.of[SHORT_OF_DESCRIPTORS]};
    if (!quota_is_near(found.quota) && !found.failure.count &&
        (quota_is_near(heap->quotas.inotify) || shortages.of[SHORT_OF_INOTIFY].count))
        found = (struct descriptor_shortage){heap->quotas.inotify, .is_of_inotify = true,
                                             .failure = shortages.of[SHORT_OF_INOTIFY]};
    found.is_near = quota_is_near(found.quota);
    bool is_short = found.is_near || found.failure.count;
    if (!is_short && heap->descriptors.count < LEAST_DESCRIPTORS)
        return true;
    struct descriptor_survey survey;
    bool succeeded = descriptors_survey(diagnosis->inspection, &survey, error);
    choose_groups(&survey, &found);
    descriptor_survey_free(&survey);
    if (earlier && found.group.count && !((earlier->lacks | heap->lacks) & PART_DESCRIPTORS))
        found.growth = count_like(heap, &found.group) - count_like(earlier, &found.group);
    // A server's connections come and go with its load.
    bool is_growing =
        found.growth >= LEAST_GROWTH && !is_same_state(found.group.state, "ESTABLISHED");
    if (is_short || found.group.count)
        add_or_note(diagnosis, is_short || is_growing || is_forgotten(&found.group),
                    FINDING_DESCRIPTORS, &found, sizeof found);
    return succeeded;
}

struct crowd {
    thread_list threads;
    enum wait_kind wait;
    uint64_t earlier;
};

typedef VECTOR(struct crowd) crowd_list;

static uint64_t crowd_key(const struct heap_thread *thread)
{
    const struct frame *place = program_frame(thread, 0);
    return (place ? hash_text(place->name) : stack_hash(thread)) + wait_kind_by_frames(thread);
}

COMPARATOR(compare_crowds, struct crowd,
           DESCENDING(threads.count) || ASCENDING(threads.items[0]->tid))

static crowd_list find_crowds(const struct heap *heap, const struct heap *earlier)
{
    crowd_list crowds = {0};
    struct map numbers = {0};
    VECTOR_EACH(thread, &heap->threads) {
        struct crowd *crowd = vector_group(&crowds, &numbers, crowd_key(thread));
        crowd->wait = wait_kind_by_frames(thread);
        vector_push(&crowd->threads, thread);
    }
    for (size_t i = 0; earlier && crowds.count && i < earlier->threads.count; i++) {
        const uint64_t *number = map_find(&numbers, crowd_key(&earlier->threads.items[i]));
        if (number)
            crowds.items[*number - 1].earlier++;
    }
    map_free(&numbers);
    vector_sort(&crowds, compare_crowds);
    return crowds;
}

// A thread for each connection or child is a design, and threads behind a lock are the lock's
// fault.
static bool is_leak(const struct thread_group *group)
{
    enum resource_kind resource = group->example->wait.resource;
    if (!group->place || group->is_pool || group->wait == WAIT_SOCKET ||
        group->wait == WAIT_READER_WRITER_LOCK ||
        (resource != RESOURCE_NONE && resource != RESOURCE_PULSE && resource != RESOURCE_THREAD))
        return false;
    return group->count >= LEAST_THREADS || group->growth >= LEAST_GROWTH;
}

bool examine_thread_groups(struct diagnosis *diagnosis, struct error *error)
{
    (void)error;
    const struct heap *heap = diagnosis->inspection->heap, *earlier = diagnosis->earlier.heap;
    const struct quotas *quotas = &heap->quotas;
    struct thread_group group = {
        .is_groups_quota = quota_is_fuller(quotas->group_threads, quotas->user_threads),
        .failure = find_shortages(diagnosis).of[SHORT_OF_THREADS],
    };
    group.quota = group.is_groups_quota ? quotas->group_threads : quotas->user_threads;
    group.is_near = quota_is_near(group.quota);
    bool is_explained = diagnosis_has(diagnosis, KIND(STARVED_POOL));
    crowd_list crowds = find_crowds(heap, earlier);
    VECTOR_EACH(crowd, &crowds) {
        bool is_short = crowd == crowds.items && (group.is_near || group.failure.count);
        group.count = crowd->threads.count;
        if (!is_short && group.count < LEAST_GROWING_THREADS)
            break;
        group.example = crowd->threads.items[0];
        group.place = program_frame(group.example, 0);
        group.wait = crowd->wait;
        group.is_pool =
            threads_share_work(diagnosis->inspection->graph, &crowd->threads, group.wait);
        group.growth = earlier ? (int64_t)(group.count - crowd->earlier) : 0;
        // A semaphore that has lost its permits looks like a pool's.
        if (!is_short && group.is_pool && diagnosis_has(diagnosis, KIND(STALL)))
            continue;
        add_or_note(diagnosis, is_short || (is_leak(&group) && !is_explained), FINDING_THREADS,
                    &group, sizeof group);
        group.is_near = false;
        group.failure = (struct shortage){0};
    }
    VECTOR_EACH(crowd, &crowds)
        vector_free(&crowd->threads);
    vector_free(&crowds);
    return true;
}
