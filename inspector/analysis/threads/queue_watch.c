#include "inspector/analysis/threads/queue_watch.h"

#include "inspector/access/process/thread_activity.h"
#include "inspector/analysis/dotnet/methods.h"
#include "inspector/analysis/threads/movement.h"
#include "inspector/analysis/values/value.h"

#include <unistd.h>

enum {
    FIRST_WAIT_MILLISECONDS = 20,
    LONGEST_WAIT_MILLISECONDS = 250,
    MOST_TIMED = 16, // of a queue's threads
    // A collection moves a young object twice at most.
    MOST_MOVES = 2,
};

struct progress {
    uint64_t first; // of its tasks
    unsigned changes;
    bool has_woken;
    uint64_t times[MOST_TIMED]; // processor time of its threads after a stop; 0 if one was awake
};

struct watch {
    struct watched_queue *queues;
    struct progress *progress;
    uint64_t *firsts; // in the latest look
    size_t count;
};

static bool read_firsts(struct heap_bytes *heap_bytes, void *context, struct error *error)
{
    (void)error;
    struct watch *watch = context;
    struct values *values = values_create(heap_bytes);
    for (size_t i = 0; i < watch->count; i++) {
        const struct watched_queue *queue = &watch->queues[i];
        if (!queue->object)
            continue;
        struct value first =
            value_named_slot(values, value_at(values, queue->object), queue->first_fields);
        watch->firsts[i] = first.form == FORM_INLINE ? value_bits(first) : UINT64_MAX;
    }
    values_destroy(values);
    return true;
}

static uint64_t place_of(const struct heap_thread *thread)
{
    const struct frame *caller = program_frame(thread, 0);
    const uint64_t parts[] = {thread->wait.is_asleep, thread->wait.object,
                              wait_kind_by_frames(thread), caller ? caller->ip : 0};
    return hash_bytes(parts, sizeof parts);
}

static uint64_t time_if_asleep(pid_t pid, pid_t tid)
{
    struct thread_activity activity = {0};
    thread_activity_read(&activity, pid, tid);
    thread_activity_close(&activity);
    return activity.is_running ? 0 : activity.processor_ns;
}

// A sleeper that has used processor time between two stops was woken: its lock was free for a
// moment, though the same thread may have it again.
static void time_threads(struct watch *watch, pid_t pid, bool is_before_stop)
{
    for (size_t i = 0; i < watch->count; i++) {
        const thread_list *threads = &watch->queues[i].threads;
        struct progress *progress = &watch->progress[i];
        progress->has_woken = false;
        for (size_t k = 0; k < min_u64(threads->count, MOST_TIMED); k++) {
            uint64_t time = threads->items[k]->wait.limit == WAIT_TIMED
                                ? 0
                                : time_if_asleep(pid, threads->items[k]->tid);
            progress->has_woken |=
                is_before_stop && progress->times[k] && time != progress->times[k];
            progress->times[k] = time;
        }
    }
}

static bool is_child_blocked(const struct heap *heap, int32_t pid)
{
    VECTOR_EACH(child, &heap->execution.children)
        if (child->pid == pid)
            return child->state >= CHILD_STOPPED;
    return false;
}

// One whose wait has a timeout may leave without having had its turn.
static bool compare_threads(struct watched_queue *queue, const struct heap *later)
{
    struct map places = {0};
    bool has_moved = false, is_anybody_left = !queue->threads.count;
    VECTOR_EACH(each, &queue->threads) {
        const struct heap_thread *now = thread_with_tid(later, (*each)->tid);
        bool is_there = now && place_of(now) == place_of(*each);
        map_add(&places, place_of(*each));
        has_moved |= is_there ? (*each)->wait.resource != RESOURCE_THREAD &&
                                    now->wait.holder != (*each)->wait.holder
                              : (*each)->wait.limit != WAIT_TIMED;
    }
    const struct thread_wait *first = queue->threads.count ? &queue->threads.items[0]->wait : NULL;
    size_t waiting = 0;
    VECTOR_EACH(thread, &later->threads)
        waiting +=
            map_find(&places, place_of(thread)) ||
            (first && first->resource == RESOURCE_MONITOR &&
             thread->wait.resource == RESOURCE_MONITOR && thread->wait.object == first->object);
    queue->fewest = min_u64(queue->fewest, waiting);
    queue->most = max_u64(queue->most, waiting);
    map_free(&places);
    return has_moved || !(is_anybody_left || waiting);
}

// A collection wakes every thread, and moves objects.
static bool has_moved(struct watch *watch, size_t index, const struct heap *later,
                      bool has_collected)
{
    struct watched_queue *queue = &watch->queues[index];
    struct progress *progress = &watch->progress[index];
    bool has_changed = watch->firsts[index] != progress->first;
    progress->first = watch->firsts[index];
    progress->changes += has_changed;
    return compare_threads(queue, later) ||
           (!has_collected && (progress->has_woken || has_changed)) ||
           progress->changes > MOST_MOVES ||
           (queue->child && !is_child_blocked(later, queue->child));
}

static bool is_anything_open(const struct watch *watch)
{
    for (size_t i = 0; i < watch->count; i++) {
        const struct watched_queue *queue = &watch->queues[i];
        if (queue->movement != MOVEMENT_SEEN || (queue->counts_waiters && queue->fewest))
            return true;
    }
    return false;
}

static bool look_again(struct inspection *inspection, struct watch *watch, unsigned milliseconds,
                       uint64_t *collections)
{
    struct decoder *decoder = inspection->heap->decoder;
    // The threads need a moment to go back to sleep after a stop.
    usleep(milliseconds * 250);
    time_threads(watch, target_pid(decoder->target), false);
    usleep(milliseconds * 750);
    time_threads(watch, target_pid(decoder->target), true);
    struct plan plan = {
        .parts = PART_THREADS | PART_WAITS, .prepare = read_firsts, .context = watch};
    struct inspection *later = inspection_take(decoder, &plan, NULL);
    if (!later)
        return false;
    inspection->pause_ms += later->pause_ms;
    inspection->stops += later->stops;
    bool has_collected = collection_count(later->heap) != *collections;
    *collections = collection_count(later->heap);
    for (size_t i = 0; i < watch->count; i++) {
        watch->queues[i].looks++;
        if (has_moved(watch, i, later->heap, has_collected))
            watch->queues[i].movement = MOVEMENT_SEEN;
    }
    inspection_destroy(later);
    return true;
}

void queues_watch(struct inspection *inspection, struct watched_queue *queues, size_t count,
                  unsigned milliseconds)
{
    if (!count || inspection->is_approximate || !target_can_run(inspection->heap->decoder->target))
        return;
    struct watch watch = {queues, memory_new(count, sizeof(struct progress)),
                          memory_new(count, sizeof(uint64_t)), count};
    read_firsts(inspection->heap_bytes, &watch, NULL);
    for (size_t i = 0; i < count; i++) {
        watch.progress[i].first = watch.firsts[i];
        queues[i].movement = MOVEMENT_NONE;
        queues[i].looks = 1;
        queues[i].fewest = queues[i].most = queues[i].threads.count;
    }
    uint64_t collections = collection_count(inspection->heap);
    for (unsigned waited = 0, wait = FIRST_WAIT_MILLISECONDS;
         waited < milliseconds && is_anything_open(&watch);
         waited += wait, wait = min_u64(2 * (uint64_t)wait, LONGEST_WAIT_MILLISECONDS)) {
        if (look_again(inspection, &watch, wait, &collections))
            continue;
        for (size_t i = 0; i < count; i++)
            queues[i].movement = MOVEMENT_UNKNOWN;
        break;
    }
    free(watch.progress);
    free(watch.firsts);
}
