// A breakpoint in each thread of a traced process. All of this runs on the tracing thread.
#ifndef INSPECTOR_ACCESS_PROCESS_ARMED_THREADS_H
#define INSPECTOR_ACCESS_PROCESS_ARMED_THREADS_H

#include "inspector/access/process/stepping.h"

#include <stdatomic.h>

// Fill in the first two. With no function, stops are only passed on.
struct armed_threads {
    const struct target *target;
    address_t function;

    int signal;
    atomic_uint_fast64_t misses;
    VECTOR(struct armed_thread {
        pid_t tid;
        int fd;               // -1 if it could not be armed
        bool was_at_function; // when it last stopped
        struct stepping stepping;
    }) threads;
};

bool armed_threads_arm(struct armed_threads *armed, const tracee_list *stopped,
                       struct error *error);
void armed_threads_disarm(struct armed_threads *armed);

enum arrival {
    ARRIVAL_GONE, // it has exited, or was another process: there is nothing to resume
    ARRIVAL_ELSEWHERE,
    ARRIVAL_AT_FUNCTION,
};

// Takes in each stop: arms a new thread, and takes the breakpoint's own signal from the tracee.
enum arrival armed_threads_receive(struct armed_threads *armed, struct tracee *tracee);
void armed_threads_resume(struct armed_threads *armed, const struct tracee *tracee);

#endif
