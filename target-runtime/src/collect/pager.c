#include "target-runtime/src/collect/pager.h"

#include <errno.h>
#include <sys/mman.h>

#include "target-runtime/src/collect/placement.h"

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23 /* since Linux 5.14 */
#endif

/* A heap that stays smaller has too few faults to be worth a thread. */
#define LEAST_HEAP (8 * MIB)

static struct pager_state {
    bool started;
    pthread_t thread;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    bool is_usable;
    bool stopping;
    struct tenure_range wanted; /* empty once the thread has taken it */
} state;

void tenure_pager_init(bool may_use_thread)
{
    state = (struct pager_state){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
        .is_usable = may_use_thread && tenure_processor_count() > 1,
    };
}

void tenure_pager_forked(void)
{
    tenure_pager_init(state.is_usable);
}

/* The pages may be in use by the time this gets to them, so it must not write to them itself. */
static void *run_pager(void *unused)
{
    pthread_mutex_lock(&state.lock);
    while (!state.stopping) {
        struct tenure_range range = state.wanted;
        if (!range.end) {
            pthread_cond_wait(&state.changed, &state.lock);
            continue;
        }
        state.wanted.end = 0;
        pthread_mutex_unlock(&state.lock);
        bool is_unknown =
            madvise((void *)range.start, range.end - range.start, MADV_POPULATE_WRITE) &&
            errno == EINVAL;
        pthread_mutex_lock(&state.lock);
        state.is_usable &= !is_unknown;
    }
    pthread_mutex_unlock(&state.lock);
    return unused;
}

/* Refuses while a request is waiting, so that a thread that lags leaves few faults to a pause. */
static bool hand_over(struct tenure_range range)
{
    pthread_mutex_lock(&state.lock);
    if (state.is_usable && !state.started)
        state.is_usable = state.started = tenure_spawn(&state.thread, "tenure-pager", run_pager);
    bool accepted = state.is_usable && !state.wanted.end;
    if (accepted)
        state.wanted = range;
    pthread_mutex_unlock(&state.lock);
    if (accepted) {
        tenure_place_elsewhere(state.thread);
        pthread_cond_signal(&state.changed);
    }
    return accepted;
}

void tenure_pager_populate(struct tenure_range range)
{
    if (tenure_heap.major.extent.committed_bytes >= LEAST_HEAP && hand_over(range))
        return;
    for (uintptr_t page = range.start; page < range.end; page += MIN_PAGE_SIZE)
        *(volatile char *)page = 0;
}

void tenure_pager_shutdown(void)
{
    if (!state.started)
        return;
    pthread_mutex_lock(&state.lock);
    state.stopping = true;
    pthread_cond_signal(&state.changed);
    pthread_mutex_unlock(&state.lock);
    pthread_join(state.thread, NULL);
}
