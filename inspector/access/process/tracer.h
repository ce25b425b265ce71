// The only code that calls ptrace. It has no request that writes memory or registers.
//
// All calls for one process come from one short-lived thread. When that thread ends, however it
// ends, the kernel lets every thread go. No stop is ever consumed by a wait, so a signal that a
// thread was about to receive is delivered even then.
#ifndef INSPECTOR_ACCESS_PROCESS_TRACER_H
#define INSPECTOR_ACCESS_PROCESS_TRACER_H

#include "inspector/access/process/procfs.h"

#include <signal.h>

enum stop_kind {
    STOP_NONE,   // running, or stuck in the kernel
    STOP_SIGNAL, // about to receive `signal`
    STOP_GROUP,  // by job control
    STOP_TRAP,   // by our interrupt, or on starting a thread or being started
    STOP_EXEC,
    STOP_EXITING, // with its memory still there
    STOP_EXITED,
};

struct tracee {
    pid_t tid;
    enum stop_kind stop;
    int signal; // 0 unless STOP_SIGNAL
};

typedef VECTOR(struct tracee) tracee_list;

enum following {
    FOLLOW_NOTHING,
    FOLLOW_THREADS, // those that start later are traced too
    FOLLOW_EXITS,   // and each stops as it exits
};

// Seizes and stops every thread, also those that the caller traces already.
// Even on failure, `tracees` lists what was seized.
bool tracer_stop_all(pid_t pid, enum following following, tracee_list *tracees,
                     struct error *error);
// The same for the one thread in `tracee->tid`, which may turn out to have exited or to be stuck.
bool tracer_stop_one(pid_t pid, struct tracee *tracee, struct error *error);
void tracer_read_registers(const struct arch *arch, struct target_thread *thread);
void tracer_detach(const struct tracee *tracee);

// Blocks until a thread of `pid` stops. False, with errno, on a signal or if no thread is left.
bool tracer_wait(pid_t pid, struct tracee *tracee);
// Passes the tracee's signal on, and leaves a thread in STOP_GROUP stopped.
void tracer_continue(const struct tracee *tracee);
// Whether the kernel is about to step the thread over a breakpoint.
bool tracer_is_stepping(pid_t tid);
// Resumes the thread with that step. This can do harm: see stepping.h.
void tracer_step(pid_t tid);
// Has a stopped thread stop once more, as soon as it is resumed.
void tracer_interrupt(pid_t tid);
address_t tracer_program_counter(const struct arch *arch, pid_t tid);
// At STOP_EXITING: the status, as wait() would give it.
int tracer_exit_status(pid_t tid);
bool tracer_signal_details(pid_t tid, siginfo_t *details);

#endif
