/* The heap lock, and stopping threads at safepoints. */
#ifndef TENURE_THREADS_H
#define TENURE_THREADS_H

#include "target-runtime/src/system.h"

/*
 * One lock guards the heap, and a pause holds it throughout. Taking it is not a safepoint: whoever
 * waits for other threads lets go of it meanwhile.
 */
void tenure_lock(void);
void tenure_unlock(void);
void tenure_wait(pthread_cond_t *condition);

/* Sets the error if there is no heap. */
bool tenure_check_initialized(void);

static inline struct tenure_mutator *mutator_of(tenure_thread *thread)
{
    return (struct tenure_mutator *)((char *)thread - offsetof(struct tenure_mutator, api));
}

/*
 * Defines the public function `name`, of up to three arguments, to call
 * name##_from(a, b, c, const struct caller *). It is in assembly so that a collection scans the
 * host's frames and registers and none of ours, whose dead words would pin at random.
 */
#define SAFEPOINT_ENTRY(name) DEFINE_ENTRY(name, ARCH_ZERO)
/* Likewise, and what the third argument points into is pinned. */
#define SAFEPOINT_ENTRY_PINNING_THIRD(name) DEFINE_ENTRY(name, ARCH_THIRD_ARGUMENT)
/* clang-format off */
#define DEFINE_ENTRY(name, third)                                                                  \
    __asm__(".pushsection .text\n"                                                                 \
            ".globl " #name "\n.type " #name ", @function\n.p2align 4\n"                           \
            #name ":\n.cfi_startproc\n"                                                            \
            ARCH_ENTRY(name, third)                                                                \
            ".cfi_endproc\n.size " #name ", . - " #name "\n.popsection")
/* clang-format on */
#define CALLED_FROM_ENTRY __attribute__((used))

/* Takes the lock at a safepoint, waiting out any pause. The caller's frames may now be scanned. */
struct tenure_mutator *tenure_enter(tenure_thread *thread, const struct caller *caller);

/* Its first half: records the caller's registers and stack pointer. */
void tenure_note_position(struct tenure_mutator *mutator, const struct caller *caller);

/* With the lock: whether pauses must wait for the thread. Starting waits out any pause. */
void tenure_start_running(struct tenure_mutator *mutator);
void tenure_stop_running(struct tenure_mutator *mutator, enum tenure_thread_state state);

/* Begins a blocking call, after tenure_enter(). */
void tenure_block(struct tenure_mutator *mutator);
/* Ends it, if the thread is in one. Takes the lock itself. */
void tenure_unblock(struct tenure_mutator *mutator);

/* In the child of a fork, whose one thread is `survivor` or is not attached. */
void tenure_threads_forked(const struct tenure_mutator *survivor);

/* These need the lock. False if another thread's pause came first; it has ended by then. */
bool tenure_stop_world(struct tenure_mutator *mutator);
void tenure_resume_world(struct tenure_mutator *mutator);

#endif
