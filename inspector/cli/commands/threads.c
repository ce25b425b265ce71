#include "inspector/analysis/threads/locks.h"
#include "inspector/analysis/threads/processor.h"
#include "inspector/cli/commands.h"
#include "inspector/cli/subject.h"
#include "inspector/cli/threads/frame_values.h"
#include "inspector/cli/threads/stacks.h"
#include "inspector/cli/threads/words.h"
#include "support/group.h"

static const char *const STOP_ROLE_NAMES[] = {[STOP_ROLE_COLLECTOR] = "collector",
                                              [STOP_ROLE_STOPPED] = "stopped",
                                              [STOP_ROLE_LATE] = "late"};

// The crashed thread comes first, and then the busiest.
static thread_list choose_threads(const struct heap *heap, const char *filter)
{
    thread_list chosen = {0};
    struct arena arena = {0};
    if (filter)
        filter = text_typed_name(&arena, filter);
    const struct heap_thread *first = signalled_thread(heap);
    VECTOR_EACH(thread, &heap->threads)
        if (thread != first && (!filter || thread_matches(thread, filter)))
            vector_push(&chosen, thread);
    if (!(heap->lacks & PART_WAITS))
        vector_sort(&chosen, compare_busiest);
    if (first && (!filter || thread_matches(first, filter))) {
        vector_push(&chosen, first);
        memmove((void *)(chosen.items + 1), (void *)chosen.items,
                (chosen.count - 1) * sizeof *chosen.items);
        chosen.items[0] = first;
    }
    arena_free(&arena);
    return chosen;
}

static void emit_wait(struct emitter *json, const struct wait *wait)
{
    if (wait->kind == WAIT_NONE) {
        emit_string(json, "wait", NULL);
        return;
    }
    emit_object(json, "wait");
    emit_string(json, "kind", wait_kind_name(wait->kind));
    emit_address(json, "address", wait->object.address);
    emit_string(json, "class", wait->object.type ? wait->object.type->name : NULL);
    emit_string(json, "field", wait->object.type ? wait->field : NULL);
    const struct heap_thread *holder = wait->may_be_abandoned ? NULL : wait->holder;
    emit_string(json, "holder", holder ? holder->name : NULL);
    if (holder)
        emit_signed(json, "holder_tid", holder->tid);
    if (wait->may_be_abandoned)
        emit_string(json, "possible_holder", wait->holder->name);
    emit_boolean(json, "timed", wait->thread->wait.limit == WAIT_TIMED);
    emit_object_end(json);
}

static void emit_flag(struct emitter *json, const char *key, bool is_known, bool value)
{
    emit_literal(json, key, !is_known ? "null" : value ? "true" : "false");
}

static void emit_processor_use(struct emitter *json, const struct heap *heap,
                               const struct heap_thread *thread)
{
    char seconds[32] = "null";
    if (thread->processor.has_total)
        snprintf(seconds, sizeof seconds, "%.2f", (double)thread_centiseconds(thread) / 100);
    emit_flag(json, "running", !(heap->lacks & PART_WAITS), thread_is_running(thread));
    emit_literal(json, "cpu_seconds", seconds);
    emit_flag(json, "background", heap->execution.knows_background, thread->is_background);
}

static void emit_chosen(const struct call *call, const thread_list *chosen, const wait_list *waits,
                        const struct frame_detailer *detailer)
{
    emit_array(call->json, "threads");
    VECTOR_EACH(thread, chosen) {
        emit_object(call->json, NULL);
        emit_thread_in_detail(call->json, *thread, detailer);
        emit_processor_use(call->json, call->inspection->heap, *thread);
        if (!(call->inspection->heap->lacks & PART_WAITS))
            emit_wait(call->json, wait_of(waits, *thread));
        if ((*thread)->stop_role)
            emit_string(call->json, "stop", STOP_ROLE_NAMES[(*thread)->stop_role]);
        emit_object_end(call->json);
    }
    emit_array_end(call->json);
}

// Empty for a thread that runs, or whose stack says all that is known.
static void append_thread_activity(text_buffer *text, const struct call *call,
                                   const struct wait *wait)
{
    static const char *const ROLES[] = {
        [STOP_ROLE_COLLECTOR] = "waiting for the other threads to stop, to collect",
        [STOP_ROLE_STOPPED] = "stopped for a collection",
        [STOP_ROLE_LATE] = "has not stopped for a collection, which is waiting for it"};
    bool is_told = wait->kind != WAIT_NONE && wait->kind != WAIT_SYSTEM_CALL;
    if (wait->thread->stop_role)
        text_format(text, "%s%s", ROLES[wait->thread->stop_role], is_told ? "; " : "");
    if (is_told) {
        text_format(text, "waiting ");
        append_wait(text, call->inspection->heap, call->output, wait);
    }
}

struct thread_activity {
    char *words;
    thread_list threads;
};

// Threads with one stack may still wait for different things.
static void print_activities(const struct call *call, const thread_list *group,
                             const wait_list *waits)
{
    VECTOR(struct thread_activity) activities = {0};
    struct map numbers = {0};
    VECTOR_EACH(thread, group) {
        text_buffer words = {0};
        append_thread_activity(&words, call, wait_of(waits, *thread));
        struct thread_activity *thread_activity =
            vector_group(&activities, &numbers, hash_text(text_string(&words)));
        vector_push(&thread_activity->threads, *thread);
        free(thread_activity->words);
        thread_activity->words = words.items;
    }
    for (size_t i = 0; i < activities.count; i++) {
        struct thread_activity *thread_activity = &activities.items[i];
        text_buffer who = {0};
        if (thread_activity->words && i < call->output->row_limit) {
            if (activities.count > 1)
                append_threads(&who, call->inspection->heap, &thread_activity->threads,
                               call->output->row_limit);
            output_styled(
                call->output,
                thread_activity->threads.items[0]->stop_role == STOP_ROLE_LATE ? STYLE_BAD
                                                                               : STYLE_PLAIN,
                "  %s%s%s", text_string(&who), who.count ? ": " : "", thread_activity->words);
        }
        vector_free(&who);
        vector_free(&thread_activity->threads);
        free(thread_activity->words);
    }
    output_left_out(call->output, activities.count);
    map_free(&numbers);
    vector_free(&activities);
}

// Silent about threads that sleep and have used next to nothing.
static void print_processor_use(const struct call *call, const thread_list *group)
{
    enum {
        LEAST_NANOSECONDS = 10 * 1000 * 1000
    };
    uint64_t total = 0, running = 0;
    VECTOR_EACH(thread, group) {
        total += (*thread)->processor.total_ns;
        running += !(call->inspection->heap->lacks & PART_WAITS) && thread_is_running(*thread) &&
                   !(*thread)->fatal_signal;
    }
    text_buffer text = {0};
    if (running)
        text_format(&text, "%s%srunning", running < group->count ? label_count(running).text : "",
                    running < group->count ? " " : "");
    if (total >= LEAST_NANOSECONDS)
        text_format(&text, "%s%s used %s of processor time", running ? "; " : "",
                    group->count > 1 ? "together they have" : "it has", label_duration(total).text);
    if (text.count)
        output_line(call->output, "  %s", text.items);
    vector_free(&text);
}

static void print_group(const struct call *call, const thread_list *group, const wait_list *waits,
                        const struct frame_detailer *detailer)
{
    if (group->count == 1) {
        print_thread_heading(call->output, group->items[0]);
    } else {
        text_buffer names = {0};
        append_threads(&names, call->inspection->heap, group, call->output->row_limit);
        output_styled(call->output, STYLE_HEADING, "%s threads with one stack: %s",
                      label_count(group->count).text, names.items);
        vector_free(&names);
    }
    print_activities(call, group, waits);
    print_processor_use(call, group);
    print_stack_in_detail(call->output, group->items[0], detailer);
}

static void print_chosen(const struct call *call, const thread_list *chosen, const wait_list *waits,
                         const struct frame_detailer *detailer)
{
    VECTOR(thread_list) groups = {0};
    struct map numbers = {0};
    VECTOR_EACH(each, chosen) {
        const struct heap_thread *thread = *each;
        bool stands_alone = detailer || thread_fault(thread).signal || thread->is_finalizer;
        thread_list *group = vector_group(
            &groups, &numbers, stands_alone ? (uint64_t)thread->tid : stack_hash(thread));
        vector_push(group, thread);
    }
    VECTOR_EACH(group, &groups) {
        if (group > groups.items)
            output_section(call->output, NULL);
        print_group(call, group, waits, detailer);
        vector_free(group);
    }
    map_free(&numbers);
    vector_free(&groups);
}

static bool has_omitted_frames(const thread_list *threads)
{
    VECTOR_EACH(thread, threads)
        VECTOR_EACH(frame, &(*thread)->frames)
            if (frame->omitted)
                return true;
    return false;
}

static void show_threads(struct call *call, const struct frame_detailer *detailer,
                         bool names_fields)
{
    const char *filter = call->argument_count ? call->arguments[0] : NULL;
    thread_list chosen = choose_threads(call->inspection->heap, filter);
    wait_list waits = waits_list(call->inspection->heap_bytes);
    waits_check_owners(&waits, call->inspection->heap, NULL, NULL);
    if (names_fields)
        waits_name_fields(call->inspection, call_values(call), &waits);
    if (!chosen.count && filter)
        complain("no thread or frame matches '%s'", filter);
    if (has_omitted_frames(&chosen))
        values_add_gap(call_values(call),
                       "a stack is deeper than %d frames, so its middle is left out", MAX_FRAMES);
    (call->json ? emit_chosen : print_chosen)(call, &chosen, &waits, detailer);
    waits_free(&waits);
    vector_free(&chosen);
}

static bool answer_with_objects(struct call *call, void *context)
{
    struct heap_bytes *heap_bytes = call_values(call)->heap_bytes;
    if (call->is_dry_run) {
        frame_values_load(call);
        return waits_prepare(heap_bytes, context, call->error);
    }
    struct frame_values values = {call, frame_objects_find(heap_bytes)};
    show_threads(call, &(struct frame_detailer){show_frame_values, &values}, false);
    frame_objects_free(&values.objects);
    return true;
}

// Only the object graph shows which field holds a lock. That takes a second and longer stop, so a
// running process has it only if its heap is small and a thread is held up.
static bool is_worth_a_graph(const struct call *call)
{
    enum {
        MOST_COPIED = 64 << 20,
        MOST_READ = 512 << 20,
    };
    const struct inspection *inspection = call->inspection;
    const struct heap *heap = inspection->heap;
    bool stops = inspection->is_live && !call->session->keeps_copy, is_held_up = false;
    wait_list waits = waits_list(inspection->heap_bytes);
    VECTOR_EACH(wait, &waits)
        is_held_up |= (wait_is_for_a_lock(wait) && wait->kind != WAIT_NATIVE_MUTEX) ||
                      (wait->kind >= WAIT_PULSE && wait->kind <= WAIT_HANDLE && wait->caller &&
                       method_is_users(&wait->caller->method));
    waits_free(&waits);
    return is_held_up && heap->execution.has_class_library && inspection->is_exact &&
           !heap->gaps.count &&
           heap->committed[SPACE_MAJOR] + heap->committed[SPACE_LARGE] <=
               (stops ? MOST_COPIED : MOST_READ);
}

static bool run_threads(struct call *call)
{
    if (call_has(call, "objects"))
        return call_answer_from_values(call, PARTS_FOR_PINS | PART_WAITS, answer_with_objects,
                                       NULL);
    if (!call_inspect(call,
                      (struct plan){.parts = PART_THREADS | PART_WAITS, .prepare = waits_prepare}))
        return false;
    bool names_fields = is_worth_a_graph(call);
    if (names_fields && !call_graph(call, PART_WAITS))
        return false;
    show_threads(call, NULL, names_fields);
    return true;
}

const struct command THREADS_COMMAND = {
    .name = "threads",
    .arguments = "[FILTER]",
    .most_arguments = 1,
    .options = {{"objects", .help = "With the arguments and the objects of each frame"},
                {"all", .help = "With the runtime's own frames, which are otherwise folded"}},
    .summary = "stacks, and what each thread waits for",
    .example = "threads Shop.Api",
    .run = run_threads,
    .shows_lines = true,
};
