// A thread and its stack, as every command shows them.
#ifndef INSPECTOR_CLI_THREADS_STACKS_H
#define INSPECTOR_CLI_THREADS_STACKS_H

#include "inspector/cli/output/emit.h"
#include "inspector/cli/output/output.h"
#include "inspector/model/heap.h"

// Adds members to the JSON object that is open.
void emit_thread_members(struct emitter *json, const struct heap_thread *thread);

// Its name, and the signal that it has had.
void print_thread_heading(const struct output *output, const struct heap_thread *thread);
// Recursions are folded. If it is still too long, the middle is left out.
void print_stack(const struct output *output, const struct heap_thread *thread);
// Both of those.
void print_thread(const struct output *output, const struct heap_thread *thread);

#endif
