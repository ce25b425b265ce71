// Resuming a thread that has hit a breakpoint, on a processor that must step over one.
//
// At a hit, an arm64 kernel turns the thread's breakpoints off and arms a single step, whose trap
// it takes itself to turn them on again. PTRACE_CONT cancels that step, and leaves the breakpoints
// off for good; PTRACE_SINGLESTEP keeps it. But with no such step pending, PTRACE_SINGLESTEP makes
// a SIGTRAP, which would kill the target if we had died meanwhile. So we ask for a step only where
// the kernel's own is certainly pending. The request then changes nothing, and neither can our
// death.
#ifndef INSPECTOR_ACCESS_ARCH_STEPPING_H
#define INSPECTOR_ACCESS_ARCH_STEPPING_H

#include "inspector/access/process/tracer.h"

// What is known of one thread. It starts as zeros.
struct stepping {
    bool is_delivering;  // it was last resumed with a step and a signal
    address_t held_at;   // it will stop here again before it runs, with the step still pending
    bool will_hit_again; // a handler came between the hit and the step, and returns to the hit
};

// Resumes a stopped thread that has a breakpoint at `function`.
void stepping_resume(struct stepping *stepping, const struct arch *arch, address_t function,
                     struct tracee tracee);
// Whether a thread that stands at `pc` has just hit the breakpoint at `function`.
bool stepping_is_at(const struct arch *arch, address_t function, address_t pc);

#endif
