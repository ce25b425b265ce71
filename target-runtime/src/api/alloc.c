/* Allocation when the inline path fails: a new TLAB, a block, a large object, or a collection. */
#include <string.h>

#include "target-runtime/src/collect/collect.h"
#include "target-runtime/src/collect/policy.h"
#include "target-runtime/src/records/hooks.h"
#include "target-runtime/src/records/records.h"
#include "target-runtime/src/spaces/large.h"
#include "target-runtime/src/spaces/major.h"
#include "target-runtime/src/spaces/nursery.h"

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
    if (!wants_nursery(request) || thread->next + request->size > request->mutator->tlab_end)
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
    tenure_buffer_taken(request->descriptor, request->size, mutator->retired_tlab_bytes, size);
    memset((void *)mutator->api.next, 0, size);
    /* A limit of 0 sends every allocation here to be recorded, at no cost to the inline path. */
    mutator->api.limit = records_allocations() ? 0 : mutator->tlab_end;
    return place_in_tlab(request);
}

/* Releases the lock if it succeeds. */
static void *place(const struct request *request)
{
    void *object = wants_nursery(request) ? place_in_new_tlab(request) : NULL;
    if (object)
        return object;
    bool large = request->size > TENURE_MAX_SMALL_SIZE;
    object = large ? tenure_large_alloc(request->descriptor, request->length)
                   : tenure_major_alloc(request->descriptor, request->length, request->fixed);
    if (!object)
        return NULL;
    if (wants_nursery(request)) {
        tenure_heap.nursery.degraded = true;
        tenure_heap.stats.bytes_degraded += request->size;
    }
    tenure_policy_note_allocation(request->size, large ? TENURE_SPACE_LARGE : TENURE_SPACE_MAJOR);
    tenure_unlock();
    tenure_old_object_placed(request->descriptor, request->size, request->mutator->old_objects++);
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

static void *allocate(tenure_thread *thread, const tenure_class *klass, size_t length, bool fixed,
                      const struct caller *caller)
{
    if (length > (klass->element_size ? UINT32_MAX : 0)) {
        tenure_fail("%s cannot have %zu elements", klass->name, length);
        return NULL;
    }
    const struct tenure_descriptor *descriptor = header_address(klass->header);
    struct request request = {mutator_of(thread), descriptor, length,
                              instance_size(descriptor, length), fixed};
    void *object = request.mutator->state == TENURE_THREAD_RUNNING ? place_in_tlab(&request) : NULL;
    if (!object && request.size <= tenure_heap.max_heap_size)
        object = place_or_collect(&request, caller);
    if (!object)
        report_failure(&request);
    else if (records_allocations())
        tenure_record_allocation(request.mutator, object);
    return object;
}

SAFEPOINT_ENTRY(tenure_alloc_slow);
CALLED_FROM_ENTRY static void *tenure_alloc_slow_from(tenure_thread *thread,
                                                      const tenure_class *klass, size_t length,
                                                      const struct caller *caller)
{
    return allocate(thread, klass, length, false, caller);
}

SAFEPOINT_ENTRY(tenure_alloc_fixed);
CALLED_FROM_ENTRY static void *tenure_alloc_fixed_from(tenure_thread *thread,
                                                       const tenure_class *klass, size_t length,
                                                       const struct caller *caller)
{
    return allocate(thread, klass, length, true, caller);
}
