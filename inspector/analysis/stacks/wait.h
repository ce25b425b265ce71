// What one thread waits for, and who can end the wait.
#ifndef INSPECTOR_ANALYSIS_STACKS_WAIT_H
#define INSPECTOR_ANALYSIS_STACKS_WAIT_H

#include "inspector/analysis/stacks/stacks.h"
#include "inspector/analysis/walk/walk.h"

enum wait_kind {
    WAIT_NONE, // the thread runs
    WAIT_MONITOR,
    WAIT_MUTEX,
    WAIT_READER_WRITER_LOCK,
    WAIT_NATIVE_MUTEX,
    WAIT_STATIC_CONSTRUCTOR,
    WAIT_JOIN,
    WAIT_TASK,
    WAIT_FINALIZERS,
    WAIT_PULSE,
    WAIT_EVENT,
    WAIT_SEMAPHORE,
    WAIT_QUEUE,
    WAIT_HANDLE,
    WAIT_SLEEP,
    WAIT_CONSOLE,
    WAIT_SOCKET,
    WAIT_PROCESS,
    WAIT_SYSTEM_CALL, // any other
    WAIT_KIND_COUNT,
};

enum blocked_call {
    CALL_OTHER,
    // These have a descriptor, which is the wait's `argument`.
    CALL_READ,
    CALL_WRITE,
    CALL_ACCEPT,
    CALL_CONNECT,
    CALL_LOCK_FILE,
};

// By the C library's function that the thread sleeps in.
enum blocked_call blocked_call_of(const struct heap_thread *thread);

enum lock_mode {
    LOCK_EXCLUSIVE, // also of whatever is no reader-writer lock
    LOCK_READ,
    LOCK_UPGRADEABLE,
    LOCK_WRITE,
    LOCK_QUEUED, // it has no lock yet, but will be let in first
};

struct holder {
    const struct heap_thread *thread;
    enum lock_mode mode;
};

struct wait {
    const struct heap_thread *thread;
    enum wait_kind kind;
    enum wait_limit limit; // a token that cancels itself counts as a timeout
    struct object object;  // the lock or synchronizer; its type is NULL if that is unknown
    const char *field;     // that holds the lock or the token's source; see wait_with_field
    enum lock_mode mode;   // that it asks for
    bool is_adding;        // to a queue that is full
    // They have to act before the wait can end. Those behind a task are in wait_analysis.needs
    // only.
    VECTOR(struct holder) holders;
    bool needs_any;                   // one of them is enough
    const struct heap_thread *holder; // the one that matters most; may be NULL
    bool is_abandoned;                // a holder has exited
    bool may_be_abandoned;            // `holder` may only have inherited an exited owner's id
    address_t token_source;           // that may yet end it, if it is stuck otherwise
    // In a deadlock, the async method that only `holder` can resume, and its context's class.
    const char *posted_method, *context_class;
    const struct frame *caller; // as program_frame
};

typedef VECTOR(struct wait) wait_list;

static inline void wait_add_holder(struct wait *wait, struct holder holder)
{
    // A thread that holds a lock in several ways, or several mutexes, is named once.
    VECTOR_EACH(known, &wait->holders)
        if (known->thread == holder.thread)
            return;
    vector_push(&wait->holders, holder);
    wait->holder = wait->holders.items[0].thread;
}

static inline struct wait *wait_of(const wait_list *waits, const struct heap_thread *thread)
{
    return &waits->items[thread - waits->items->thread];
}

static inline bool wait_is_for_a_lock(const struct wait *wait)
{
    return wait->kind >= WAIT_MONITOR && wait->kind <= WAIT_NATIVE_MUTEX;
}

// It is in the program's own code, and will go on there without being told to.
static inline bool wait_is_at_work(const struct wait *wait)
{
    return wait->caller && method_is_users(&wait->caller->method) && wait->kind != WAIT_CONSOLE &&
           wait->limit != WAIT_FOREVER;
}

static inline bool waits_include(const wait_list *waits, enum wait_kind kind)
{
    VECTOR_EACH(wait, waits)
        if (wait->kind == kind)
            return true;
    return false;
}

#endif
