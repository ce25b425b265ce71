/* Allocation when the inline path fails: a new TLAB, a block, a large object, or a collection. */
#include <string.h>

#include "target-runtime/src/collect/collect.h"
#include "target-runtime/src/collect/marking.h"
#include "target-runtime/src/collect/own_threads.h"
#include "target-runtime/src/collect/policy.h"
#include "target-runtime/src/records/hooks.h"
#include "target-runtime/src/records/records.h"
#include "target-runtime/src/spaces/large.h"
#include "target-runtime/src/spaces/major.h"
#include "target-runtime/src/spaces/nursery.h"
#include "target-runtime/src/spaces/pretenuring.h"

struct request {
    struct tenure_mutator *mutator;
    const struct tenure_descriptor *descriptor;
    size_t length;
    size_t size;
    bool fixed;
};

static bool records_allocations(void)
{
    return tenure_heap.records.sites_enabled || tenure_heap.records.trace_enabled;
}

static bool wants_nursery(const struct request *request)
{
    return !request->fixed && request->size <= TENURE_MAX_SMALL_SIZE;
}

static void *place_in_tlab(const struct request *request)
{
    tenure_thread *thread = &request->mutator->api;
    if (thread->next + request->size > request->mutator->tlab_end)
        return NULL;
    initialize_object((void *)thread->next, request->descriptor, request->length);
    return tenure_publish(thread, thread->next, request->size);
}

/* The lock is dropped for the zeroing; no pause can start, since this thread is running. */
static void *place_in_new_tlab(const struct request *request)
{
    struct tenure_mutator *mutator = request->mutator;
    size_t size = tenure_nursery_refill(mutator, request->size);
    if (!size)
        return NULL;
    tenure_policy_note_allocation(size, TENURE_SPACE_NURSERY);
    tenure_unlock();
    if (tenure_hook_is_due(&mutator->buffer_pace))
        tenure_buffer_taken(request->descriptor, request->size, mutator->retired_tlab_bytes, size);
    memset((void *)mutator->api.next, 0, size);
    /* A limit of 0 sends every allocation here to be recorded, at no cost to the inline path. */
    mutator->api.limit = records_allocations() ? 0 : mutator->tlab_end;
    return place_in_tlab(request);
}

/* A fork may cut the thread off anywhere, so a slot counts as taken only once it has a header. */
TENURE_INLINE void *place_at_cursor(struct block_cursor *cursor, const struct request *request)
{
    char *object = cursor->next;
    request->mutator->cursors->left_of_round -= request->size;
    initialize_object(object, request->descriptor, request->length);
    cursor->next = object + cursor->slot_size;
    return object;
}

TENURE_INLINE size_t bin_for(const struct request *request)
{
    return bin_index_for(request->size, request->descriptor->has_references, false);
}

static void *place_in_open_block(const struct request *request)
{
    struct tenure_mutator *mutator = request->mutator;
    struct block_cursor *cursor = &mutator->cursors->of_bin[bin_for(request)];
    if (!cursor_has_slot(cursor))
        return NULL;
    if (request->size > mutator->cursors->left_of_round) {
        tenure_pretenuring_next_round(mutator, request->size);
        if (tenure_hook_is_due(&mutator->buffer_pace))
            tenure_buffer_taken(request->descriptor, request->size,
                                mutator->retired_tlab_bytes +
                                    (mutator->api.next - mutator->tlab_start),
                                mutator->cursors->round_size);
    }
    return place_at_cursor(cursor, request);
}

static void *place_without_lock(const struct request *request)
{
    if (request->mutator->state != TENURE_THREAD_RUNNING || !wants_nursery(request))
        return NULL;
    return request->mutator->cursors ? place_in_open_block(request) : place_in_tlab(request);
}

static bool open_block(const struct request *request, struct block_cursor *cursor)
{
    uint32_t opened = 0;
    if (!tenure_major_open(cursor, bin_for(request), &opened))
        return false;
    tenure_policy_note_pretenuring(opened);
    return true;
}

/* As for a TLAB, the zeroing needs no lock. */
static void *place_in_new_block(const struct request *request)
{
    struct block_cursor *cursor = &request->mutator->cursors->of_bin[bin_for(request)];
    /* It need not be, if the thread has jumped out of a blocking call. */
    bool is_full = !cursor_has_slot(cursor);
    if (is_full && !open_block(request, cursor))
        return NULL;
    bool marks = tenure_marking_is_open();
    tenure_unlock();
    if (is_full)
        tenure_cursor_clear_slots(cursor, marks);
    return place_in_open_block(request);
}

static void *place_in_new_buffer(const struct request *request)
{
    struct tenure_mutator *mutator = request->mutator;
    if (!mutator->cursors && !records_allocations() && tenure_policy_pretenures(mutator))
        tenure_pretenuring_start(mutator);
    void *object = mutator->cursors ? place_in_new_block(request) : NULL;
    if (object)
        return object;
    /* The old generation is full, but the nursery may not be. */
    if (mutator->cursors) {
        tenure_heap.nursery.bytes_to_pretenure = 0;
        tenure_pretenuring_leave(mutator);
    }
    return place_in_new_tlab(request);
}

static void *place_large(const struct request *request)
{
    size_t committed = committed_bytes();
    char *object = tenure_large_alloc(request->descriptor, request->length);
    if (object && request->descriptor->has_references && committed_bytes() > committed)
        tenure_pager_populate_table(object, request->size);
    return object;
}

/* Releases the lock if it succeeds. */
static void *place(const struct request *request)
{
    void *object = wants_nursery(request) ? place_in_new_buffer(request) : NULL;
    if (object)
        return object;
    bool large = request->size > TENURE_MAX_SMALL_SIZE;
    object = large ? place_large(request)
                   : tenure_major_alloc(request->descriptor, request->length, request->fixed);
    if (!object)
        return NULL;
    if (wants_nursery(request)) {
        tenure_heap.nursery.degraded = true;
        tenure_heap.stats.bytes_degraded += request->size;
    }
    tenure_policy_note_allocation(request->size, large ? TENURE_SPACE_LARGE : TENURE_SPACE_MAJOR);
    tenure_unlock();
    uint64_t earlier = request->mutator->old_objects++;
    if (tenure_hook_is_due(&request->mutator->old_object_pace))
        tenure_old_object_placed(request->descriptor, request->size, earlier);
    return object;
}

static void *place_or_collect(const struct request *request, const struct caller *caller)
{
    struct tenure_mutator *mutator = tenure_enter(&request->mutator->api, caller);
    tenure_collect_if_due(mutator, request->size, wants_nursery(request));
    void *object = place(request);
    /* A collection frees blocks only after it has tenured and evacuated, so a second may help. */
    for (int attempt = 0; !object && attempt < 2; attempt++) {
        tenure_collect_fully(mutator);
        object = place(request);
    }
    if (!object)
        tenure_unlock();
    return object;
}

static void report_failure(const struct request *request)
{
    const char *name = request->descriptor->api.name;
    tenure_lock();
    size_t used = used_bytes();
    tenure_unlock();
    /* Rounding and a large object's cards make it take a little more than its size. */
    if (used + request->size + request->size / 256 + TENURE_BLOCK_SIZE > tenure_heap.max_heap_size)
        tenure_fail("out of memory for %zu bytes of %s; the heap's limit is %zu bytes, set by %s",
                    request->size, name, tenure_heap.max_heap_size, tenure_heap.limit_source);
    else
        tenure_fail("out of memory for %zu bytes of %s; the system gives no more to a heap of %zu "
                    "bytes (see ulimit -d and -v)",
                    request->size, name, used);
}

static __attribute__((noinline)) void *allocate(tenure_thread *thread, const tenure_class *klass,
                                                size_t length, bool fixed,
                                                const struct caller *caller)
{
    if (length > (klass->element_size ? UINT32_MAX : 0)) {
        tenure_fail("%s cannot have %zu elements", klass->name, length);
        return NULL;
    }
    const struct tenure_descriptor *descriptor = header_address(klass->header);
    struct request request = {mutator_of(thread), descriptor, length,
                              instance_size(descriptor, length), fixed};
    void *object = place_without_lock(&request);
    if (!object && request.size <= tenure_heap.max_heap_size)
        object = place_or_collect(&request, caller);
    if (!object)
        report_failure(&request);
    else if (records_allocations())
        tenure_record_allocation(request.mutator, object);
    return object;
}

/* While a thread pretenures, every object comes this way. NULL unless it is a matter of a bump. */
static inline void *pretenure_quickly(struct tenure_mutator *mutator, const tenure_class *klass,
                                      size_t length)
{
    struct tenure_cursors *cursors = mutator->cursors;
    if (!cursors || mutator->state != TENURE_THREAD_RUNNING)
        return NULL;
    const struct tenure_descriptor *descriptor =
        (const void *)((const char *)klass - offsetof(struct tenure_descriptor, api));
    struct request request = {mutator, descriptor, length, klass->bump, false};
    size_t bin = descriptor->bin;
    if (klass->element_size) {
        request.size = instance_size(descriptor, length);
        if (UNLIKELY((length | request.size) > TENURE_MAX_SMALL_SIZE))
            return NULL;
        bin = bin_for(&request);
    } else if (UNLIKELY(length)) {
        return NULL;
    }
    struct block_cursor *cursor = &cursors->of_bin[bin];
    if (UNLIKELY(cursor->next == cursor->end || request.size > cursors->left_of_round))
        return NULL;
    return place_at_cursor(cursor, &request);
}

__attribute__((visibility("hidden"))) void *
tenure_alloc_entry(tenure_thread *thread, const tenure_class *klass, size_t length);
__asm__(".hidden tenure_alloc_entry");
SAFEPOINT_ENTRY(tenure_alloc_entry);
CALLED_FROM_ENTRY static void *tenure_alloc_entry_from(tenure_thread *thread,
                                                       const tenure_class *klass, size_t length,
                                                       const struct caller *caller)
{
    return allocate(thread, klass, length, false, caller);
}

/* Saving the registers would double the cost of pretenuring, so that comes before the entry. */
ENDS_IN_JUMP void *tenure_alloc_slow(tenure_thread *thread, const tenure_class *klass,
                                     size_t length)
{
    void *object = pretenure_quickly(mutator_of(thread), klass, length);
    if (LIKELY(object))
        return object;
    JUMP_TO tenure_alloc_entry(thread, klass, length);
}

SAFEPOINT_ENTRY(tenure_alloc_fixed);
CALLED_FROM_ENTRY static void *tenure_alloc_fixed_from(tenure_thread *thread,
                                                       const tenure_class *klass, size_t length,
                                                       const struct caller *caller)
{
    return allocate(thread, klass, length, true, caller);
}
