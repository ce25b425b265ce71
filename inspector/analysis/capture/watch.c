#include "inspector/analysis/capture/watch.h"

#include "inspector/access/process/breakpoint.h"
#include "inspector/analysis/errors.h"
#include "inspector/analysis/roots/pins.h"
#include "support/parallel.h"

#include <time.h>

enum {
    MAX_BACKLOG = 1024,
    CANCEL_POLL_NANOSECONDS = 50000000
};

struct watch {
    struct decoder *decoder;
    struct breakpoint *breakpoint;
    bool has_missed;
    uint64_t dropped; // since the last one that was queued

    pthread_mutex_t lock; // guards the rest
    pthread_cond_t changed;
    uint64_t wanted;
    size_t backlog;
    struct collection *first, **last;
};

void collection_destroy(struct collection *collection)
{
    if (!collection)
        return;
    vector_free(&collection->pins);
    heap_destroy(collection->heap);
    free(collection);
}

static struct collection *read_collection(struct decoder *decoder, const struct pin_queue *queue)
{
    struct collection *collection = memory_new(1, sizeof *collection);
    collection->number = queue->collection;
    collection->generation = queue->generation;
    struct heap *heap = collection->heap = heap_create(decoder);
    struct error error;
    if (!decoder->operations->read_spaces(decoder, heap, &error)) {
        heap_add_gap(heap, "%s", error.cause);
        return collection;
    }
    heap_name_types(heap);
    struct heap_bytes *heap_bytes = heap_bytes_create(heap, decoder->target, NULL);
    collection->pins = pins_of_queue(heap_bytes, queue);
    VECTOR_EACH(object, &collection->pins)
        object->bytes = NULL;
    heap_bytes_destroy(heap_bytes);
    // A queued collection keeps only its types.
    vector_free(&heap->blocks);
    vector_free(&heap->large);
    return collection;
}

static void on_collection(void *context)
{
    struct watch *watch = context;
    struct decoder *decoder = watch->decoder;
    pthread_mutex_lock(&watch->lock);
    bool is_wanted = watch->wanted > 0, has_room = watch->backlog < MAX_BACKLOG;
    pthread_mutex_unlock(&watch->lock);

    struct pin_queue queue = {0};
    reader_forget(decoder->reader);
    bool is_collection = is_wanted && decoder->operations->read_pin_queue(decoder, &queue);
    struct collection *collection =
        is_collection && has_room ? read_collection(decoder, &queue) : NULL;
    vector_free(&queue.addresses);
    watch->dropped += is_collection && !has_room;
    if (!collection)
        return;
    if (watch->dropped)
        heap_add_gap(collection->heap,
                     "%" PRIu64 " collections were skipped, because the output was not being read",
                     watch->dropped);
    watch->dropped = 0;

    pthread_mutex_lock(&watch->lock);
    *watch->last = collection;
    watch->last = &collection->next;
    watch->backlog++;
    watch->wanted--;
    pthread_cond_signal(&watch->changed);
    pthread_mutex_unlock(&watch->lock);
}

static void on_gone(void *context)
{
    struct watch *watch = context;
    pthread_mutex_lock(&watch->lock);
    watch->wanted = 0;
    pthread_cond_signal(&watch->changed);
    pthread_mutex_unlock(&watch->lock);
}

struct watch *watch_start(struct decoder *decoder, uint64_t most, struct error *error)
{
    address_t function = decoder->operations->pinning_done_function(decoder);
    if (!function) {
        error_raise(error, ERROR_CANNOT_WATCH,
                    "the collector has no function at which its pins are known");
        return NULL;
    }
    struct watch *watch = memory_new(1, sizeof *watch);
    watch->decoder = decoder;
    watch->wanted = most;
    watch->last = &watch->first;
    pthread_mutex_init(&watch->lock, NULL);
    pthread_cond_init(&watch->changed, NULL);
    watch->breakpoint =
        breakpoint_set(decoder->target, function, on_collection, on_gone, watch, error);
    if (watch->breakpoint)
        return watch;
    watch_stop(watch);
    return NULL;
}

static void let_go(struct watch *watch)
{
    if (!watch->breakpoint)
        return;
    watch->has_missed = breakpoint_misses(watch->breakpoint) > 0;
    breakpoint_remove(watch->breakpoint);
    watch->breakpoint = NULL;
}

void watch_stop(struct watch *watch)
{
    if (!watch)
        return;
    let_go(watch);
    for (struct collection *next; watch->first; watch->first = next) {
        next = watch->first->next;
        collection_destroy(watch->first);
    }
    pthread_cond_destroy(&watch->changed);
    pthread_mutex_destroy(&watch->lock);
    free(watch);
}

bool watch_was_whole(const struct watch *watch)
{
    return !watch->has_missed && !watch->dropped;
}

struct collection *watch_next(struct watch *watch)
{
    pthread_mutex_lock(&watch->lock);
    // A signal handler cannot wake a condition, so cancelling is polled for.
    while (!watch->first && watch->wanted && !progress_is_cancelled()) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_nsec += CANCEL_POLL_NANOSECONDS;
        until.tv_sec += until.tv_nsec / 1000000000;
        until.tv_nsec %= 1000000000;
        pthread_cond_timedwait(&watch->changed, &watch->lock, &until);
    }
    struct collection *collection = watch->first;
    if (collection) {
        watch->backlog--;
        watch->first = collection->next;
        if (!watch->first)
            watch->last = &watch->first;
    }
    bool is_over = !watch->wanted || progress_is_cancelled();
    pthread_mutex_unlock(&watch->lock);
    if (is_over)
        let_go(watch);
    return collection;
}
