// Each thread's measured time is divided among its own samples. So a thread that was sampled less
// often than others, or whose samples were lost, still has its true share.
#include "inspector/analysis/profile/time_profile.h"

#include "inspector/analysis/capture/capture.h"
#include "inspector/analysis/dotnet/sampled_waits.h"
#include "inspector/analysis/profile/time_sums.h"
#include "support/clock.h"
#include "support/group.h"
#include "support/parallel.h"

enum {
    // Threads that ran for less have too few samples of their own, and pool them.
    BRIEF_NS = 40000000,
    ROUGH_NS_PER_SAMPLE = 50000000,
    LONGEST_ABSENCE_NS = 2000000000,
    LIBRARY_SEARCH_INTERVAL_NS = 100000000,
    DEEP_STACK = 128,
    IDLE = INT32_MAX, // in place of a stack's index
};

static const char NOT_SAMPLED[] = "(not sampled)", IN_KERNEL[] = "(in the kernel, not sampled)";

struct stack_count {
    uint32_t stack;
    uint64_t samples;
};

struct stack_counts {
    VECTOR(struct stack_count) counts;
    struct map numbers;
    uint64_t samples;
};

struct thread_samples {
    struct stack_counts tallies[THREAD_STATE_COUNT];
    uint32_t last_sleep;
};

struct time_profiler {
    struct decoder *decoder;
    const struct stack_operations *operations;
    struct stack_reader *reader;
    struct time_sampler *sampler;
    struct time_profile profile;
    struct stack_table table;
    timed_stack_list stacks; // in the table's order
    struct map threads;      // their struct thread_samples, by tid
    struct map names;        // of threads, by tid
    struct map libraries;    // the names that stand for their unnamed code
    struct stack_counts brief;
    struct time_spent brief_spent, accounted;
    struct profiled_thread short_lived;
    enum sampling_method method;
    uint64_t forgot_ns, next_search_ns, search_interval_ns;
};

static void count_samples(struct stack_counts *tally, uint32_t stack, uint64_t samples)
{
    struct stack_count *count = vector_group(&tally->counts, &tally->numbers, stack);
    *count = (struct stack_count){stack, count->samples + samples};
    tally->samples += samples;
}

static void counts_free(struct stack_counts *tally)
{
    vector_free(&tally->counts);
    map_free(&tally->numbers);
}

static uint32_t add_stack(struct time_profiler *profiler, const struct sampled_frame *frames,
                          size_t count, bool is_cut, bool is_wait)
{
    uint32_t index =
        stack_table_add(&profiler->table, &profiler->profile.heap->arena, frames, count, is_cut);
    if (index == profiler->stacks.count)
        vector_push(&profiler->stacks,
                    (struct timed_stack){profiler->table.list.items[index], .is_wait = is_wait});
    return index;
}

// Such as "libz.so.1+0x4a10". By instruction, a stripped library's time would be in small pieces.
static void merge_unnamed_code(struct time_profiler *profiler, struct sampled_frame *frame)
{
    const char *offset = frame->kind == FRAME_NATIVE ? strstr(frame->name, "+0x") : NULL;
    if (!offset)
        return;
    uint64_t key = hash_bytes(frame->name, offset - frame->name);
    if (!map_find(&profiler->libraries, key))
        map_put_pointer(&profiler->libraries, key,
                        arena_format(&profiler->profile.heap->arena, "(unnamed code in %.*s)",
                                     (int)(offset - frame->name), frame->name));
    *frame =
        (struct sampled_frame){FRAME_NATIVE, .name = map_get_pointer(&profiler->libraries, key)};
}

// Each depth of a recursion would be a stack of its own, so a deep one has each call only once.
static void simplify(struct time_profiler *profiler, sampled_frame_list *frames)
{
    struct map seen = {0};
    size_t kept = 0;
    VECTOR_EACH(frame, frames) {
        const char *name = frame->name;
        merge_unnamed_code(profiler, frame);
        if (frame->name != name && kept && frames->items[kept - 1].name == frame->name)
            continue;
        if (frames->count <= DEEP_STACK ||
            map_add(&seen, hash_text(frame->name) + source_place_hash(&frame->source)))
            frames->items[kept++] = *frame;
    }
    frames->count = kept;
    map_free(&seen);
}

static void forget_reads(struct time_profiler *profiler)
{
    profiler->forgot_ns = clock_nanoseconds();
    reader_forget(profiler->decoder->reader);
    if (profiler->operations->refresh)
        profiler->operations->refresh(profiler->reader);
}

// Some code stays unknown, so the searches grow rarer.
static bool find_new_libraries(struct time_profiler *profiler)
{
    struct decoder *decoder = profiler->decoder;
    if (clock_nanoseconds() < profiler->next_search_ns)
        return false;
    if (target_list_running_threads(decoder->target, &(struct error){0}))
        target_report_modules(decoder->target, decoder->symbols, NULL);
    profiler->search_interval_ns += LIBRARY_SEARCH_INTERVAL_NS;
    profiler->next_search_ns = clock_nanoseconds() + profiler->search_interval_ns;
    return true;
}

static struct sampled_stack read_stack(struct time_profiler *profiler, const struct probe_hit *hit)
{
    // A later hit may be in a method that the cached pages do not have yet.
    if (hit->time_ns > profiler->forgot_ns)
        forget_reads(profiler);
    struct reader *reader = profiler->decoder->reader;
    reader->stack_copy =
        (struct stack_copy){hit->stack, {hit->registers.sp, hit->registers.sp + hit->stack_size}};
    struct sampled_stack stack = profiler->operations->read(profiler->reader, hit);
    if (stack.has_unknown_code && find_new_libraries(profiler)) {
        vector_free(&stack.frames);
        stack = profiler->operations->read(profiler->reader, hit);
    }
    reader->stack_copy = (struct stack_copy){0};
    return stack;
}

static uint32_t add_wait(struct time_profiler *profiler, struct sampled_stack *stack)
{
    sampled_frame_list frames = {0};
    bool has_program = stack->is_cut;
    vector_push(&frames,
                (struct sampled_frame){FRAME_NATIVE, .name = sampled_wait_name(&stack->frames)});
    VECTOR_EACH(frame, &stack->frames) {
        has_program |= frame->is_the_programs;
        vector_push(&frames, *frame);
    }
    simplify(profiler, &frames);
    uint32_t index =
        has_program ? add_stack(profiler, frames.items, frames.count, stack->is_cut, true) : IDLE;
    vector_free(&frames);
    return index;
}

static void on_hit(void *context, const struct probe_hit *hit)
{
    struct time_profiler *profiler = context;
    struct thread_samples *thread = map_get_pointer(&profiler->threads, hit->tid);
    if (!thread) {
        thread = memory_new(1, sizeof *thread);
        map_put_pointer(&profiler->threads, hit->tid, thread);
    }
    struct sampled_stack stack = read_stack(profiler, hit);
    if (hit->probe == THREAD_ASLEEP) {
        thread->last_sleep = add_wait(profiler, &stack);
        count_samples(&thread->tallies[THREAD_ASLEEP], thread->last_sleep, 1);
    } else if (stack.frames.count && !target_lost_reads(profiler->decoder->target, NULL)) {
        simplify(profiler, &stack.frames);
        count_samples(
            &thread->tallies[THREAD_RUNNING],
            add_stack(profiler, stack.frames.items, stack.frames.count, stack.is_cut, false), 1);
    }
    vector_free(&stack.frames);
}

static void on_sleep(void *context, pid_t tid)
{
    struct time_profiler *profiler = context;
    struct thread_samples *thread = map_get_pointer(&profiler->threads, tid);
    count_samples(&thread->tallies[THREAD_ASLEEP], thread->last_sleep, 1);
}

static void give_to_name(struct time_profiler *profiler, const char *name, uint64_t ns)
{
    uint32_t index =
        add_stack(profiler, &(struct sampled_frame){FRAME_NATIVE, .name = name}, 1, false, false);
    profiler->stacks.items[index].ns += ns;
}

// Returns the part that was not idle.
static uint64_t divide(struct time_profiler *profiler, const struct stack_counts *tally,
                       uint64_t ns)
{
    uint64_t given_ns = 0;
    VECTOR_EACH(count, &tally->counts) {
        uint64_t part_ns = (uint64_t)((double)ns * (double)count->samples / (double)tally->samples);
        if (count->stack == IDLE) {
            profiler->profile.idle_ns += part_ns;
            continue;
        }
        profiler->stacks.items[count->stack].ns += part_ns;
        profiler->profile.samples += count->samples;
        given_ns += part_ns;
    }
    return given_ns;
}

static void divide_running_time(struct time_profiler *profiler, const struct stack_counts *tally,
                                struct time_spent spent)
{
    uint64_t ns = spent.processor_ns + spent.queued_ns;
    if (profiler->method == SAMPLING_BY_USER_TIMER && spent.kernel_ns) {
        uint64_t kernel_ns = min_u64(
            ns, (uint64_t)((double)ns * (double)spent.kernel_ns / (double)spent.processor_ns));
        give_to_name(profiler, IN_KERNEL, kernel_ns);
        ns -= kernel_ns;
    }
    if (tally->samples)
        divide(profiler, tally, ns);
    else
        give_to_name(profiler, NOT_SAMPLED, ns);
}

static void add_spent(struct time_spent *sum, struct time_spent more)
{
    sum->processor_ns += more.processor_ns;
    sum->kernel_ns += more.kernel_ns;
    sum->queued_ns += more.queued_ns;
}

static void add_thread_row(struct time_profiler *profiler, const struct followed_thread *followed,
                           uint64_t ns)
{
    struct time_profile *profile = &profiler->profile;
    uint64_t processor_ns = followed->spent.processor_ns;
    if (followed->is_new && followed->has_exited && ns < BRIEF_NS) {
        profiler->short_lived.ns += ns;
        profiler->short_lived.processor_ns += processor_ns;
    } else if (ns) {
        const char *name = map_get_pointer(&profiler->names, followed->tid);
        if (!name)
            name = text_name(&profile->heap->arena, followed->name, strlen(followed->name), 1);
        vector_push(&profile->threads,
                    (struct profiled_thread){followed->tid, name, ns, processor_ns});
    }
}

static void on_end(void *context, const struct followed_thread *followed)
{
    struct time_profiler *profiler = context;
    struct thread_samples *thread = map_get_pointer(&profiler->threads, followed->tid);
    if (!thread)
        thread = memory_new(1, sizeof *thread);
    struct stack_counts *running = &thread->tallies[THREAD_RUNNING];
    struct time_spent spent = followed->spent;
    if (!profiler->profile.counts_waits)
        spent.queued_ns = 0;
    profiler->profile.queued_ns += spent.queued_ns;
    // To the program, the queue at the end of a wait is a part of that wait.
    spent.queued_ns = min_u64(spent.queued_ns, excess(followed->awake_ns, spent.processor_ns));
    add_spent(&profiler->accounted, spent);
    if (spent.processor_ns >= BRIEF_NS) {
        divide_running_time(profiler, running, spent);
    } else {
        add_spent(&profiler->brief_spent, spent);
        VECTOR_EACH(count, &running->counts)
            count_samples(&profiler->brief, count->stack, count->samples);
    }
    uint64_t ns = spent.processor_ns + spent.queued_ns;
    ns += divide(profiler, &thread->tallies[THREAD_ASLEEP], excess(spent.elapsed_ns, ns));
    add_thread_row(profiler, followed, ns);
    for (size_t i = 0; i < THREAD_STATE_COUNT; i++)
        counts_free(&thread->tallies[i]);
    free(thread);
    map_put_pointer(&profiler->threads, followed->tid, NULL);
    if (followed->has_exited)
        map_put_pointer(&profiler->names, followed->tid, NULL);
}

// The process's own count includes the threads that ended unseen, and the last moments of others.
static void add_brief_threads(struct time_profiler *profiler)
{
    struct time_profile *profile = &profiler->profile;
    struct time_spent whole = profile->summary.spent, seen = profiler->accounted;
    struct time_spent rest = {.processor_ns = excess(whole.processor_ns, seen.processor_ns)};
    rest.kernel_ns = min_u64(rest.processor_ns, excess(whole.kernel_ns, seen.kernel_ns));
    // The two counts are not taken at the same instant.
    if (rest.processor_ns >= BRIEF_NS) {
        add_spent(&profiler->brief_spent, rest);
        profiler->short_lived.ns += rest.processor_ns;
        profiler->short_lived.processor_ns += rest.processor_ns;
    }
    struct time_spent brief = profiler->brief_spent;
    divide_running_time(profiler, &profiler->brief, brief);
    if (brief.processor_ns > (profiler->brief.samples + 1) * ROUGH_NS_PER_SAMPLE)
        profile->rough_ns = brief.processor_ns + brief.queued_ns;
    profiler->short_lived.name = "(short-lived threads)";
    if (profiler->short_lived.ns)
        vector_push(&profile->threads, profiler->short_lived);
}

// The kernel knows a thread by 15 bytes of its name, or by that of the thread that started it.
static void read_thread_names(struct time_profiler *profiler)
{
    struct inspection *inspection = inspection_take(
        profiler->decoder, &(struct plan){.parts = PART_THREADS, .never_pauses = true},
        &(struct error){0});
    if (!inspection)
        return;
    VECTOR_EACH(thread, &inspection->heap->threads)
        map_put_pointer(&profiler->names, thread->tid,
                        arena_format(&profiler->profile.heap->arena, "%s", thread->name));
    inspection_destroy(inspection);
}

// All but the profile.
static void profiler_destroy(struct time_profiler *profiler)
{
    profiler->operations->end(profiler->reader);
    stack_table_free(&profiler->table);
    vector_free(&profiler->stacks);
    map_free(&profiler->threads);
    map_free(&profiler->names);
    map_free(&profiler->libraries);
    counts_free(&profiler->brief);
    free(profiler);
}

struct time_profiler *time_profiler_start(struct decoder *decoder, bool counts_waits,
                                          struct error *error)
{
    struct time_profiler *profiler = memory_new(1, sizeof *profiler);
    struct heap *heap = heap_create(decoder);
    *profiler = (struct time_profiler){.decoder = decoder,
                                       .operations = decoder->operations->probes->stacks,
                                       .profile = {heap, .counts_waits = counts_waits},
                                       .table.tells_lines_apart = true};
    read_thread_names(profiler);
    profiler->reader = profiler->operations->begin(decoder, heap);
    struct time_listener listener = {on_hit, on_sleep, on_end, profiler};
    profiler->sampler = time_sampler_start(decoder->target, counts_waits, listener, error);
    if (profiler->sampler) {
        profiler->method = time_sampler_summary(profiler->sampler)->method;
        return profiler;
    }
    profiler_destroy(profiler);
    heap_destroy(heap);
    return NULL;
}

enum sampling_method time_profiler_method(const struct time_profiler *profiler)
{
    return profiler->method;
}

struct time_profile time_profiler_run(struct time_profiler *profiler, uint64_t span_ns)
{
    struct time_profile *profile = &profiler->profile;
    const struct time_spent *spent = &time_sampler_summary(profiler->sampler)->spent;
    struct error trouble = {0};
    uint64_t absent_ns = 0;
    bool is_alive = true;
    for (bool is_last = false; is_alive && !is_last && spent->elapsed_ns < span_ns;) {
        is_last = progress_is_cancelled();
        uint64_t before_ns = spent->elapsed_ns;
        is_alive = time_sampler_poll(profiler->sampler, &trouble);
        uint64_t step_ns = spent->elapsed_ns - before_ns;
        absent_ns += step_ns > LONGEST_ABSENCE_NS ? step_ns : 0;
    }
    progress_set_cancelled(false);
    if (is_alive)
        read_thread_names(profiler);
    profile->summary = time_sampler_stop(profiler->sampler);
    add_brief_threads(profiler);
    time_profile_sum_up(profile, &profiler->stacks);

    // What a read of the running target missed was read again, or is named as unknown.
    struct heap *heap = profile->heap;
    while (heap->gaps.count)
        free((char *)heap->gaps.items[--heap->gaps.count]);
    if (heap_lack_of(heap, PART_WAITS) == LACK_IN_BUILD)
        heap_add_gap(heap,
                     "this runtime's managed stacks cannot be read in full; `threads` says why");
    uint64_t elapsed_ns = profile->summary.spent.elapsed_ns;
    if (!is_alive)
        heap_add_gap(heap, "%s after %.1f s", trouble.cause, (double)elapsed_ns / 1e9);
    if (absent_ns > elapsed_ns / 4)
        heap_add_gap(heap, "nothing was sampled for %.1f s, in which pinspect did not run",
                     (double)absent_ns / 1e9);
    if (profile->summary.refusal.cause[0])
        heap_add_gap(heap, "some threads were not sampled");
    struct time_profile result = *profile;
    profiler_destroy(profiler);
    return result;
}

void time_profile_free(struct time_profile *profile)
{
    VECTOR_EACH(method, &profile->methods)
        vector_free(&method->lines);
    vector_free(&profile->stacks);
    vector_free(&profile->methods);
    vector_free(&profile->waits);
    vector_free(&profile->threads);
    heap_destroy(profile->heap);
}
