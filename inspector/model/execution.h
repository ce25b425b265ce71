// What the threads are doing: whom they wait for, how they crashed, and the locks and the pool that
// they share.
#ifndef INSPECTOR_MODEL_EXECUTION_H
#define INSPECTOR_MODEL_EXECUTION_H

#include "support/vector.h"

enum wait_limit {
    WAIT_LIMIT_UNKNOWN, // the thread runs, or is in a system call that does not show its timeout
    WAIT_FOREVER,
    WAIT_TIMED,
};

// What the runtime's own structures show a thread to be waiting for.
enum resource_kind {
    RESOURCE_NONE,
    RESOURCE_MONITOR,
    RESOURCE_PULSE,  // it has let go of the monitor, in Monitor.Wait
    RESOURCE_THREAD, // to end; believe this only if the thread's frames say that it joins
    RESOURCE_MUTEX,
    RESOURCE_STATIC_CONSTRUCTOR,
    RESOURCE_NATIVE_MUTEX,
};

enum {
    HOLDER_UNKNOWN = 0,
    HOLDER_EXITED = -1, // the thread ended without letting go
};

struct thread_wait {
    bool is_asleep; // in the kernel
    enum wait_limit limit;
    uint64_t milliseconds; // a timed wait has at least this long to go
    enum resource_kind resource;
    address_t object;    // whose monitor it is
    int32_t holder;      // a tid, or one of the two above
    uint64_t argument;   // the first of its system call
    const char *channel; // if that is a descriptor, the kernel's name for it; NULL in a core
};

// The signal that a crash began with. A runtime may answer it by raising another.
struct first_signal {
    int32_t signal;   // 0 if the thread has not crashed
    int32_t sender;   // the process that sent it, if that is another one
    bool is_external; // another process sent it, as an operator does to get a core
    bool has_address, is_stack_overflow;
    address_t address; // that could not be accessed or run
    uint32_t frame;    // the index of the frame that it interrupted
};

// A thread's part in a stop of the world that has been asked for and is not yet complete.
enum stop_role {
    STOP_ROLE_NONE,
    STOP_ROLE_COLLECTOR, // asked for it
    STOP_ROLE_STOPPED,
    STOP_ROLE_LATE, // has not stopped yet
};

enum frame_role {
    FRAME_ROLE_NONE,
    FRAME_ROLE_THROWS,           // looks for an exception's handler
    FRAME_ROLE_REPORTS_UNHANDLED // has found none, and is ending the process
};

// The word at `offset` in an object. With no status bit set it is 0 or a thin lock: the owner's
// lock_id, and how often it has entered again. With `inflated_bit` the rest is a monitor's address.
struct lock_format {
    uint32_t offset, owner_shift, depth_shift;
    uint64_t status_mask, inflated_bit, depth_mask;
};

// An inflated monitor that is held.
struct monitor {
    address_t address;
    uint32_t owner; // a thread's lock_id
    uint32_t depth;
};

struct pool_state {
    bool is_known;
    uint32_t busy;
    uint32_t allowed; // the workers that may run now; the pool raises this slowly, up to `limit`
    uint32_t limit;   // 0 until the program first uses the pool
};

enum child_state {
    CHILD_RUNS,
    CHILD_SLEEPS,
    CHILD_STOPPED, // by a signal
    // It is blocked on a pipe whose other end the target has.
    CHILD_WRITES,
    CHILD_READS,
};

// A process that the target has started, or one that such a process has.
struct child_process {
    int32_t pid;
    int32_t started; // the pid by which the target knows it, or its ancestor
    const char *name;
    enum child_state state;
    int32_t descriptor, own_descriptor; // of that pipe: the child's, and the target's
};

enum sync_action {
    SYNC_CREATES_EMPTY, // a semaphore
    SYNC_CREATES_WITH_PERMITS,
    SYNC_RELEASES,
    SYNC_SIGNALS, // a CountdownEvent
    SYNC_ARRIVES, // at a Barrier
    SYNC_TAKES,   // from a queue
};

// A call in the program's own code, whether or not it has run. Names have no generic arguments.
struct sync_call {
    enum sync_action action;
    const char *method;
    // That has the object: "Shop.Cart.gate", or in a generic class "gate". NULL if it is unknown.
    const char *field;
    bool is_indirect; // `method` only calls one that makes the call
};

// A thread's processor time. The last two are of the watch in `struct activity`.
struct processor_use {
    bool has_total; // of the cores, only the kernel's tell, and not for the main thread
    uint64_t total_ns, recent_ns;
    uint32_t looks_running; // or waiting for a processor
};

// What a process did while it was watched, just before the stop. Needs PART_ACTIVITY.
struct activity {
    uint64_t watched_ns;
    uint32_t looks; // 0 if it was not watched
    bool counts_throws;
    uint32_t looks_throwing;     // those that saw more exceptions than the one before
    uint64_t throws, all_throws; // in the watch, and since the start
};

// A kind of delegate that the program has made, and that native code could have been given.
struct callback {
    const char *delegate_class, *method;
};

struct execution {
    bool has_class_library; // .NET's, with its monitors, tasks and exceptions
    struct lock_format locks;
    bool has_monitors;               // the list of them could be found
    VECTOR(struct monitor) monitors; // ascending
    struct pool_state pool;
    // For how long a stop of the world has waited for its late threads; 0 if that is unknown.
    uint64_t stop_milliseconds;
    // An exception's trace has this many words for each frame. The first is a NATIVE_CODE, and a
    // third is a NATIVE_CODE_RECORD or 0.
    uint32_t trace_entry_words;
    bool knows_background; // see heap_thread.is_background
    struct activity activity;
    VECTOR(struct callback) callbacks; // read only if a thread is in freed code
    bool has_children;                 // the list of them is known, which it is not from a core
    VECTOR(struct child_process) children;
    VECTOR(struct sync_call) sync_calls; // see heap_list_sync_calls
};

#endif
