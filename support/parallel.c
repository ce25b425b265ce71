#include "support/parallel.h"

#include "support/address.h"
#include "support/allowance.h"
#include "support/memory.h"
#include "support/memory_watch.h"
#include "support/pages.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/uio.h>

enum {
    TOUCHED_PIECE_SIZE = 8 << 20
};

static unsigned chosen_workers;
static atomic_int busy_cores = 1;
static _Atomic(const char *) current_stage, current_task;
static atomic_size_t stage_total, stage_done;
static atomic_bool is_cancelled;

struct job {
    parallel_task *task;
    void *context;
    size_t count;
    bool shows_progress, must_finish;
    atomic_size_t next_index;
    atomic_uint next_worker;
};

unsigned parallel_workers(void)
{
    if (!chosen_workers)
        parallel_set_workers((unsigned)processor_allowance());
    return chosen_workers;
}

void parallel_set_workers(unsigned workers)
{
    chosen_workers = min_u64(workers, MAX_WORKERS);
}

static void *work(void *argument)
{
    struct job *job = argument;
    unsigned worker = job->next_worker++;
    for (size_t index; (index = job->next_index++) < job->count &&
                       (progress_advance(job->shows_progress, NULL) || job->must_finish);)
        job->task(job->context, worker, index);
    busy_cores--;
    return NULL;
}

// A job within a job gets only idle cores, or it would slow the task that runs beside it.
static bool start_helper(pthread_t *helper, struct job *job)
{
    bool has_started =
        busy_cores++ < (int)parallel_workers() && pthread_create(helper, NULL, work, job) == 0;
    busy_cores -= !has_started;
    return has_started;
}

static bool run(struct job *job, struct error *error)
{
    pthread_t helpers[MAX_WORKERS];
    size_t started = 0, wanted = min_u64(parallel_workers(), job->count);
    while (started + 1 < wanted && start_helper(&helpers[started], job))
        started++;
    work(job);
    while (started)
        pthread_join(helpers[--started], NULL);
    busy_cores++;
    return progress_advance(0, error);
}

bool parallel_for(size_t count, parallel_task *task, void *context, struct error *error)
{
    stage_done = 0;
    stage_total = count;
    return run(&(struct job){task, context, count, .shows_progress = true}, error);
}

bool parallel_step(size_t count, parallel_task *task, void *context, struct error *error)
{
    return run(&(struct job){task, context, count, .shows_progress = false}, error);
}

void parallel_finish(size_t count, parallel_task *task, void *context)
{
    run(&(struct job){task, context, count, .must_finish = true}, NULL);
}

static void touch_piece(void *context, unsigned worker, size_t index)
{
    (void)worker;
    const struct iovec *pages = context;
    size_t end = min_u64(pages->iov_len, (index + 1) * TOUCHED_PIECE_SIZE);
    for (size_t at = index * TOUCHED_PIECE_SIZE; at < end; at += PAGE_BYTES)
        ((volatile char *)pages->iov_base)[at] = 0;
}

void parallel_touch(void *pages, size_t size)
{
    // In a file, this would only make the kernel write zeros to the disk.
    if (pages_are_in_file(pages))
        return;
    parallel_step((size + TOUCHED_PIECE_SIZE - 1) / TOUCHED_PIECE_SIZE, touch_piece,
                  &(struct iovec){pages, size}, NULL);
}

void *pages_new_touched(size_t count, size_t size, struct error *error)
{
    void *pages = pages_new(count, size, error);
    if (pages)
        parallel_touch(pages, count * size);
    return pages;
}

void progress_begin(const char *stage, size_t total)
{
    stage_done = 0;
    stage_total = total;
    current_stage = stage;
}

void progress_end(void)
{
    current_stage = NULL;
}

void progress_set_task(const char *task)
{
    current_task = task;
}

bool progress_advance(size_t amount, struct error *error)
{
    stage_done += amount;
    memory_watch_poll();
    if (!is_cancelled)
        return true;
    error_record(error, ERROR_CANCELLED, "cancelled");
    return false;
}

const char *progress_read(unsigned *percent)
{
    size_t total = stage_total;
    const char *stage = current_stage;
    *percent = stage && total ? min_u64(100, 100 * stage_done / total) : 0;
    return stage ? stage : current_task;
}

void progress_set_cancelled(bool cancelled)
{
    is_cancelled = cancelled;
}

bool progress_is_cancelled(void)
{
    return is_cancelled;
}
