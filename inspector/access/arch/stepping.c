#include "inspector/access/arch/stepping.h"

#include "inspector/access/arch/kernel.h"

// The kernel stops a stepping thread as it enters a signal handler. That is no real SIGTRAP: it has
// its own number for a code, and vanishes if we do.
static bool is_entering_handler(const struct stepping *stepping, const struct tracee *tracee)
{
    siginfo_t details;
    return stepping->is_delivering && tracee->signal == SIGTRAP &&
           tracer_signal_details(tracee->tid, &details) && details.si_code == SIGTRAP;
}

// Only the thread itself can take these, and it does so before it runs any code.
static bool has_signal_to_take(pid_t tid)
{
    struct task_status status;
    return procfs_status(tid, &status) && status.pending_signals & ~status.blocked_signals;
}

void stepping_resume(struct stepping *stepping, const struct arch *arch, address_t function,
                     struct tracee tracee)
{
    if (!kernel_abi(arch)->is_stepping || tracee.stop == STOP_GROUP) {
        tracer_continue(&tracee);
        return;
    }
    address_t pc = tracer_program_counter(arch, tracee.tid);
    // Entering a handler hides the pending step from the registers.
    bool is_hidden = tracee.stop == STOP_SIGNAL && stepping->held_at && pc == stepping->held_at;
    if (is_entering_handler(stepping, &tracee)) {
        stepping->will_hit_again = is_hidden = true;
        tracee.signal = 0;
    }
    bool is_pending = is_hidden || (pc == function && tracer_is_stepping(tracee.tid));
    stepping->held_at = is_hidden && has_signal_to_take(tracee.tid) ? pc : 0;
    stepping->is_delivering = is_pending && tracee.signal;
    if (is_pending)
        tracer_keep_stepping(&tracee);
    else
        tracer_continue(&tracee);
}

// The breakpoint's signal is sent by an interrupt, which may come only after the step.
bool stepping_is_at(const struct arch *arch, address_t function, address_t pc)
{
    return pc == function ||
           (kernel_abi(arch)->is_stepping && pc == function + arch->breakpoint_length);
}
