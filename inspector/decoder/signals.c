#include "inspector/decoder/signals.h"

#include <elf.h>
#include <signal.h>

// An access this near the stack pointer can fail only because the stack has run out.
enum {
    OVERFLOW_DISTANCE = 64 << 10
};

static bool is_hardware_fault(int signal)
{
    return signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE;
}

static pid_t inner_pid(struct target *target)
{
    VECTOR_EACH(thread, target_threads(target))
        if (thread->tid == target_pid(target))
            return thread->inner_tid;
    return target_pid(target);
}

// siginfo_t is the same on every 64-bit processor that we read.
static struct first_signal describe(struct decoder *decoder, const siginfo_t *info, address_t sp)
{
    struct first_signal fault = {.signal = info->si_signo};
    if (info->si_code == SI_USER || info->si_code == SI_QUEUE || info->si_code == SI_TKILL) {
        fault.is_external = info->si_pid != inner_pid(decoder->target);
        fault.sender = fault.is_external ? info->si_pid : 0;
    } else if (is_hardware_fault(info->si_signo) && info->si_code != SI_KERNEL) {
        fault.has_address = true;
        fault.address = (uintptr_t)info->si_addr;
        fault.is_stack_overflow = info->si_signo == SIGSEGV &&
                                  fault.address - (sp - OVERFLOW_DISTANCE) < 2 * OVERFLOW_DISTANCE;
    }
    // The terminal sends this one through the kernel.
    fault.is_external |= info->si_signo == SIGQUIT;
    return fault;
}

struct first_signal decoder_fatal_fault(struct decoder *decoder, const struct target_thread *thread)
{
    siginfo_t info = {0};
    size_t size = 0;
    const uint8_t *note =
        thread->fatal_signal ? target_note(decoder->target, "CORE", NT_SIGINFO, &size) : NULL;
    if (note)
        memcpy(&info, note, min_u64(size, sizeof info));
    return note && info.si_signo == thread->fatal_signal
               ? describe(decoder, &info, thread->registers.sp)
               : (struct first_signal){.signal = thread->fatal_signal};
}

struct first_signal decoder_read_fault(struct decoder *decoder, address_t info, address_t sp)
{
    // The kernel fills this in only for a handler that asked for it, so it may be stale bytes.
    siginfo_t details;
    if (target_read(decoder->target, info, &details, sizeof details) != sizeof details ||
        !(is_hardware_fault(details.si_signo) || details.si_signo == SIGABRT ||
          details.si_signo == SIGSYS) ||
        details.si_errno || details.si_code < SI_TKILL || details.si_code > SI_KERNEL)
        return (struct first_signal){0};
    return describe(decoder, &details, sp);
}
