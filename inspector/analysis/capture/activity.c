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

static void start(struct decoder *decoder, struct activity_watch *watch)
{
    uint32_t throws = 0;
    vector_free(&watch->threads);
    watch->start_ns = clock_nanoseconds();
    watch->threads = list_threads(decoder->target);
    *watch->activity = (struct activity){.counts_throws = count_throws(decoder, &throws)};
    watch->activity->all_throws = throws;
}

// Returns how many looks the watch should have, as far as this one shows.
static uint32_t look_again(struct decoder *decoder, struct activity_watch *watch, bool at_all)
{
    struct activity *activity = watch->activity;
    activity->looks++;
    uint32_t wanted = look(decoder->target, &watch->threads, at_all) ? INTERVALS_IF_BUSY : 1,
             now = 0;
    if (activity->counts_throws && count_throws(decoder, &now) && now != activity->all_throws) {
        activity->throws += now - (uint32_t)activity->all_throws;
        activity->looks_throwing++;
        wanted = activity->throws > activity->looks ? INTERVALS_IF_THROWING : wanted;
        activity->all_throws = now;
    }
    activity->watched_ns = clock_nanoseconds() - watch->start_ns;
    return wanted;
}

static void watch_closely(struct decoder *decoder, struct activity_watch *watch)
{
    for (uint32_t wanted = 1, looks; (looks = watch->activity->looks) < wanted;) {
        clock_sleep(INTERVAL_NANOSECONDS);
        wanted = max_u64(wanted, look_again(decoder, watch, !looks || looks + 1 == wanted));
    }
    watch->start_ns = 0;
}

struct activity_watch activity_begin(struct decoder *decoder, struct activity *activity)
{
    struct activity_watch watch = {.activity = activity};
    struct task_status status;
    if (procfs_status(target_pid(decoder->target), &status) && status.state == 'T')
        return watch;
    start(decoder, &watch);
    VECTOR_EACH(thread, &watch.threads)
        if (thread->is_followed && watch.start_ns)
            watch_closely(decoder, &watch);
    return watch;
}

void activity_finish(struct decoder *decoder, struct activity_watch *watch)
{
    if (!watch->start_ns)
        return;
    clock_sleep(excess(INTERVAL_NANOSECONDS, clock_nanoseconds() - watch->start_ns));
    if (look_again(decoder, watch, true) == 1)
        return;
    // Our own work may have kept its threads from a processor, so that time proves nothing more.
    start(decoder, watch);
    watch_closely(decoder, watch);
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
