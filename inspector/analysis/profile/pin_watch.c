#include "inspector/analysis/profile/pin_watch.h"

#include "inspector/access/process/breakpoint.h"
#include "inspector/analysis/errors.h"
#include "inspector/analysis/roots/pins.h"
#include "inspector/model/probes.h"
#include "support/clock.h"
#include "support/group.h"
#include "support/parallel.h"

enum {
    MAX_BACKLOG = 1024,
    CANCEL_POLL_NANOSECONDS = 50000000
};

struct watch {
    struct decoder *decoder;
    struct breakpoint *breakpoint;
    uint64_t unseen; // after the last one that was queued
    bool has_missed;

    pthread_mutex_t decoder_lock; // guards the decoder and the next two
    uint64_t latest;              // the number of the last collection that was queued
    bool has_dropped;             // some since, because the output was not being read

    // Of the collections given out so far. The names outlast the collections that they came from.
    uint64_t given;
    class_tally_list totals;
    struct map total_numbers;
    struct arena names;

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
    collection->time_ns = clock_calendar_nanoseconds();
    collection->number = queue->collection;
    collection->generation = queue->generation;
    struct heap *heap = collection->heap = heap_create(decoder);
    struct error error;
    if (!decoder->operations->read_spaces(decoder, heap, &error)) {
        heap_add_gap(heap, "%s", error.cause);
        return collection;
    }
    if (queue->has_overflowed)
        heap_add_gap(heap, PIN_QUEUE_OVERFLOW_GAP);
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
    pthread_mutex_lock(&watch->decoder_lock);
    reader_forget(decoder->reader);
    bool is_collection = is_wanted && decoder->operations->read_pin_queue(decoder, &queue);
    struct collection *collection =
        is_collection && has_room ? read_collection(decoder, &queue) : NULL;
    vector_free(&queue.addresses);
    if (is_collection)
        watch->has_dropped = !has_room;
    if (collection) {
        if (queue.collection > watch->latest + 1)
            heap_add_gap(collection->heap, "%" PRIu64 " collections before this one passed unseen",
                         queue.collection - watch->latest - 1);
        watch->latest = queue.collection;
    }
    pthread_mutex_unlock(&watch->decoder_lock);
    if (!collection)
        return;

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

static struct collector_counts read_counts(struct watch *watch)
{
    reader_forget(watch->decoder->reader);
    return watch->decoder->operations->probes->read_counts(watch->decoder);
}

struct watch *watch_start(struct decoder *decoder, uint64_t most, struct error *error)
{
    if (!decoder->operations->pinning_done_function) {
        error_raise(error, ERROR_NOT_IN_RUNTIME,
                    "this collector moves nothing, so it has no pins to watch");
        return NULL;
    }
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
    pthread_mutex_init(&watch->decoder_lock, NULL);
    watch->latest = UINT64_MAX - 1;
    pthread_cond_init(&watch->changed, NULL);
    watch->breakpoint =
        breakpoint_set(decoder->target, function, on_collection, on_gone, watch, error);
    if (!watch->breakpoint) {
        watch_stop(watch);
        return NULL;
    }
    // Only a collection that begins from now on is sure to be seen.
    pthread_mutex_lock(&watch->decoder_lock);
    watch->latest = min_u64(watch->latest, read_counts(watch).collections);
    pthread_mutex_unlock(&watch->decoder_lock);
    return watch;
}

static void let_go(struct watch *watch)
{
    if (!watch->breakpoint)
        return;
    // The collector's own count also shows what a thread did while its breakpoint was off.
    pthread_mutex_lock(&watch->decoder_lock);
    struct collector_counts counts = read_counts(watch);
    pthread_mutex_unlock(&watch->decoder_lock);
    pthread_mutex_lock(&watch->lock);
    bool wants_more = watch->wanted;
    pthread_mutex_unlock(&watch->lock);
    watch->has_missed = breakpoint_misses(watch->breakpoint) > 0;
    breakpoint_remove(watch->breakpoint);
    if (wants_more && counts.collections > watch->latest + counts.is_collecting)
        watch->unseen = counts.collections - counts.is_collecting - watch->latest;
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
    vector_free(&watch->totals);
    map_free(&watch->total_numbers);
    arena_free(&watch->names);
    pthread_cond_destroy(&watch->changed);
    pthread_mutex_destroy(&watch->decoder_lock);
    pthread_mutex_destroy(&watch->lock);
    free(watch);
}

bool watch_was_whole(const struct watch *watch, uint64_t *unseen)
{
    *unseen = watch->unseen;
    return !watch->has_missed && !watch->unseen && !watch->has_dropped;
}

static void add_to_totals(struct watch *watch, const struct collection *collection)
{
    class_tally_list classes = objects_by_class(collection->heap, &collection->pins);
    VECTOR_EACH(class, &classes) {
        struct class_tally *total =
            vector_group(&watch->totals, &watch->total_numbers, hash_text(class->name));
        if (!total->name)
            total->name = arena_format(&watch->names, "%s", class->name);
        tally_add(&total->tally, class->tally);
    }
    vector_free(&classes);
    watch->given++;
}

static int compare_by_count(const void *a, const void *b)
{
    const struct class_tally *left = a, *right = b;
    int order = compare_u64(right->tally.count, left->tally.count);
    return order ? order : compare_class_tallies(a, b);
}

const class_tally_list *watch_totals(struct watch *watch, uint64_t *collections)
{
    vector_sort(&watch->totals, compare_by_count);
    *collections = watch->given;
    return &watch->totals;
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
    if (collection)
        add_to_totals(watch, collection);
    return collection;
}
