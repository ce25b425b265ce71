#include "inspector/analysis/findings/processor_findings.h"

#include "inspector/analysis/dotnet/methods.h"
#include "inspector/analysis/dotnet/spins.h"
#include "inspector/analysis/threads/locks.h"
#include "inspector/analysis/threads/processor.h"
#include "support/group.h"

enum {
    // Exceptions a second. A loaded machine slows a storm down, so a thread that does nothing else
    // needs only the middle one.
    STORM_RATE = 500,
    STORM_RATE_OF_BUSY_THREAD = 200,
    NOTED_RATE = 50,
    LEAST_YOUNG_EXCEPTIONS = 100, // without a watch
    BUSY_METHODS_NOTED = 3,
};

// Frees `threads`.
static thread_list keep_threads(struct diagnosis *diagnosis, thread_list *threads)
{
    thread_list kept = {0};
    if (threads->count)
        kept = (thread_list){arena_copy(&diagnosis->arena, (const void *)threads->items,
                                        threads->count, sizeof *threads->items),
                             threads->count, threads->count};
    vector_free(threads);
    return kept;
}

// Without a watch, a thread that runs may be busy.
static bool may_be_busy(const struct heap *heap, const struct heap_thread *thread)
{
    if (thread->fault.signal && !thread->fault.is_external)
        return false;
    return heap->execution.activity.looks ? thread_is_busy(heap, thread)
                                          : thread_is_running(thread);
}

struct confirmation {
    address_t collection;
    bool has_cycle;
};

static bool confirm_in_pause(struct heap_bytes *heap_bytes, void *context, struct error *error)
{
    (void)error;
    struct confirmation *confirmation = context;
    struct values *values = values_create(heap_bytes);
    confirmation->has_cycle = address_has_cycle(values, confirmation->collection);
    values_destroy(values);
    return true;
}

static bool confirm_cycle(struct inspection *inspection, address_t collection)
{
    struct confirmation confirmation = {collection, false};
    struct plan plan = {.prepare = confirm_in_pause, .context = &confirmation};
    struct inspection *later =
        inspection->is_approximate ? NULL : inspection_take(inspection->heap->decoder, &plan, NULL);
    if (!later)
        return false;
    inspection->pause_ms += later->pause_ms;
    inspection->stops += later->stops;
    inspection_destroy(later);
    return confirmation.has_cycle;
}

static const struct shortest_paths *find_paths(void *inspection)
{
    return inspection_shortest_paths(inspection, NULL);
}

bool examine_spins(struct diagnosis *diagnosis, struct error *error)
{
    struct inspection *inspection = diagnosis->inspection;
    thread_list threads = {0};
    VECTOR_EACH(thread, &inspection->heap->threads)
        if (inspection->heap->execution.has_class_library && thread_is_computing(thread))
            vector_push(&threads, thread);
    if (!threads.count)
        return true;
    const struct graph *graph = inspection_graph(inspection, error);
    struct values *values = values_create(inspection->heap_bytes);
    cyclic_collection_list found = {0};
    if (graph)
        found = cyclic_collections_find(graph, (struct lazy_paths){find_paths, inspection}, values,
                                        &threads);
    VECTOR_EACH(each, &found) {
        struct spin spin = {keep_threads(diagnosis, &each->threads), each->object,
                            lock_field(inspection, each->object.address), each->replacement};
        if (!each->is_suspicion || confirm_cycle(inspection, each->object.address))
            diagnosis_add(diagnosis, FINDING_SPIN, &spin, sizeof spin);
    }
    vector_free(&found);
    vector_free(&threads);
    values_destroy(values);
    return graph && progress_advance(0, error);
}

static bool is_throwing(const struct heap_thread *thread)
{
    VECTOR_EACH(frame, &thread->frames)
        if (frame->role == FRAME_ROLE_THROWS)
            return true;
    return false;
}

// Or in the library's method that has been throwing, or making an exception.
static bool is_about_to_throw(const struct heap_thread *thread, const struct throw_site *site)
{
    VECTOR_EACH(frame, &thread->frames)
        if (text_matches("*Exception..ctor", frame->name) ||
            (site->callee && strcmp(frame->name, site->callee) == 0))
            return true;
    return is_throwing(thread);
}

static bool is_at_site(const struct heap_thread *thread, const struct throw_site *site)
{
    const struct frame *frame = program_frame(thread, 0);
    return is_throwing(thread) ||
           (frame && (strcmp(frame->name, site->method) == 0 ||
                      (site->catcher && strcmp(frame->name, site->catcher) == 0)));
}

static struct exception_storm describe_storm(struct diagnosis *diagnosis)
{
    const struct heap *heap = diagnosis->inspection->heap;
    struct exception_storm storm = {0};
    struct values *values = values_create(diagnosis->inspection->heap_bytes);
    const struct shortest_paths *paths = inspection_shortest_paths(diagnosis->inspection, NULL);
    throw_site_list sites = {0};
    if (paths)
        sites = throw_sites_find(diagnosis->inspection->graph, paths, values);
    VECTOR_EACH(site, &sites) {
        storm.met += site->count;
        if (storm.site_count < SITES_TOLD)
            storm.sites[storm.site_count++] = *site;
    }
    text_buffer message = {0};
    if (sites.count &&
        exception_message(values, value_of_object(values, &sites.items->example), &message))
        storm.message = text_name(&diagnosis->arena, text_string(&message), message.count, 1);
    thread_list threads = {0};
    VECTOR_EACH(thread, &heap->threads)
        if (may_be_busy(heap, thread) &&
            (sites.count ? is_at_site(thread, sites.items) : is_throwing(thread)))
            vector_push(&threads, thread);
    storm.threads = keep_threads(diagnosis, &threads);
    vector_free(&message);
    vector_free(&sites);
    values_destroy(values);
    return storm;
}

// A burst, as at start-up, shows in only a few of the looks.
static void examine_counted_throws(struct diagnosis *diagnosis)
{
    const struct activity *activity = &diagnosis->inspection->heap->execution.activity;
    uint64_t rate =
        min_u64(activity->throws, UINT32_MAX) * 1000000000 / max_u64(activity->watched_ns, 1);
    if (rate < NOTED_RATE || activity->looks == 1 || activity->looks_throwing < activity->looks / 3)
        return;
    struct exception_storm storm = describe_storm(diagnosis);
    storm.per_second = rate;
    if (rate >= (storm.threads.count ? STORM_RATE_OF_BUSY_THREAD : STORM_RATE))
        diagnosis_add(diagnosis, FINDING_EXCEPTIONS, &storm, sizeof storm);
    else
        diagnosis_note(diagnosis, FINDING_EXCEPTIONS, &storm, sizeof storm);
}

// Many young exceptions may be from start-up, unless a thread is caught at making another.
static void examine_leftover_exceptions(struct diagnosis *diagnosis)
{
    const struct heap *heap = diagnosis->inspection->heap;
    bool is_any_busy = false, is_caught = false;
    VECTOR_EACH(thread, &heap->threads)
        is_any_busy |= may_be_busy(heap, thread);
    struct exception_storm storm = {0};
    if (is_any_busy)
        storm = describe_storm(diagnosis);
    bool are_many = storm.sites->is_young && storm.sites->count >= LEAST_YOUNG_EXCEPTIONS;
    VECTOR_EACH(thread, &storm.threads)
        is_caught |= is_about_to_throw(*thread, storm.sites);
    if (are_many && is_caught) {
        diagnosis_add(diagnosis, FINDING_EXCEPTIONS, &storm, sizeof storm);
        return;
    }
    if (are_many)
        diagnosis_note(diagnosis, FINDING_EXCEPTIONS, &storm, sizeof storm);
    if (heap->execution.activity.looks)
        diagnosis_skip(diagnosis, KIND(EXCEPTIONS), "this Mono's count of them was not found");
}

bool examine_exception_storm(struct diagnosis *diagnosis, struct error *error)
{
    (void)error;
    const struct execution *execution = &diagnosis->inspection->heap->execution;
    if (execution->activity.counts_throws)
        examine_counted_throws(diagnosis);
    else if (execution->has_class_library)
        examine_leftover_exceptions(diagnosis);
    return true;
}

static bool is_explained(const struct diagnosis *diagnosis, const struct heap_thread *thread)
{
    VECTOR_EACH(finding, &diagnosis->findings) {
        const thread_list *threads =
            finding->kind == FINDING_SPIN ? &((const struct spin *)finding->subject)->threads
            : finding->kind == FINDING_EXCEPTIONS
                ? &((const struct exception_storm *)finding->subject)->threads
                : &(thread_list){0};
        VECTOR_EACH(each, threads)
            if (*each == thread)
                return true;
    }
    return false;
}

bool examine_busy_threads(struct diagnosis *diagnosis, struct error *error)
{
    (void)error;
    const struct heap *heap = diagnosis->inspection->heap;
    bool may_miss_storm =
        heap->execution.has_class_library && !diagnosis_has(diagnosis, KIND(EXCEPTIONS));
    if (!heap->execution.activity.looks)
        diagnosis_skip(diagnosis, KIND(BUSY) | (may_miss_storm ? KIND(EXCEPTIONS) : 0),
                       "the process was not watched as it ran");
    if (diagnosis_has(diagnosis, KIND(CRASH) | KIND(EXCEPTION)))
        return true;
    thread_list busy = {0};
    VECTOR_EACH(thread, &heap->threads)
        if (may_be_busy(heap, thread) && !is_explained(diagnosis, thread))
            vector_push(&busy, thread);
    vector_sort(&busy, compare_busiest);
    VECTOR(struct busy_threads) groups = {0};
    struct map numbers = {0};
    VECTOR_EACH(thread, &busy) {
        const struct frame *place = program_frame(*thread, 0);
        place = place || !(*thread)->frames.count ? place : (*thread)->frames.items;
        struct busy_threads *group =
            vector_group(&groups, &numbers, place ? hash_text(place->name) : 0);
        group->place = group->place ? group->place : place;
        vector_push(&group->threads, *thread);
    }
    VECTOR_EACH(group, &groups) {
        group->threads = keep_threads(diagnosis, &group->threads);
        if (group - groups.items < BUSY_METHODS_NOTED)
            diagnosis_note(diagnosis, FINDING_BUSY, group, sizeof *group);
    }
    map_free(&numbers);
    vector_free(&groups);
    vector_free(&busy);
    return true;
}
