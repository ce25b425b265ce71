// What lies at the far end of a thread's system call: a descriptor, or a child process.
#ifndef INSPECTOR_ANALYSIS_CAPTURE_OUTSIDE_H
#define INSPECTOR_ANALYSIS_CAPTURE_OUTSIDE_H

#include "inspector/model/heap.h"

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

// Fills each wait's `channel` and execution.children, from a running process that has just been
// stopped. What is blocked stays so, and the pause need not wait for this.
void outside_read(struct heap *heap);

#endif
