#include "inspector/analysis/capture/activity.h"

#include "inspector/access/process/procfs.h"
#include "inspector/access/process/thread_activity.h"
#include "inspector/analysis/stacks/stacks.h"
#include "support/clock.h"

enum {
    INTERVAL_NANOSECONDS = 20 * 1000 * 1000,
    INTERVALS_IF_BUSY = 12,
    INTERVALS_IF_THROWING = 30, // longer than a burst
    ACTIVE_NANOSECONDS = INTERVAL_NANOSECONDS / 10,
};

static struct thread_activity ask_kernel(const struct target *target, pid_t tid)
{
    struct thread_activity activity = {0};
    thread_activity_read(&activity, target_pid(target), tid);
    thread_activity_close(&activity);
    return activity;
}

static watched_thread_list list_threads(const struct target *target)
{
    watched_thread_list threads = {0};
    tid_list tids = {0};
    procfs_list_threads(target_pid(target), &tids);
    VECTOR_EACH(tid, &tids) {
        struct thread_activity now = ask_kernel(target, *tid);
        vector_push(&threads,
                    (struct watched_thread){*tid, now.is_running, .first_ns = now.processor_ns});
    }
    vector_free(&tids);
    return threads;
}

// Returns whether any thread is worth following.
static bool look(const struct target *target, watched_thread_list *threads, bool at_all)
{
    bool is_any_followed = false;
    VECTOR_EACH(thread, threads) {
        if (!at_all && !thread->is_followed)
            continue;
        struct thread_activity now = ask_kernel(target, thread->tid);
        thread->use.recent_ns = max_u64(now.processor_ns, thread->first_ns) - thread->first_ns;
        thread->use.looks_running += now.is_running;
        thread->is_followed |= now.is_running || thread->use.recent_ns >= ACTIVE_NANOSECONDS;
        is_any_followed |= thread->is_followed;
    }
    return is_any_followed;
}

static bool count_throws(struct decoder *decoder, uint32_t *count)
{
    reader_forget(decoder->reader);
    return decoder->operations->count_throws && decoder->operations->count_throws(decoder, count);
}

watched_thread_list activity_watch(struct decoder *decoder, struct activity *activity)
{
    struct task_status status;
    if (procfs_status(target_pid(decoder->target), &status) && status.state == 'T')
        return (watched_thread_list){0};
    uint64_t start = clock_nanoseconds();
    watched_thread_list threads = list_threads(decoder->target);
    uint32_t before = 0, now = 0;
    activity->counts_throws = count_throws(decoder, &before);
    for (uint32_t wanted = 1; activity->looks < wanted;) {
        clock_sleep(INTERVAL_NANOSECONDS);
        activity->looks++;
        bool is_first_or_last = activity->looks == 1 || activity->looks == wanted;
        if (look(decoder->target, &threads, is_first_or_last))
            wanted = max_u64(wanted, INTERVALS_IF_BUSY);
        if (activity->counts_throws && count_throws(decoder, &now) && now != before) {
            activity->throws += now - before;
            activity->looks_throwing++;
            wanted = activity->throws > activity->looks ? INTERVALS_IF_THROWING : wanted;
            before = now;
        }
    }
    activity->watched_ns = clock_nanoseconds() - start;
    activity->all_throws = before;
    return threads;
}

void activity_apply(struct heap *heap, const watched_thread_list *watched)
{
    VECTOR_EACH(each, watched) {
        const struct heap_thread *thread = thread_with_tid(heap, each->tid);
        if (thread)
            heap->threads.items[thread - heap->threads.items].processor = each->use;
    }
    VECTOR_EACH(thread, &heap->threads) {
        thread->processor.total_ns = ask_kernel(heap->decoder->target, thread->tid).processor_ns;
        thread->processor.has_total = thread->processor.total_ns;
    }
}
