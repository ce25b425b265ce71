#include "inspector/analysis/dotnet/methods.h"

#include "support/text.h"

// The class library builds one kind of wait on another, so the outermost of these counts.
static const struct {
    const char *pattern;
    enum wait_kind kind;
} WAITING_METHODS[] = {
    {"System.Threading.Monitor.Wait", WAIT_PULSE},
    {"System.Threading.Thread.Join", WAIT_JOIN},
    {"System.Threading.Thread.Sleep", WAIT_SLEEP},
    {"System.Threading.WaitHandle.Wait*", WAIT_HANDLE},
    {"System.Threading.ManualResetEventSlim.Wait", WAIT_EVENT},
    {"System.Threading.CountdownEvent.Wait", WAIT_EVENT},
    {"System.Threading.Barrier.SignalAndWait", WAIT_EVENT},
    {"System.Threading.SemaphoreSlim.Wait", WAIT_SEMAPHORE},
    {"System.Threading.ReaderWriterLock*.*", WAIT_READER_WRITER_LOCK},
    {"System.Threading.Tasks.Task.SpinThenBlockingWait", WAIT_TASK},
    {"System.Threading.Tasks.Task.WaitAllBlockingCore", WAIT_TASK},
    {"System*Concurrent*BlockingCollection*", WAIT_QUEUE},
    {"*System.GC.WaitForPendingFinalizers", WAIT_FINALIZERS},
    {"System.Console.Read*", WAIT_CONSOLE},
    {"System.IO.TextReader.SyncTextReader.Read*", WAIT_CONSOLE},
    {"*System.Net.Sockets.Socket.*", WAIT_SOCKET},
    {"System.Diagnostics.Process.WaitForExit", WAIT_PROCESS},
};

// Beyond one of these are the frames of whoever called the code that waits.
static bool runs_a_callback(const struct frame *frame)
{
    return text_matches("*InnerInvoke*", frame->name) ||
           text_matches("*ExecutionContext.Run*", frame->name);
}

enum wait_kind wait_kind_by_frames(const struct heap_thread *thread)
{
    enum wait_kind kind = WAIT_SYSTEM_CALL;
    bool has_met_managed_code = false;
    VECTOR_EACH(frame, &thread->frames) {
        if (frame->kind != FRAME_MANAGED && !has_met_managed_code)
            continue;
        has_met_managed_code = true;
        if (frame->kind != FRAME_MANAGED || method_is_users(&frame->method) ||
            runs_a_callback(frame))
            break;
        for (size_t i = 0; i < COUNT_OF(WAITING_METHODS); i++)
            if (text_matches(WAITING_METHODS[i].pattern, frame->name))
                kind = WAITING_METHODS[i].kind;
    }
    return kind;
}

const struct frame *program_frame(const struct heap_thread *thread, size_t first)
{
    const struct frame *fallback = NULL;
    for (size_t i = first; i < thread->frames.count; i++) {
        const struct frame *frame = &thread->frames.items[i];
        if (frame->kind != FRAME_MANAGED || frame->omitted)
            continue;
        const struct method *method = &frame->method;
        if (method_is_users(method) ||
            (method->wrapper == WRAPPER_SYNCHRONIZED && !method->is_framework))
            return frame;
        if (!fallback && !method->wrapper && *method->class_name &&
            !text_matches("System.Threading.*", method->class_name))
            fallback = frame;
    }
    return fallback;
}

const struct frame *finalizer_frame(const struct heap_thread *thread)
{
    for (size_t i = thread->frames.count; thread->is_finalizer && i-- > 0;)
        if (thread->frames.items[i].kind == FRAME_MANAGED &&
            text_matches("*.Finalize", thread->frames.items[i].name))
            return &thread->frames.items[i];
    return NULL;
}

bool waits_for_a_request(const struct heap_thread *thread)
{
    VECTOR_EACH(frame, &thread->frames)
        if (text_matches("System.Net.*.Accept*", frame->name) ||
            text_matches("System.Net.HttpListener.*GetContext", frame->name))
            return true;
    return false;
}

bool runs_state_machine(const struct frame *frame, const struct heap_type *type)
{
    return text_matches("*.MoveNext", frame->name) && strpbrk(type->name, "<$") &&
           !is_library_name(type->name) && type->layout.shape == SHAPE_PLAIN;
}
