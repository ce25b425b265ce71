// What the kernel counts about a running process, and what it tells of its end. Nothing here stops
// the process.
#ifndef INSPECTOR_ACCESS_PROCESS_VITALS_H
#define INSPECTOR_ACCESS_PROCESS_VITALS_H

#include "inspector/access/target.h"

#include <limits.h>

struct vitals {
    uint64_t resident, files; // bytes; the second is part of the first
    uint64_t threads, descriptors;
    uint64_t processor_ns;
};

// Fails once the process has gone.
bool vitals_read(struct target *target, struct vitals *vitals, struct error *error);

// The kernel's counts of the processes that it killed for lack of memory; -1 where there is none.
struct memory_kills {
    int64_t in_group, on_machine;
};

struct end_watch {
    pid_t pid;
    int fd; // becomes readable at the exit; -1 before Linux 5.3
    char group_file[PATH_MAX];
    struct memory_kills kills;
    double counted_at;
};

struct process_end {
    int status; // as wait() would give it, or -1 if only the parent learnt it
    // Whether the kernel killed a process there for lack of memory, as this one ended.
    bool is_kill_in_group, is_kill_on_machine;
};

void end_watch_open(struct end_watch *watch, pid_t pid);
void end_watch_close(struct end_watch *watch);
// Call often while the process lives, so that earlier kills are not taken for its own.
void end_watch_refresh(struct end_watch *watch);
// Waits a little for a process that is exiting. `status` is what the caller knows, or -1.
struct process_end end_watch_conclude(const struct end_watch *watch, int status);

#endif
