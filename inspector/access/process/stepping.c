#include "inspector/access/process/stepping.h"

#include "inspector/access/arch/kernel.h"

void stepping_resume(struct stepping *stepping, const struct arch *arch, address_t function,
                     const struct tracee *tracee)
{
    if (!kernel_abi(arch)->is_stepping || tracee->stop == STOP_GROUP) {
        tracer_continue(tracee);
        return;
    }
    address_t pc = tracer_program_counter(arch, tracee->tid), cancelled_at = stepping->cancelled_at;
    stepping->cancelled_at = 0;
    if (cancelled_at) {
        stepping->repeats += cancelled_at == function && pc != function;
        stepping->renewed_at = pc;
    }
    bool needs_step = cancelled_at || ((pc == function || pc == stepping->renewed_at) &&
                                       tracer_is_stepping(tracee->tid));
    if (!needs_step) {
        tracer_continue(tracee);
    } else if (!tracee->signal) {
        tracer_step(tracee->tid);
    } else {
        // Entering a handler would hide from us whether the step is still pending. So the signal
        // goes first, and the thread stops again for its step before it runs any code.
        stepping->cancelled_at = pc;
        tracer_interrupt(tracee->tid);
        tracer_continue(tracee);
    }
}

// The breakpoint's signal is sent by an interrupt, which may come only after the step.
bool stepping_is_at(const struct arch *arch, address_t function, address_t pc)
{
    return pc == function ||
           (kernel_abi(arch)->is_stepping && pc == function + arch->breakpoint_length);
}
