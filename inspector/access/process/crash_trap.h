// Staying attached to a process, to hold it at the moment that it crashes.
#ifndef INSPECTOR_ACCESS_PROCESS_CRASH_TRAP_H
#define INSPECTOR_ACCESS_PROCESS_CRASH_TRAP_H

#include "inspector/access/target.h"

// What a runtime does on its way to a crash, beyond dying of a signal.
struct crash_signs {
    bool has_exceptions;
    address_t unhandled_exception; // the function that reports one; 0 if it was not found
    // Whether a call with this first argument reports nothing. It runs on the tracing thread.
    bool (*is_harmless)(void *context, address_t argument);
    void *context;
    // Its handlers make exceptions of faults in managed code, and end the process after any other.
    bool reports_native_faults;
    const char *managed_code_files[2]; // patterns; managed code is in these, or in no file
};

enum crash_kind {
    CRASH_SIGNAL,
    CRASH_OVERFLOW, // in managed code, which may yet catch it
    CRASH_EXCEPTION,
    CRASH_EXIT, // with a status other than 0; only its stacks tell whether that is a crash
};

struct held_crash {
    enum crash_kind kind;
    pid_t tid;
    int signal;
};

struct crash_trap;

// The target must not be paused. From now on its pauses go through the trap.
struct crash_trap *crash_trap_set(struct target *target, struct crash_signs signs,
                                  struct error *error);
// Why unhandled exceptions are seen only at the exit, or NULL.
const char *crash_trap_weakness(const struct crash_trap *trap);
// Lets a held crash take its course. The target must not be paused.
void crash_trap_remove(struct crash_trap *trap);

// Becomes readable when a crash is held, or the trap has let go.
int crash_trap_descriptor(const struct crash_trap *trap);
// False if none is held. One that nobody claims for a minute takes its course.
bool crash_trap_claim(struct crash_trap *trap, struct held_crash *crash);
// After a CRASH_SIGNAL the trap lets go, since a runtime may run a debugger on itself.
void crash_trap_release(struct crash_trap *trap);
bool crash_trap_has_let_go(const struct crash_trap *trap);
// As wait() would give it, or -1 if no exit was seen.
int crash_trap_exit_status(const struct crash_trap *trap);

// For target_pause and target_resume.
bool crash_trap_pause(struct crash_trap *trap, struct error *error);
void crash_trap_resume(struct crash_trap *trap);

#endif
