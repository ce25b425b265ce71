// A thread and its stack, as every command shows them.
#ifndef INSPECTOR_CLI_THREADS_STACKS_H
#define INSPECTOR_CLI_THREADS_STACKS_H

#include "inspector/cli/output/emit.h"
#include "inspector/cli/output/output.h"
#include "inspector/model/heap.h"

// Says more about each frame: in lines below it, or in its JSON object.
struct frame_detailer {
    void (*show)(void *context, const struct frame *frame);
    void *context;
};

// Adds members to the JSON object that is open.
void emit_thread_members(struct emitter *json, const struct heap_thread *thread);
void emit_thread_in_detail(struct emitter *json, const struct heap_thread *thread,
                           const struct frame_detailer *detailer);

// Its name, and the signal that it has had.
void print_thread_heading(const struct output *output, const struct heap_thread *thread);
// Recursions are folded. If it is still too long, the middle is left out.
void print_stack(const struct output *output, const struct heap_thread *thread);
// The same, but each call of a recursion is shown, since it has details of its own.
void print_stack_in_detail(const struct output *output, const struct heap_thread *thread,
                           const struct frame_detailer *detailer);
// The heading and the stack.
void print_thread(const struct output *output, const struct heap_thread *thread);

#endif
