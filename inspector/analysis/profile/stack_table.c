#include "inspector/analysis/profile/stack_table.h"

#include "support/group.h"

enum {
    // How many bytes of a stack are copied is fixed, so how many frames they hold varies a little.
    // Cutting at a round number of frames makes the samples of one place agree.
    CUT_STACK_STEP = 16,
};

static const struct call_stack *new_stack(struct arena *arena, const struct sampled_frame *frames,
                                          size_t count, bool is_cut)
{
    struct call_stack *stack = arena_new(arena, 1, sizeof *stack);
    *stack = (struct call_stack){.frame_count = count, .is_cut = is_cut};
    if (count)
        stack->frames = arena_copy(arena, frames, count, sizeof *frames);
    for (size_t i = count; i-- > 0;) {
        if (frames[i].is_the_programs)
            stack->method_index = i;
        stack->while_compiling |= frames[i].kind == FRAME_JITTING;
    }
    return stack;
}

uint32_t stack_table_add(struct stack_table *table, struct arena *arena,
                         const struct sampled_frame *frames, size_t count, bool is_cut)
{
    if (is_cut && count > CUT_STACK_STEP)
        count -= count % CUT_STACK_STEP;
    uint64_t key = is_cut;
    bool line_counts = true;
    for (size_t i = 0; i < count; i++) {
        const uint64_t parts[] = {key, hash_text(frames[i].name), frames[i].kind == FRAME_JITTING,
                                  line_counts ? source_place_hash(&frames[i].source) : 0};
        key = hash_bytes(parts, sizeof parts);
        line_counts &= table->tells_lines_apart || !frames[i].is_the_programs;
    }
    const struct call_stack **stack = vector_group(&table->list, &table->numbers, key);
    if (!*stack)
        *stack = new_stack(arena, frames, count, is_cut);
    return stack - table->list.items;
}

void stack_table_free(struct stack_table *table)
{
    vector_free(&table->list);
    map_free(&table->numbers);
}
