// Resuming a thread that has hit a breakpoint, on a processor that must step over one.
//
// At a hit, an arm64 kernel turns the thread's breakpoints off and arms a single step, whose trap
// it takes itself to turn them on again. PTRACE_CONT cancels that step, and so leaves them off for
// good; PTRACE_SINGLESTEP keeps it. But while they are on, PTRACE_SINGLESTEP makes a SIGTRAP, which
// would kill the target if we had died meanwhile. So we ask for a step only while they are
// certainly off, and the kernel takes the trap whether we live or not.
#ifndef INSPECTOR_ACCESS_PROCESS_STEPPING_H
#define INSPECTOR_ACCESS_PROCESS_STEPPING_H

#include "inspector/access/process/tracer.h"

// What is known of one thread. It starts as zeros.
struct stepping {
    address_t cancelled_at; // where we cancelled a step that we still owe it, or 0
    address_t renewed_at;   // where we last gave such a step back
    // A handler that comes between a hit and its step returns to the breakpoint. These are the hits
    // that will repeat a call in that way.
    unsigned repeats;
};

// Resumes a stopped thread that has a breakpoint at `function`.
void stepping_resume(struct stepping *stepping, const struct arch *arch, address_t function,
                     const struct tracee *tracee);
// Whether a thread that stands at `pc` has just hit the breakpoint at `function`.
bool stepping_is_at(const struct arch *arch, address_t function, address_t pc);

#endif
