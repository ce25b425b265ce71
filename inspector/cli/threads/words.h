// Threads, their waits and their crashes, in words.
#ifndef INSPECTOR_CLI_THREADS_WORDS_H
#define INSPECTOR_CLI_THREADS_WORDS_H

#include "inspector/analysis/threads/wait_analysis.h"
#include "inspector/analysis/threads/waits.h"
#include "inspector/cli/output/emit.h"
#include "inspector/cli/output/output.h"

// Its name, with its tid if another thread has the same.
void append_thread(text_buffer *text, const struct heap *heap, const struct heap_thread *thread);
// "a, b and c", or past `most` of them, "a, b and 7 more".
void append_threads(text_buffer *text, const struct heap *heap, const thread_list *threads,
                    uint64_t most);
// Their names under `key`, and their tids under `tids_key` unless that is NULL.
void emit_threads(struct emitter *json, const char *key, const char *tids_key,
                  const thread_list *threads);

// What follows "waits": "for the lock on a Shop.Cart at 0x7f00, held by thread writer". `output` is
// NULL to leave out the address, and what append_far_end would add.
void append_wait(text_buffer *text, const struct heap *heap, const struct output *output,
                 const struct wait *wait);
// The path or the peer that a blocked call is about, if any: ", connected to 10.0.0.7:5432".
void append_far_end(text_buffer *text, const struct heap *heap, const struct wait *wait);
// "the System.Threading.SemaphoreSlim in Shop.Cart.gate"
void append_object_in_field(text_buffer *text, const struct wait *wait);
// What follows "held by", where a monitor names a thread that may not be its owner.
void append_possible_owner(text_buffer *text, const struct heap *heap,
                           const struct heap_thread *thread);
// "thread reader waits in Shop.Api.Save for ..."
void append_waiter(text_buffer *text, const struct heap *heap, const struct wait *wait);
// What an await needs: "Task.Delay", "a task that no thread has started".
void append_awaited(text_buffer *text, const struct heap *heap, const struct await *await);

// What follows a thread's name: "received signal 11 (Segmentation fault) at address 0x10, in
// strlen, called from Shop.Api.Parse".
void append_fault(text_buffer *text, const struct heap_thread *thread);
// Adds `signal` and the keys that go with it, if the thread has had one.
void emit_fault(struct emitter *json, const struct heap_thread *thread);

// "a collection has waited 3 s for thread cruncher to stop"
void append_pending_stop(text_buffer *text, const struct heap *heap, const thread_list *late);

#endif
