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
    DURATION_MS = 800
};

static pthread_mutex_t drawing = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_showing;

void meter_clear(void)
{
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
    double idle_at = clock_milliseconds();
    for (;; usleep(TICK_MS * 1000)) {
        if (!draw(clock_milliseconds() - idle_at >= DURATION_MS)) {
            meter_clear();
            idle_at = clock_milliseconds();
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
