// Walking a stack on which managed and native frames alternate.
#ifndef INSPECTOR_DECODER_MONO_STACKS_UNWINDER_H
#define INSPECTOR_DECODER_MONO_STACKS_UNWINDER_H

#include "inspector/decoder/mono/stacks/code.h"
#include "inspector/decoder/mono/stacks/thread_list.h"
#include "inspector/decoder/mono/stacks/unwind_program.h"

// What is known of one instruction.
struct code_point {
    address_t ip;
    struct code code;
    bool has_rule;
    struct unwind_rule rule;
};

struct activation {
    struct unwind_state state;
    struct range stack; // the slots that it owns
    const struct code_point *point;
    bool was_diverted; // a signal interrupted it, and the handler runs on the thread's own stack
    uint64_t omitted;  // how many frames it stands for, in a stack that is past the limit
};

static inline bool activation_is_managed(const struct activation *activation)
{
    enum code_kind kind = activation->point->code.kind;
    return kind != CODE_NATIVE && kind != CODE_TRAMPOLINE;
}

typedef VECTOR(struct activation) activation_list;

// One serves all the threads of a pause.
struct unwinder {
    struct mono *mono;
    struct heap *heap;
    struct code_tables tables;
    struct map points; // by ip
    struct arena arena;
};

void mono_unwinder_init(struct unwinder *unwinder, struct mono *mono, struct heap *heap);
void mono_unwinder_deinit(struct unwinder *unwinder);

// Appends the thread's frames, innermost first. `info` is its MonoThreadInfo, or 0 if it has none.
void mono_unwind(struct unwinder *unwinder, const struct target_thread *thread, address_t info,
                 struct range stack, activation_list *activations);

#endif
