#include "inspector/analysis/profile/allocation_profile.h"

#include "inspector/analysis/errors.h"
#include "inspector/analysis/profile/estimates.h"
#include "inspector/analysis/profile/nursery_survey.h"
#include "inspector/analysis/profile/weights.h"
#include "support/clock.h"
#include "support/parallel.h"

enum {
    // The time between polls varies, so that they cannot keep step with the program.
    SHORTEST_POLL_NS = 2000000,
    LONGEST_POLL_NS = 7000000,
    QUICK_POLLS = 6, // in the time of a usual one
    // Much of a thread that ends sooner than this may have gone by before it was found.
    BRIEF_LIFE_NS = 500000000,
    // A few threads that end this soon after they were found are a sign of others that never were.
    VERY_BRIEF_LIFE_NS = 50000000,
    FEW_THREADS = 3,
    LONGEST_ABSENCE_NS = 2000000000,
};

// Together 1.2% of a thread's time. A probe that is on also makes each context switch dearer.
static const struct sampler_probe BUDGETS[ALLOCATION_PROBE_COUNT] = {
    [PROBE_REFILL] = {.time_share = 0.007, .fewest_hits = 6, .most_hits = 10},
    [PROBE_UNBUFFERED] = {.time_share = 0.003, .fewest_hits = 7, .most_hits = 8},
    [PROBE_INLINE] = {.time_share = 0.002, .fewest_hits = 12, .most_hits = 12},
};

struct profiler {
    struct heap *heap;
    const struct probe_operations *operations;
    struct allocation_reader *reader;
    struct sampler_probe probes[ALLOCATION_PROBE_COUNT];
    struct sampler *sampler;
    struct nursery_survey *survey; // may be NULL
    struct site_table table;
    struct map threads; // their struct thread_weights, by tid
    uint64_t started_ns;
    bool is_stopping;
    size_t very_brief_threads;
    uint64_t forgot_ns; // all that is cached of the target was read since then
};

static void forget_reads(struct profiler *profiler)
{
    profiler->forgot_ns = clock_nanoseconds();
    reader_forget(profiler->heap->decoder->reader);
    if (profiler->operations->refresh_allocations)
        profiler->operations->refresh_allocations(profiler->reader);
}

static bool read_thread_bytes(const struct profiler *profiler, address_t in_stack, uint64_t *bytes)
{
    return profiler->operations->read_thread_bytes &&
           profiler->operations->read_thread_bytes(profiler->reader, in_stack, bytes);
}

static struct thread_weights *add_thread(struct profiler *profiler, const struct probe_hit *hit)
{
    struct thread_weights *thread = memory_new(1, sizeof *thread);
    thread->table = &profiler->table;
    thread->first_hit_ns = hit->time_ns;
    thread->hit_cost_ns = (double)sampler_hit_cost_ns(profiler->sampler);
    uint64_t bytes;
    if (read_thread_bytes(profiler, hit->registers.sp, &bytes))
        weights_start_counting(thread, bytes);
    profiler->table.has_uncounted_threads |= !thread->number;
    map_put_pointer(&profiler->threads, hit->tid, thread);
    return thread;
}

static void on_hit(void *context, const struct probe_hit *hit, uint64_t interval_ns)
{
    struct profiler *profiler = context;
    // A later hit may name a class or a method that the cached pages do not have yet.
    if (hit->time_ns > profiler->forgot_ns)
        forget_reads(profiler);
    struct thread_weights *thread = map_get_pointer(&profiler->threads, hit->tid);
    if (!thread)
        thread = add_thread(profiler, hit);
    thread->in_stack = hit->registers.sp;
    struct reader *reader = profiler->heap->decoder->reader;
    reader->stack_copy =
        (struct stack_copy){hit->stack, {hit->registers.sp, hit->registers.sp + hit->stack_size}};
    struct sampled_allocation allocation = {0};
    struct weighed_hit weighed = {.interval_ns = interval_ns};
    if (profiler->operations->read_allocation(profiler->reader, hit, &allocation)) {
        weighed.site =
            site_table_site(&profiler->table, profiler->heap, thread->number, &allocation);
        weighed.size = allocation.size;
        weighed.stands_for = allocation.stands_for;
    }
    weighed.has_thread_total = allocation.has_thread_total;
    weighed.thread_total = allocation.thread_total;
    weights_add_hit(thread, hit->probe, weighed);
    vector_free(&allocation.frames);
    reader->stack_copy = (struct stack_copy){0};
}

static void on_off_time(void *context, pid_t tid, unsigned probe, uint64_t unseen_ns)
{
    struct profiler *profiler = context;
    struct thread_weights *thread = map_get_pointer(&profiler->threads, tid);
    if (!thread)
        return;
    weights_add_off_time(thread, probe, unseen_ns);
    uint64_t bytes;
    if (probe == PROBE_REFILL && read_thread_bytes(profiler, thread->in_stack, &bytes))
        weights_add_reading(thread, bytes);
}

static void on_end(void *context, pid_t tid)
{
    struct profiler *profiler = context;
    struct thread_weights *thread = map_get_pointer(&profiler->threads, tid);
    profiler->table.has_ended_threads |= !profiler->is_stopping;
    if (!thread)
        return;
    weights_finish(thread);
    uint64_t life_ns =
        profiler->is_stopping ? UINT64_MAX : clock_nanoseconds() - thread->first_hit_ns;
    profiler->very_brief_threads += life_ns < VERY_BRIEF_LIFE_NS;
    if (life_ns < BRIEF_LIFE_NS)
        site_table_uncount_thread(&profiler->table, thread->number);
    free(thread);
    map_put_pointer(&profiler->threads, tid, NULL);
}

// All but the heap.
static void profiler_destroy(struct profiler *profiler)
{
    if (profiler->reader)
        profiler->operations->end_allocations(profiler->reader);
    for (size_t i = 0; i < ALLOCATION_PROBE_COUNT; i++)
        vector_free(&profiler->probes[i].functions);
    site_table_free(&profiler->table);
    map_free(&profiler->threads);
    free(profiler);
}

// The heap serves only for its formats and its table of types, so it may well have gaps.
static bool prepare_heap(struct heap *heap, struct error *error)
{
    reader_forget(heap->decoder->reader);
    if (!heap->decoder->operations->read_spaces(heap->decoder, heap, error))
        return false;
    while (heap->gaps.count)
        free((char *)heap->gaps.items[--heap->gaps.count]);
    heap_name_types(heap);
    return true;
}

static bool find_probes(struct profiler *profiler, struct error *error)
{
    address_list functions[ALLOCATION_PROBE_COUNT] = {0};
    if (profiler->operations && !profiler->operations->begin_allocations)
        return error_raise(error, ERROR_NOT_IN_RUNTIME,
                           "allocations cannot be sampled on this collector");
    if (profiler->operations)
        profiler->reader = profiler->operations->begin_allocations(profiler->heap->decoder,
                                                                   profiler->heap, functions);
    for (size_t i = 0; i < ALLOCATION_PROBE_COUNT; i++) {
        profiler->probes[i] = BUDGETS[i];
        profiler->probes[i].functions = functions[i];
    }
    return profiler->reader ||
           error_raise(error, ERROR_NO_PROBE_POINTS,
                       "this build of %s lacks the functions at which allocations are sampled",
                       profiler->heap->runtime_name);
}

// True if the next look should come soon.
static bool survey(struct profiler *profiler)
{
    forget_reads(profiler);
    return profiler->survey && nursery_survey_poll(profiler->survey);
}

struct profiler *profiler_start(struct decoder *decoder, struct error *error)
{
    struct profiler *profiler = memory_new(1, sizeof *profiler);
    profiler->heap = heap_create(decoder);
    profiler->operations = decoder->operations->probes;
    struct sampler_listener listener = {on_hit, on_off_time, on_end, profiler};
    if (prepare_heap(profiler->heap, error) && find_probes(profiler, error))
        profiler->sampler = sampler_start(decoder->target, profiler->probes, ALLOCATION_PROBE_COUNT,
                                          listener, error);
    if (!profiler->sampler) {
        struct heap *heap = profiler->heap;
        profiler_destroy(profiler);
        heap_destroy(heap);
        return NULL;
    }
    profiler->survey = nursery_survey_start(profiler->heap, &profiler->table);
    profiler->started_ns = clock_nanoseconds();
    survey(profiler);
    return profiler;
}

static void add_shortcomings(const struct profiler *profiler, struct allocation_profile *profile)
{
    bool was_surveyed = profiler->operations->read_nursery_use;
    profile->never_sampled = profiler->operations->never_sampled;
    if (profile->was_degraded)
        heap_add_gap(profile->heap, "the nursery had no room at times, so the figures are too low "
                                    "and their shares rough; `pins` shows what fills it");
    if (profile->lacks_large_objects)
        heap_add_gap(profile->heap, "many large objects are left out, because no sample caught "
                                    "where they were allocated, as happens in short-lived threads");
    if (!was_surveyed && profiler->very_brief_threads >= FEW_THREADS)
        heap_add_gap(profile->heap,
                     "threads come and go too quickly to be sampled, so the figures are too low");
}

struct allocation_profile profiler_run(struct profiler *profiler, uint64_t span_ns)
{
    struct allocation_profile profile = {.heap = profiler->heap};
    struct error trouble = {0};
    unsigned short random[3] = {0};
    uint64_t absent_ns = 0;
    bool is_alive = true, needs_quick_poll = false;
    // One more poll follows a cancellation, for what happened up to then.
    for (bool is_last = false; is_alive && !is_last && profile.sampled_ns < span_ns;) {
        is_last = progress_is_cancelled();
        uint64_t wait_ns =
            SHORTEST_POLL_NS + nrand48(random) % (LONGEST_POLL_NS - SHORTEST_POLL_NS);
        sampler_wait(profiler->sampler, needs_quick_poll
                                            ? wait_ns / QUICK_POLLS
                                            : wait_ns + sampler_extra_wait_ns(profiler->sampler));
        uint64_t step_ns = clock_nanoseconds() - profiler->started_ns - profile.sampled_ns;
        profile.sampled_ns += step_ns;
        absent_ns += step_ns > LONGEST_ABSENCE_NS ? step_ns : 0;
        needs_quick_poll = survey(profiler);
        is_alive = sampler_poll(profiler->sampler, &trouble);
    }
    if (!is_alive)
        heap_add_gap(profile.heap, "%s after %.1f s", trouble.cause,
                     (double)profile.sampled_ns / 1e9);
    if (absent_ns > profile.sampled_ns / 4)
        heap_add_gap(profile.heap, "nothing was sampled for %.1f s, in which pinspect did not run",
                     (double)absent_ns / 1e9);
    profiler->is_stopping = true;
    if (!sampler_stop(profiler->sampler, &profile.refusal))
        heap_add_gap(profile.heap, "some threads that started later were not sampled");
    nursery_survey_finish(profiler->survey);
    estimates_fill_profile(&profiler->table, profiler->operations->read_nursery_use, &profile);
    add_shortcomings(profiler, &profile);
    profiler_destroy(profiler);
    return profile;
}

void allocation_profile_keep(struct allocation_profile *profile, struct class_pattern classes)
{
    size_t sites = 0;
    profile->only_class = classes.text;
    profile->all_bytes = profile->bytes;
    profile->samples = profile->objects = profile->bytes = 0;
    VECTOR_EACH(site, &profile->sites) {
        if (!class_name_matches(classes, site->class_name))
            continue;
        profile->samples += site->samples;
        profile->objects += site->objects;
        profile->bytes += site->bytes;
        profile->sites.items[sites++] = *site;
    }
    profile->sites.count = sites;
    vector_filter(row, &profile->classes, class_name_matches(classes, row->name));
    profile->bytes_per_second =
        (uint64_t)((double)profile->bytes * 1e9 / (double)max_u64(profile->sampled_ns, 1));
}

void allocation_profile_free(struct allocation_profile *profile)
{
    vector_free(&profile->sites);
    vector_free(&profile->classes);
    heap_destroy(profile->heap);
}
