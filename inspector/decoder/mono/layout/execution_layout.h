// Where Mono keeps its monitors, its thread pool and the state of a stop of the world. All of it is
// optional: what is missing costs only the answer that needs it.
#ifndef INSPECTOR_DECODER_MONO_LAYOUT_EXECUTION_LAYOUT_H
#define INSPECTOR_DECODER_MONO_LAYOUT_EXECUTION_LAYOUT_H

#include "inspector/decoder/resolver.h"

// Macros, which no build describes.
enum {
    MONITOR_OWNER_MASK = 0xffff,
    HANDLES_PER_SLOT = 256,
    THREAD_STATE_BACKGROUND = 4, // of System.Threading.ThreadState
};

struct execution_layout {
    struct {
        struct member word;
        int64_t status_mask, inflated, nest_mask, nest_shift, owner_shift;
    } lock;
    struct {
        struct variable arrays;
        struct member next_array, count, monitors;
        struct member status, nest, wait_list, next_waiter, waiter_event;
        struct member gate; // the semaphore or condition variable that contenders sleep on
        uint32_t size, gate_size;
    } monitor;
    struct {
        struct member small_id, handle, owned_mutexes, state;
        uint32_t info_size;
        uint32_t handle_size; // 0 in 4.8, where a handle is a small number
    } thread;
    struct { // of 4.8 only
        struct variable slots;
        struct member type, specific, owner;
        int64_t mutex, named_mutex;
        uint32_t size;
    } handle_table;
    struct {
        uint32_t size;
        struct member initializing_thread, waiting_count;
    } type_lock;
    struct {
        int64_t running, suspend_requested, blocking_suspend_requested;
    } stop;
    struct {
        struct variable worker, pointer; // 4.8 has the second
        struct member working, max_working, limit;
    } pool;
    struct {
        struct variable pointer;
        struct member throws;
    } counters;
    struct {
        struct member table; // of pairs, which the next two are members of
        struct member klass, method;
    } delegates;
    struct member signature, result; // of a method, and of that
    struct member signal_stack, signal_stack_size, fault_context;
    uint32_t trace_entry_size; // 0 in 4.8
    bool has_unknown_traces;
    struct {
        struct member context, first, current;
        struct member data, position, next; // of a fragment
    } interpreter;
};

void mono_resolve_execution(struct resolver *resolver, struct execution_layout *layout);

#endif
