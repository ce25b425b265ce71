// Copying one thread's registers and stack without the kernel's performance events.
#ifndef INSPECTOR_ACCESS_PROCESS_STACK_COPIES_H
#define INSPECTOR_ACCESS_PROCESS_STACK_COPIES_H

#include "inspector/access/process/probe_hit.h"
#include "inspector/access/process/process.h"

enum {
    MAX_COPIED_STACK = 65528 // the most that a performance event can copy
};

struct copied_stack {
    struct probe_hit hit; // without a stack if there is no sample
    uint8_t bytes[MAX_COPIED_STACK];
};

// Stops nothing. The caller has to check that the thread did not run meanwhile.
void copy_sleeping_stack(struct process *process, pid_t tid, struct copied_stack *copy);
// Stops the thread for as long as that takes. False if it may not be traced.
bool copy_running_stack(struct process *process, pid_t tid, struct copied_stack *copy,
                        struct error *error);

#endif
