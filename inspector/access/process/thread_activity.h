// Whether a thread runs, and for how long it has, cheaply enough to ask hundreds of times a second.
// Asking costs the thread nothing.
#ifndef INSPECTOR_ACCESS_PROCESS_THREAD_ACTIVITY_H
#define INSPECTOR_ACCESS_PROCESS_THREAD_ACTIVITY_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

// Zero-initialise.
struct thread_activity {
    char name[16];
    bool is_running; // or waiting for a processor
    bool has_exited;
    uint64_t processor_ns; // a few milliseconds out of date
    uint64_t user_ticks, kernel_ticks;
    // How long it has waited for a processor, and how often it got one; 0 if the kernel does not
    // tell.
    uint64_t queued_ns, turns;
    bool is_open;
    int state_fd, time_fd;
};

void thread_activity_read(struct thread_activity *activity, pid_t pid, pid_t tid);
// Cheaper for one that slept at the last read. It stays asleep here until it gets a processor.
void thread_activity_update(struct thread_activity *activity, pid_t pid, pid_t tid);
// Likewise, for `processor_ns` alone.
void thread_activity_update_time(struct thread_activity *activity, pid_t pid, pid_t tid);
// The times of all its threads together, those that have exited too.
void process_activity_read(struct thread_activity *activity, pid_t pid);
void thread_activity_close(struct thread_activity *activity);

#endif
