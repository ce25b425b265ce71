// The distinct call stacks among a profile's samples.
#ifndef INSPECTOR_ANALYSIS_PROFILE_STACK_TABLE_H
#define INSPECTOR_ANALYSIS_PROFILE_STACK_TABLE_H

#include "inspector/model/probes.h"

struct call_stack {
    const struct sampled_frame *frames; // innermost first; none if no stack was sampled
    size_t frame_count;
    bool is_cut;          // the outermost frames are missing
    size_t method_index;  // of the nearest frame that is the program's, or else 0
    bool while_compiling; // one of the frames is the compilation of a method
};

static inline const char *call_stack_method(const struct call_stack *stack)
{
    return stack->frame_count ? stack->frames[stack->method_index].name : "(no stack sampled)";
}

static inline struct source_place call_stack_source(const struct call_stack *stack)
{
    return stack->frame_count ? stack->frames[stack->method_index].source
                              : (struct source_place){0};
}

// Zero-initialise.
struct stack_table {
    VECTOR(const struct call_stack *) list;
    struct map numbers;
    bool tells_lines_apart; // otherwise only those in a stack's own method, and not in its callers
};

// The stack's index in the list. A new stack is allocated in `arena`.
uint32_t stack_table_add(struct stack_table *table, struct arena *arena,
                         const struct sampled_frame *frames, size_t count, bool is_cut);
void stack_table_free(struct stack_table *table);

#endif
