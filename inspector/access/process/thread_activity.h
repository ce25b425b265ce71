// Whether a thread runs, and for how long it has, cheaply enough to ask hundreds of times a second.
// Asking costs the thread nothing.
#ifndef INSPECTOR_ACCESS_PROCESS_THREAD_ACTIVITY_H
#define INSPECTOR_ACCESS_PROCESS_THREAD_ACTIVITY_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

// Zero-initialise.
struct thread_activity {
    bool is_running;       // or waiting for a processor
    uint64_t processor_ns; // a few milliseconds out of date; 0 if the kernel does not tell
    bool is_open;
    int state_fd, time_fd;
};

void thread_activity_read(struct thread_activity *activity, pid_t pid, pid_t tid);
void thread_activity_close(struct thread_activity *activity);

#endif
