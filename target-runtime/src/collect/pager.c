#include "target-runtime/src/collect/own_threads.h"
#include "target-runtime/src/object.h"
#include "target-runtime/src/spaces/quarantine.h"

/* A heap that stays smaller has too few faults to be worth a thread. */
#define LEAST_HEAP (4 * MIB)
/* What an allocating thread touches itself at one time: enough to outrun its TLABs. */
#define OWN_STEP (64 * KIB)
/* The allocating thread touches a table up to one size. Past the other it may stay sparse. */
#define LARGEST_OWN_TABLE (1 * MIB)
#define LARGEST_TABLE (64 * MIB)

static struct pager_state {
    bool is_usable;
    bool started;
    pthread_t thread;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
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

/*
 * The pages may be in use by now. MADV_POPULATE_WRITE would be as harmless, but it keeps every mmap
 * and mprotect in the process waiting until it is done.
 */
static void touch_pages(struct tenure_range range)
{
    for (uintptr_t page = range.start; page < range.end; page += MIN_PAGE_SIZE)
        arch_touch((void *)page);
}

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
        touch_pages(range);
        pthread_mutex_lock(&state.lock);
    }
    pthread_mutex_unlock(&state.lock);
    return unused;
}

/* Not while a request is waiting, so that a thread that lags leaves few faults to a pause. */
static bool accepts_work(void)
{
    return state.is_usable && !state.wanted.end &&
           committed_bytes() - tenure_heap.nursery.committed_bytes >= LEAST_HEAP;
}

size_t tenure_pager_step(void)
{
    pthread_mutex_lock(&state.lock);
    size_t step = accepts_work() ? SIZE_MAX : OWN_STEP;
    pthread_mutex_unlock(&state.lock);
    return step;
}

static bool hand_over(struct tenure_range range)
{
    pthread_mutex_lock(&state.lock);
    if (!state.started && accepts_work())
        state.is_usable = state.started = tenure_spawn(&state.thread, "tenure-pager", run_pager);
    bool accepted = accepts_work();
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
    if (!hand_over(range))
        touch_pages(range);
}

void tenure_pager_populate_table(const char *table, size_t size)
{
    struct tenure_range range = {.start = (uintptr_t)table, .end = (uintptr_t)table + size};
    if (size <= LARGEST_OWN_TABLE)
        touch_pages(range);
    else if (size <= LARGEST_TABLE && !tenure_quarantine) /* It might be closed meanwhile. */
        hand_over(range);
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
