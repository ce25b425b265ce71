#include "inspector/access/process/tracing_thread.h"

#include "inspector/access/errors.h"
#include "support/address.h"
#include "support/clock.h"
#include "support/parallel.h"

#include <errno.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

enum {
    WAKE_SIGNAL = SIGURG,
    PATIENCE_MILLISECONDS = 5000,
    RETRY_NANOSECONDS = 10 * 1000 * 1000,
    NAP_NANOSECONDS = 20 * 1000,
};

static const int taken_signals[] = {SIGTSTP, SIGTTIN, SIGTTOU, WAKE_SIGNAL};
static atomic_bool was_asked_to_suspend;

static void note_signal(int number)
{
    if (number == SIGTSTP)
        was_asked_to_suspend = true;
}

// Handlers, not a mask: any of our other threads could take the signal and stop us all.
static void take_signals(struct tracing_thread *thread)
{
    for (size_t i = 0; i < COUNT_OF(taken_signals); i++) {
        int number = taken_signals[i];
        struct sigaction action = {
            .sa_handler = number == SIGTTIN || number == SIGTTOU ? SIG_IGN : note_signal,
            .sa_flags = number == WAKE_SIGNAL ? 0 : SA_RESTART,
        };
        sigaction(number, &action, &thread->saved_actions[i]);
    }
}

static void return_signals(struct tracing_thread *thread)
{
    for (size_t i = 0; i < COUNT_OF(taken_signals); i++)
        sigaction(taken_signals[i], &thread->saved_actions[i], NULL);
    if (atomic_exchange(&was_asked_to_suspend, false) && thread->work->defers_suspension)
        raise(SIGTSTP);
}

static void await(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0 && errno == EINTR)
        continue;
}

static void *run(void *argument)
{
    struct tracing_thread *thread = argument;
    sigset_t others;
    sigfillset(&others);
    sigdelset(&others, WAKE_SIGNAL);
    pthread_sigmask(SIG_SETMASK, &others, NULL);
    thread->tid = gettid();
    prctl(PR_SET_NAME, thread->work->name);
    thread->has_begun = thread->work->begin(thread->context, thread->error);
    sem_post(&thread->begun);
    if (thread->has_begun && thread->work->serve)
        thread->work->serve(thread->context);
    else
        await(&thread->may_end);
    thread->work->end(thread->context);
    return NULL;
}

static bool start_once(struct tracing_thread *thread, const struct tracing_work *work,
                       void *context, struct error *error)
{
    *thread = (struct tracing_thread){.work = work, .context = context, .error = error};
    sem_init(&thread->begun, 0, 0);
    sem_init(&thread->may_end, 0, 0);
    take_signals(thread);
    errno = 0;
    int failure = pthread_create(&thread->handle, NULL, run, thread);
    if (failure) {
        bool lacks_stack = errno == ENOMEM; // the result is EAGAIN, whichever limit was met
        return_signals(thread);
        if (lacks_stack)
            return error_raise(error, ERROR_OUT_OF_MEMORY, "out of memory: cannot start a thread");
        return error_raise(error, ERROR_CANNOT_START_THREAD, "cannot start a thread: %s",
                           strerror(failure));
    }
    await(&thread->begun);
    if (!thread->has_begun)
        tracing_thread_finish(thread);
    return thread->has_begun;
}

bool tracing_thread_start(struct tracing_thread *thread, const struct tracing_work *work,
                          void *context, struct error *error)
{
    double deadline = clock_milliseconds() + PATIENCE_MILLISECONDS;
    while (!start_once(thread, work, context, error)) {
        if (!error || error->kind != ERROR_PAUSED_BY_ANOTHER || clock_milliseconds() > deadline ||
            !progress_advance(0, error))
            return false;
        // Of uneven length, so that two who each had some of the threads do not meet again.
        clock_sleep(RETRY_NANOSECONDS + (long)(clock_nanoseconds() % RETRY_NANOSECONDS));
    }
    return true;
}

void tracing_thread_wake(struct tracing_thread *thread)
{
    pthread_kill(thread->handle, WAKE_SIGNAL);
}

void tracing_thread_finish(struct tracing_thread *thread)
{
    const struct timespec nap = {.tv_nsec = NAP_NANOSECONDS};
    thread->is_ending = true;
    sem_post(&thread->may_end);
    if (thread->work->serve) {
        // Repeated, since a signal may land just before the call that it should interrupt.
        while (pthread_tryjoin_np(thread->handle, NULL) == EBUSY) {
            tracing_thread_wake(thread);
            nanosleep(&nap, NULL);
        }
    } else {
        pthread_join(thread->handle, NULL);
    }
    // A join returns a little before the kernel releases the thread's tracees. The wait is bounded
    // because a debugger attached to us may keep the dead thread.
    for (int i = 0; i < 10000 && tgkill(getpid(), thread->tid, 0) == 0; i++)
        nanosleep(&nap, NULL);
    sem_destroy(&thread->begun);
    sem_destroy(&thread->may_end);
    return_signals(thread);
}
