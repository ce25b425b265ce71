// Crashes that the marshaller and its delegates explain, and the arguments of FailFast.
#ifndef INSPECTOR_ANALYSIS_DOTNET_EXCEPTIONS_INTEROP_H
#define INSPECTOR_ANALYSIS_DOTNET_EXCEPTIONS_INTEROP_H

#include "inspector/analysis/graph/graph.h"
#include "inspector/analysis/values/value.h"

enum {
    CALLBACKS_TOLD = 8
};

// Native code has called an address that is in no library and no method.
struct lost_callback {
    bool is_found;
    bool is_certain;    // a delegate's entry point lay there
    const char *entry;  // the P/Invoke that led to it; NULL on a thread of native code's own
    const char *method; // that it went on to call, if any
    // Without that, the delegates that it may have belonged to.
    size_t candidate_count;
    struct callback candidates[CALLBACKS_TOLD];
};

// Looks from frame `first` outwards.
struct lost_callback lost_callback_find(const struct graph *graph, struct values *values,
                                        const struct heap_thread *thread, size_t first);

// The same from an exception, for when the stack has been unwound.
struct lost_callback lost_callback_in_trace(struct values *values, struct value exception,
                                            const struct heap_thread *thread);

// If the thread crashed as the marshaller freed something after a P/Invoke, the frame of that call.
const struct frame *call_being_cleaned_up(const struct heap_thread *thread);

static inline bool exception_is_out_of_memory(struct values *values, struct value exception)
{
    return value_is_a(values, exception, "System.OutOfMemoryException");
}

static inline bool exception_is_stack_overflow(struct values *values, struct value exception)
{
    return value_is_a(values, exception, "System.StackOverflowException");
}

struct fail_fast {
    bool was_called;
    struct value message, exception; // each is FORM_OBJECT only if it is known
};

struct fail_fast fail_fast_find(const struct graph *graph, struct values *values,
                                const struct heap_thread *thread);

#endif
