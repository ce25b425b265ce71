#include "target-runtime/src/collect/steps.h"

#include "target-runtime/src/collect/cement.h"
#include "target-runtime/src/mutator/threads.h"
#include "target-runtime/src/probes.h"
#include "target-runtime/src/spaces/large.h"
#include "target-runtime/src/spaces/major.h"
#include "target-runtime/src/spaces/nursery.h"

struct search {
    uintptr_t limit; /* no higher address is a candidate */
    enum trace_mode mode;
    void (*take)(void *candidate, enum trace_mode mode);
};

/*
 * A stack has red zones and dead frames that AddressSanitizer would object to. A thread in a
 * blocking call also goes on writing to its errno and its callers' frames, though never an object's
 * address.
 */
__attribute__((no_sanitize("address", "thread"))) static void
find_candidates(void *context, const void *start, size_t words)
{
    struct search search = *(const struct search *)context;
    const tenure_word *word = start;
    /* A tag in the high bits is dropped. One in the low bits leaves an interior pointer. */
    uint64_t mask = tenure_inline_state.address_mask | 7;
    for (size_t i = 0; i < words; i++) {
        uintptr_t address = word[i] & mask;
        if (address >= tenure_heap.nursery.start && address < search.limit)
            search.take((void *)address, search.mode);
    }
}

static void list_candidate(void *candidate, enum trace_mode mode)
{
    (void)mode;
    if (!tenure_heap.pin_queue_overflowed && TABLE_HAS_ROOM(tenure_heap.pin_queue))
        TABLE_PUSH(tenure_heap.pin_queue, candidate);
    else
        tenure_heap.pin_queue_overflowed = true;
}

static char *containing_object(void *address, char *previous)
{
    if (in_nursery(address))
        return tenure_nursery_find((uintptr_t)address, previous);
    return is_large(address) ? tenure_large_find((uintptr_t)address)
                             : tenure_major_find((uintptr_t)address);
}

/* No old object moves in a minor collection, so there it is merely a root. */
static bool needs_pin(const char *object, enum trace_mode mode)
{
    return mode == TRACE_MAJOR || in_nursery(object);
}

static void resolve_candidates(enum trace_mode mode)
{
    TABLE_SORT(tenure_heap.pin_queue, compare_pointers);
    size_t count = 0;
    char *previous = NULL;
    TABLE_EACH(candidate, tenure_heap.pin_queue) {
        char *object = containing_object(*candidate, previous);
        if (!object || object == previous)
            continue;
        previous = object;
        if (needs_pin(object, mode))
            tenure_heap.pin_queue.items[count++] = object;
        else
            tenure_tracer_root(object);
    }
    tenure_heap.pin_queue.count = count;
}

/* `used` and the asm keep every call, and the one body, under any optimisation. */
__attribute__((noinline, used)) void tenure_pin_queue_ready(void)
{
    __asm__ volatile("nop" ::: "memory");
}

static void pin(char *object)
{
    tenure_heap.stats.objects_pinned++;
    PROBE(obj__pinned, object, size_of(object), descriptor_of(object)->api.name,
          in_nursery(object) ? 0 : 1);
    tenure_tracer_pin(object);
}

/* Slow, but needs no memory. Only an object in the queue can be cemented. */
static void pin_if_unlisted(void *candidate, enum trace_mode mode)
{
    char *object = containing_object(candidate, NULL);
    if (!object || tenure_was_pinned(object))
        return;
    if (!needs_pin(object, mode)) {
        tenure_tracer_root(object);
    } else if (!in_nursery(object)) {
        pin(object);
    } else if (!(header_of(object) & settled_bit())) {
        set_header(object, header_of(object) & ~CEMENT_BITS);
        pin(object);
    }
}

void tenure_pin_all(enum trace_mode mode)
{
    uintptr_t limit = mode == TRACE_MINOR ? tenure_heap.nursery.end : tenure_heap.large.extent.end;
    tenure_heap.pin_queue.count = 0;
    tenure_heap.pin_queue_overflowed = false;
    /* These were all in the queue before, so it has room for them. */
    TABLE_EACH(object, tenure_heap.nursery.cemented)
        if (tenure_cement_holds(*object, mode == TRACE_MAJOR))
            TABLE_PUSH(tenure_heap.pin_queue, *object);
    tenure_each_conservative_range(find_candidates, &(struct search){limit, mode, list_candidate});
    resolve_candidates(mode);
    tenure_pin_queue_ready();
    tenure_cement_begin();
    TABLE_EACH(object, tenure_heap.pin_queue)
        pin(*object);
    if (tenure_heap.pin_queue_overflowed)
        tenure_each_conservative_range(find_candidates,
                                       &(struct search){limit, mode, pin_if_unlisted});
}

bool tenure_was_pinned(const void *object)
{
    return tenure_heap.pin_queue.count &&
           bsearch(&object, tenure_heap.pin_queue.items, tenure_heap.pin_queue.count, sizeof object,
                   compare_pointers);
}
