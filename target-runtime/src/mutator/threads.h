/* The heap lock, the host's threads and their stacks, and stopping them at safepoints. */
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

/*
 * For a function that the host calls and that goes on to an entry. Where a sanitizer keeps its
 * frame on the stack anyway, that is scanned like one of the host's.
 */
#if __has_attribute(musttail)
#define ENDS_IN_JUMP
#define JUMP_TO __attribute__((musttail)) return
#else
#define ENDS_IN_JUMP __attribute__((optimize("O2")))
#define JUMP_TO return
#endif

/* Takes the lock at a safepoint, waiting out any pause. The caller's frames may now be scanned. */
struct tenure_mutator *tenure_enter(tenure_thread *thread, const struct caller *caller);

/* Its first half, without the lock. */
struct tenure_mutator *tenure_arrive(tenure_thread *thread, const struct caller *caller);
/* Records the caller's registers and stack pointer. */
void tenure_note_position(struct tenure_mutator *mutator, const struct caller *caller);

/* With the lock: whether pauses must wait for the thread. Starting waits out any pause. */
void tenure_start_running(struct tenure_mutator *mutator);
void tenure_stop_running(struct tenure_mutator *mutator, enum tenure_thread_state state);

/* Without the lock, so that idle threads never queue for it: begins a blocking call. */
void tenure_block(struct tenure_mutator *mutator);
/* Ends it, if the thread is in one. */
void tenure_unblock(struct tenure_mutator *mutator);

/* In the child of a fork, whose one thread is `survivor` or is not attached. */
void tenure_threads_forked(const struct tenure_mutator *survivor);

/* These need the lock. False if another thread's pause came first; it has ended by then. */
bool tenure_stop_world(struct tenure_mutator *mutator);
void tenure_resume_world(struct tenure_mutator *mutator);

/* The list of attached threads. */
bool tenure_attach_init(void);
void tenure_attach_shutdown(void);

/* The calling thread's, or NULL. A fiber must ask again whenever it may have changed threads. */
struct tenure_mutator *tenure_current_mutator(void);

/* Takes a thread that is not running off the list and frees it. Needs the lock. */
void tenure_forget_mutator(struct tenure_mutator *mutator);

/* The stacks that a host switches between. */
static inline bool fiber_contains(const struct tenure_fiber *fiber, uintptr_t address)
{
    return address >= fiber->stack_start && address <= fiber->stack_end;
}

/* After a jump: makes current whichever fiber the calling thread is on. */
void tenure_find_current_fiber(struct tenure_mutator *mutator);
void tenure_fibers_shutdown(void);

/* Takes words that may be pointers, and returns how many point into the nursery. */
typedef size_t words_visitor(void *context, const void *start, size_t count);

/*
 * For pauses: stacks, registers, conservative ranges and pinned handles, but for the fibers that
 * are asleep. Returns the sum of the visitor's results.
 */
size_t tenure_each_conservative_range(words_visitor *visit, void *context);
/* Those fibers; see tenure_each_sleeping_fiber(). */
size_t tenure_each_sleeping_range(bool all, words_visitor *visit, void *context);

#endif
