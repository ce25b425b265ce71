// The state machines that compilers make of async methods: those of mcs, Roslyn and Visual Basic.
#ifndef INSPECTOR_ANALYSIS_DOTNET_TASKS_STATE_MACHINES_H
#define INSPECTOR_ANALYSIS_DOTNET_TASKS_STATE_MACHINES_H

#include "inspector/analysis/values/value.h"

// What an async method or a task needs before it can go on.
enum await_state {
    AWAIT_RUNNING,    // nothing: a thread is in it
    AWAIT_READY,      // what it awaited is done, and it has been posted somewhere to be resumed
    AWAIT_DELAY,      // Task.Delay
    AWAIT_SEMAPHORE,  // SemaphoreSlim.WaitAsync
    AWAIT_QUEUED,     // a task that no thread has started
    AWAIT_WORK,       // a task that a thread is running
    AWAIT_TASKS,      // Task.WhenAll or Task.WhenAny
    AWAIT_COMPLETION, // a task with no code: a TaskCompletionSource's, or I/O
    AWAIT_OTHER,      // an awaiter of the program's own
    AWAIT_STATE_COUNT,
};

struct async_state_machine {
    address_t task;    // its own; 0 for an `async void`
    address_t awaited; // the pending task, if it awaits one
    enum await_state state;
    struct source_place source; // of the pending `await`
    const char *awaited_class;  // of the task or the awaiter; may be NULL
    bool needs_context;         // it resumes on the SynchronizationContext that it was started on
};

bool type_is_state_machine(struct heap *heap, struct heap_type *type);
// False if the method has returned.
bool state_machine_read(struct values *values, struct value object,
                        struct async_state_machine *machine);
// Asks for the place of every await in every type of machine, so that a snapshot keeps them.
void state_machines_learn_lines(struct heap *heap);
// Of an async iterator, the struct through which it hands each item to the method that awaits it.
struct value state_machine_promise(struct values *values, struct value object);

bool type_is_task(struct heap *heap, struct heap_type *type);
// False for anything but a task that has yet to complete.
bool task_is_pending(struct values *values, struct value task);
enum await_state task_state(struct values *values, struct value task);

const char *await_state_name(unsigned state);

#endif
