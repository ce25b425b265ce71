// How much is pending in the class library's queues and delays.
#ifndef INSPECTOR_ANALYSIS_DOTNET_LOCKS_PENDING_H
#define INSPECTOR_ANALYSIS_DOTNET_LOCKS_PENDING_H

#include "inspector/analysis/values/value.h"

// The field of a SemaphoreSlim that has the oldest task of WaitAsync.
#define FIRST_TASK_FIELD "m_asyncHead"
// Of a Barrier; it changes whenever all have arrived.
#define BARRIER_PHASE_FIELD "m_currentPhase|_currentPhase"

static inline bool is_library_queue(const struct heap_type *type)
{
    return text_matches("System.Collections.*Queue*", type->name) &&
           type->layout.shape == SHAPE_PLAIN;
}

// 0 if it keeps no count.
static inline uint64_t queue_length(struct values *values, struct value queue)
{
    return value_field_integer(values, queue, "_size", 0);
}

// Of the task of a Task.Delay; UINT64_MAX if it has no timer.
static inline uint64_t delay_milliseconds(struct values *values, struct value delay)
{
    struct value timer = value_field(values, delay, "Timer");
    return value_field_integer(values, timer, "due_time_ms", timer.form == FORM_NULL ? -1 : 0);
}

#endif
