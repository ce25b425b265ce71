#include "inspector/analysis/profile/time_sums.h"

#include "support/group.h"
#include "support/sort.h"

struct sums {
    struct time_profile *profile;
    struct stack_table by_names;
    struct map stack_numbers, method_numbers, line_numbers, wait_numbers;
};

static bool is_users(const struct sampled_frame *frame)
{
    return frame->is_the_programs && !is_library_name(frame->name);
}

static uint64_t line_key(const struct sampled_frame *frame)
{
    const uint64_t parts[] = {hash_text(frame->name), source_place_hash(&frame->source)};
    return hash_bytes(parts, sizeof parts);
}

// In a recursion, each method and each line counts once.
static void add_to_methods(struct sums *sums, const struct timed_stack *timed)
{
    struct map seen = {0};
    for (size_t i = 0; i < timed->stack->frame_count; i++) {
        const struct sampled_frame *frame = &timed->stack->frames[i];
        if (frame->kind == FRAME_JITTING)
            continue; // it is being compiled, not run
        uint64_t key = hash_text(frame->name), self_ns = i ? 0 : timed->ns;
        struct timed_method *method =
            vector_group(&sums->profile->methods, &sums->method_numbers, key);
        method->name = frame->name;
        method->is_users = is_users(frame);
        method->is_wait = timed->is_wait && !i;
        method->self_ns += self_ns;
        method->total_ns += map_add(&seen, key) ? timed->ns : 0;
        if (!frame->source.file && !frame->source.has_il_offset)
            continue;
        struct timed_line *line =
            vector_group(&method->lines, &sums->line_numbers, line_key(frame));
        line->source = frame->source;
        line->self_ns += self_ns;
        line->total_ns += map_add(&seen, line_key(frame)) ? timed->ns : 0;
    }
    map_free(&seen);
}

static const struct sampled_frame *caller_of_wait(const struct call_stack *stack)
{
    for (size_t i = 1; i < stack->frame_count; i++)
        if (is_users(&stack->frames[i]))
            return &stack->frames[i];
    return &stack->frames[stack->method_index];
}

static void add_stack(struct sums *sums, const struct timed_stack *timed)
{
    struct time_profile *profile = sums->profile;
    const struct call_stack *stack = timed->stack;
    profile->ns += timed->ns;
    profile->cut_ns += stack->is_cut ? timed->ns : 0;
    uint32_t index = stack_table_add(&sums->by_names, &profile->heap->arena, stack->frames,
                                     stack->frame_count, stack->is_cut);
    struct timed_stack *sum = vector_group(&profile->stacks, &sums->stack_numbers, index);
    *sum = (struct timed_stack){sums->by_names.list.items[index], timed->is_wait,
                                .ns = sum->ns + timed->ns};
    add_to_methods(sums, timed);
    if (!timed->is_wait)
        return;
    profile->waiting_ns += timed->ns;
    const struct sampled_frame *caller = caller_of_wait(stack);
    struct timed_wait *wait = vector_group(&profile->waits, &sums->wait_numbers,
                                           line_key(caller) ^ hash_text(stack->frames[0].name));
    *wait = (struct timed_wait){stack->frames[0].name, caller, wait->ns + timed->ns};
}

COMPARATOR(compare_stacks, struct timed_stack, DESCENDING(ns))

COMPARATOR(compare_lines, struct timed_line, DESCENDING(total_ns))

COMPARATOR(compare_methods, struct timed_method,
           DESCENDING(self_ns) || DESCENDING(total_ns) || BY_TEXT(name))

COMPARATOR(compare_waits, struct timed_wait, DESCENDING(ns))

COMPARATOR(compare_threads, struct profiled_thread, DESCENDING(ns))

// Rounding the running sum keeps the parts equal to the whole.
static void share_out_samples(struct time_profile *profile)
{
    uint64_t ns = 0, given = 0;
    size_t kept = 0;
    VECTOR_EACH(stack, &profile->stacks) {
        ns += stack->ns;
        uint64_t due =
            (uint64_t)((double)ns / (double)profile->ns * (double)profile->samples + 0.5);
        stack->samples = due - given;
        given = due;
        if (stack->samples)
            profile->stacks.items[kept++] = *stack;
    }
    profile->stacks.count = kept;
}

void time_profile_sum_up(struct time_profile *profile, const timed_stack_list *stacks)
{
    struct sums sums = {.profile = profile};
    VECTOR_EACH(stack, stacks)
        if (stack->ns)
            add_stack(&sums, stack);
    VECTOR_EACH(method, &profile->methods)
        vector_sort(&method->lines, compare_lines);
    vector_sort(&profile->stacks, compare_stacks);
    vector_sort(&profile->methods, compare_methods);
    vector_sort(&profile->waits, compare_waits);
    vector_sort(&profile->threads, compare_threads);
    share_out_samples(profile);
    stack_table_free(&sums.by_names);
    map_free(&sums.stack_numbers);
    map_free(&sums.method_numbers);
    map_free(&sums.line_numbers);
    map_free(&sums.wait_numbers);
}
