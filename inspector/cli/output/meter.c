#include "inspector/cli/output/meter.h"

#include "support/clock.h"
#include "support/parallel.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

enum {
    TICK_MS = 100,
    DURATION_MS = 800,
    LONGEST_GAP_MS = 500, // between two stages of the same work
};

static pthread_mutex_t drawing = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_showing, was_cleared;

void meter_clear(void)
{
    atomic_store_explicit(&was_cleared, true, memory_order_relaxed);
    if (!is_showing)
        return;
    pthread_mutex_lock(&drawing);
    if (is_showing)
        dprintf(STDERR_FILENO, "\r\033[K");
    is_showing = false;
    pthread_mutex_unlock(&drawing);
}

// Returns whether there is any work going on.
static bool draw(bool is_due)
{
    pthread_mutex_lock(&drawing);
    // Set first: work that ends from here on finds it, and waits in meter_clear.
    bool was_showing = atomic_exchange(&is_showing, true);
    unsigned percent;
    const char *stage = progress_read(&percent);
    if (stage && is_due)
        dprintf(STDERR_FILENO, percent ? "\r\033[K%s: %u%%" : "\r\033[K%s...", stage, percent);
    else
        is_showing = was_showing;
    pthread_mutex_unlock(&drawing);
    return stage;
}

static void *show_progress(void *unused)
{
    double idle_at = clock_milliseconds(), busy_at = idle_at;
    for (;; usleep(TICK_MS * 1000)) {
        double now = clock_milliseconds();
        if (draw(now - idle_at >= DURATION_MS)) {
            busy_at = now;
            was_cleared = false;
        } else if (was_cleared || now - busy_at > LONGEST_GAP_MS) {
            meter_clear();
            idle_at = now;
        }
    }
    return unused;
}

void meter_start(void)
{
    if (!isatty(STDERR_FILENO))
        return;
    // Signals are for the other threads: the job-control ones wait while the target does.
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    if (pthread_create(&thread, NULL, show_progress, NULL) == 0)
        pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}
