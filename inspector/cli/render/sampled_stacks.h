// What the commands that sample stacks show alike.
#ifndef INSPECTOR_CLI_RENDER_SAMPLED_STACKS_H
#define INSPECTOR_CLI_RENDER_SAMPLED_STACKS_H

#include "inspector/analysis/profile/stack_table.h"
#include "inspector/cli/call.h"

// Adds `stack`, innermost first.
void emit_call_stack(struct emitter *json, const struct call_stack *stack);
// One line for flame-graph tools. `leaf` follows the innermost frame, and may be NULL.
void append_folded_stack(text_buffer *text, const struct call_stack *stack, const char *leaf,
                         uint64_t weight);
// In text, and in the JSON array that is open.
void show_sampling_note(const struct call *call, const char *format, ...) PRINTF_LIKE(2);
// The heap's gaps make the answer partial. `refusal` may have no cause.
void show_sampling_gaps(struct call *call, struct heap *heap, const struct error *refusal);

#endif
