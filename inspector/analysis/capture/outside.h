// What lies at the far end of a thread's system call: a descriptor, or a child process.
#ifndef INSPECTOR_ANALYSIS_CAPTURE_OUTSIDE_H
#define INSPECTOR_ANALYSIS_CAPTURE_OUTSIDE_H

#include "inspector/model/heap.h"

// Fills each wait's `channel` and execution.children, from a running process that has just been
// stopped. What is blocked stays so, and the pause need not wait for this.
void outside_read(struct heap *heap);

#endif
