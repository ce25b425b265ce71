// What the system calls of sleeping threads tell about their waits, whatever the runtime.
#ifndef INSPECTOR_DECODER_SLEEPERS_H
#define INSPECTOR_DECODER_SLEEPERS_H

#include "inspector/model/decoder.h"

struct deadline {
    struct thread_wait *wait;
    bool is_wall_time;
    uint64_t milliseconds;
};

// One serves all the threads of a pause.
struct sleepers {
    struct decoder *decoder;
    struct map tid_by_inner_tid;
    VECTOR(struct deadline) deadlines;
};

void sleepers_init(struct sleepers *sleepers, struct decoder *decoder);

// Fills in the wait of a thread that is asleep in the system call that `registers` made. Returns
// the address of the futex that it sleeps on, or 0.
address_t sleepers_read(struct sleepers *sleepers, const struct registers *registers,
                        struct heap_thread *thread);

// Works out how long the timed waits have to go, and frees the rest.
void sleepers_finish(struct sleepers *sleepers);

static inline bool thread_is_asleep(const struct target_thread *thread)
{
    return thread->in_system_call && !thread->has_finished_system_call;
}

#endif
