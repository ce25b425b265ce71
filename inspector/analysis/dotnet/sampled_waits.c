#include "inspector/analysis/dotnet/sampled_waits.h"

#include "inspector/analysis/dotnet/methods.h"

#define WAITS_FOR(what) "(waits for " what ")"

static const char *const KNOWN_WAITS[WAIT_KIND_COUNT] = {
    [WAIT_READER_WRITER_LOCK] = WAITS_FOR("a reader-writer lock"),
    [WAIT_JOIN] = WAITS_FOR("a thread to end"),
    [WAIT_TASK] = WAITS_FOR("a task"),
    [WAIT_FINALIZERS] = WAITS_FOR("the pending finalizers"),
    [WAIT_PULSE] = WAITS_FOR("a pulse"),
    [WAIT_EVENT] = WAITS_FOR("an event"),
    [WAIT_SEMAPHORE] = WAITS_FOR("a semaphore"),
    [WAIT_QUEUE] = WAITS_FOR("a BlockingCollection"),
    [WAIT_HANDLE] = WAITS_FOR("a wait handle"),
    [WAIT_SLEEP] = WAITS_FOR("a sleep to end"),
    [WAIT_CONSOLE] = WAITS_FOR("console input"),
    [WAIT_SOCKET] = WAITS_FOR("a socket"),
    [WAIT_PROCESS] = WAITS_FOR("a process to exit"),
};

// The first that fits any frame inside the program's own counts.
static const struct {
    const char *name, *patterns[6];
    bool is_innermost; // the patterns are loose, and meant for the C library's call itself
} OTHER_WAITS[] = {
    {WAITS_FOR("a lock"), .patterns = {"*mono_monitor_*enter*", "*System.Threading.Monitor.*nter*",
                                       "(wrapper synchronized) *"}},
    {WAITS_FOR("a name lookup"), .patterns = {"*System.Net.Dns.*", "getaddrinfo"}},
    {WAITS_FOR("a file or a pipe"), .patterns = {"*System.IO.*"}},
    {WAITS_FOR("a garbage collection"),
     .patterns = {"*sigsuspend", "*_wait_for_resume", "sgen_*", "(wrapper alloc) *",
                  "*System.GC.*Collect", "*mono_gc_alloc*"}},
    {WAITS_FOR("a garbage collection"),
     .patterns = {"tenure_alloc*", "tenure_collect*", "tenure_safepoint*"}},
    {WAITS_FOR("a static constructor"),
     .patterns = {"*mono_runtime_class_init*", "*generic_class_init*"}},
    {WAITS_FOR("a sleep to end"), .patterns = {"*nanosleep*"}},
    {WAITS_FOR("a native mutex"), .patterns = {"*pthread_mutex_*lock*", "*pthread_rwlock_*lock*"}},
    {WAITS_FOR("a condition variable"), .patterns = {"*pthread_cond_*wait*"}},
    {WAITS_FOR("a thread to end"), .patterns = {"*pthread_*join*"}},
    {WAITS_FOR("a socket"),
     .patterns = {"*accept", "*accept4", "*connect", "*recv", "*recvfrom", "*recvmsg"},
     .is_innermost = true},
    {WAITS_FOR("input or output"),
     .patterns = {"*read", "*write", "*poll", "*epoll_*wait", "*select", "*sync"},
     .is_innermost = true},
};

static const char *known_wait(const sampled_frame_list *frames)
{
    struct heap_thread thread = {0};
    VECTOR_EACH(frame, frames)
        vector_push(&thread.frames, (struct frame){.kind = frame->kind,
                                                   .name = frame->name,
                                                   .method = {frame->name, "", frame->name,
                                                              wrapper_kind_of(frame->name),
                                                              is_library_name(frame->name)}});
    enum wait_kind kind = wait_kind_by_frames(&thread);
    vector_free(&thread.frames);
    return KNOWN_WAITS[kind];
}

// Where all code is native, the program's own cannot be told from the C library's.
static size_t count_inner_frames(const sampled_frame_list *frames)
{
    enum {
        MOST_NATIVE_FRAMES = 6
    };
    for (size_t i = 0; i < frames->count; i++)
        if (frames->items[i].is_the_programs && frames->items[i].kind == FRAME_MANAGED &&
            !is_library_name(frames->items[i].name))
            return i;
    return frames->count && frames->items[0].is_the_programs
               ? min_u64(frames->count, MOST_NATIVE_FRAMES)
               : frames->count;
}

const char *sampled_wait_name(const sampled_frame_list *frames)
{
    const char *known = known_wait(frames);
    if (known)
        return known;
    size_t count = count_inner_frames(frames);
    for (size_t row = 0; row < COUNT_OF(OTHER_WAITS); row++) {
        const char *const *patterns = OTHER_WAITS[row].patterns;
        size_t reach = OTHER_WAITS[row].is_innermost ? min_u64(count, 1) : count;
        for (size_t k = 0; k < COUNT_OF(OTHER_WAITS[row].patterns) && patterns[k]; k++)
            for (size_t i = 0; i < reach; i++)
                if (text_matches(patterns[k], frames->items[i].name))
                    return OTHER_WAITS[row].name;
    }
    return WAITS_FOR("a system call");
}
