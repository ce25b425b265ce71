#include "inspector/analysis/findings/crash_findings.h"

#include "inspector/analysis/dotnet/exceptions/exceptions.h"

#include <signal.h>

static struct exception_summary summarise(struct diagnosis *diagnosis, struct values *values,
                                          struct value exception)
{
    struct exception_summary summary = {.class_name = exception.object.type->name};
    text_buffer message = {0};
    if (exception_message(values, exception, &message))
        summary.message = text_name(&diagnosis->arena, text_string(&message), message.count, 1);
    vector_free(&message);
    method_list frames = exception_trace(values, exception);
    for (size_t i = frames.count; i-- > 0;) {
        if (!is_library_name(frames.items[i].name) || (!i && !summary.method)) {
            summary.method = frames.items[i].name;
            summary.source = frames.items[i].source;
        }
    }
    summary.frame_count = frames.count;
    if (frames.count)
        summary.frames =
            arena_copy(&diagnosis->arena, frames.items, frames.count, sizeof *frames.items);
    vector_free(&frames);
    return summary;
}

static struct frame_run longest_recursion(const struct heap_thread *thread)
{
    struct frame_run longest = {0};
    frame_run_list runs = stack_runs(thread);
    VECTOR_EACH(run, &runs)
        if (run->repeats > longest.repeats)
            longest = *run;
    vector_free(&runs);
    return longest;
}

// There is one such exception, and reporting it may overflow the stack again and replace its trace.
static void explain_overflow(struct unhandled_exception *found)
{
    found->recursion = longest_recursion(found->thread);
    if (found->recursion.repeats <= 2)
        return;
    const struct frame *frame = &found->thread->frames.items[found->recursion.first];
    found->chain->method = frame->name;
    found->chain->source = *frame_source(frame);
}

static void add_unhandled(struct diagnosis *diagnosis, struct values *values,
                          const struct exception *exception)
{
    struct unhandled_exception found = {.thread = exception->thread};
    struct value value = value_of_object(values, &exception->object);
    struct map seen = {0};
    while (value.form == FORM_OBJECT && map_add(&seen, value.object.address)) {
        found.count = min_u64(seen.count, CAUSES_TOLD);
        found.chain[found.count - 1] = summarise(diagnosis, values, value);
        if (exception_is_out_of_memory(values, value) && diagnosis->suspects.count)
            found.hoard = diagnosis->suspects.items;
        value = exception_inner(values, value);
    }
    value = value_of_object(values, &exception->object);
    found.callback = lost_callback_in_trace(values, value, found.thread);
    if (!found.callback.is_found)
        found.callback = lost_callback_find(diagnosis->inspection->graph, values, found.thread, 0);
    if (exception_is_stack_overflow(values, value))
        explain_overflow(&found);
    map_free(&seen);
    diagnosis_add(diagnosis, FINDING_EXCEPTION, &found, sizeof found);
}

static void read_fail_fast(struct diagnosis *diagnosis, struct values *values, struct crash *crash)
{
    struct fail_fast call = fail_fast_find(diagnosis->inspection->graph, values, crash->thread);
    crash->is_fail_fast = call.was_called;
    if (call.exception.form == FORM_OBJECT)
        crash->exception = summarise(diagnosis, values, call.exception);
    if (call.message.form != FORM_OBJECT)
        return;
    text_buffer text = {0};
    heap_bytes_load_constant(values->heap_bytes, &call.message.object, call.message.object.size);
    if (!value_append_string(values, call.message, MAX_MESSAGE_LENGTH, &text))
        text_format(&text, "...");
    crash->message = text_name(&diagnosis->arena, text_string(&text), text.count, 1);
    vector_free(&text);
}

static void add_crash(struct diagnosis *diagnosis, struct values *values,
                      const struct heap_thread *thread)
{
    struct crash crash = {.thread = thread,
                          .callback = lost_callback_find(diagnosis->inspection->graph, values,
                                                         thread, thread->fault.frame),
                          .cleaned_call = call_being_cleaned_up(thread)};
    read_fail_fast(diagnosis, values, &crash);
    crash.recursion = longest_recursion(thread);
    diagnosis_add(diagnosis, FINDING_CRASH, &crash, sizeof crash);
}

bool examine_crashes(struct diagnosis *diagnosis, struct error *error)
{
    (void)error;
    struct inspection *inspection = diagnosis->inspection;
    struct values *values = values_create(inspection->heap_bytes);
    exception_list exceptions = exceptions_in_flight(inspection->graph, values);
    struct map dying = {0};
    VECTOR_EACH(exception, &exceptions) {
        // The report of a fault in native code may fail, and end as an exception.
        const struct first_signal *fault = &exception->thread->fault;
        bool follows_fault = fault->signal && !fault->is_external && fault->signal != SIGABRT &&
                             foreign_call(exception->thread, fault->frame);
        if (exception->state == EXCEPTION_UNHANDLED && !follows_fault) {
            add_unhandled(diagnosis, values, exception);
            map_add(&dying, exception->thread->tid);
        }
    }
    // A signal from outside is how an operator gets a core, and an abort after an unhandled
    // exception is only how that ends. A heap without waits cannot tell either from a crash.
    VECTOR_EACH(thread, &inspection->heap->threads)
        if (thread->fault.signal && !thread->fault.is_external &&
            !(thread->fault.signal == SIGABRT && map_find(&dying, thread->tid)))
            add_crash(diagnosis, values, thread);
    map_free(&dying);
    vector_free(&exceptions);
    values_destroy(values);
    return true;
}
