// Telling a signal that ends a program from one that is part of its work.
#ifndef INSPECTOR_ACCESS_PROCESS_FATAL_SIGNALS_H
#define INSPECTOR_ACCESS_PROCESS_FATAL_SIGNALS_H

#include "inspector/access/process/crash_trap.h"
#include "inspector/access/process/tracer.h"
#include "support/map.h"

// Fill in the first two, and free the map.
struct signal_judge {
    const struct arch *arch;
    struct crash_signs signs;
    struct map managed_places; // that have faulted before
};

// For a thread at STOP_SIGNAL. If it is a crash, fills in its kind and the signal's details.
bool signal_is_crash(struct signal_judge *judge, const struct tracee *tracee, enum crash_kind *kind,
                     siginfo_t *details);

#endif
