/* The state that the parts of the tracer share: one of it for the pause, and one for each thread.
 */
#ifndef TENURE_TRACING_H
#define TENURE_TRACING_H

#include "target-runtime/src/collect/filter.h"
#include "target-runtime/src/collect/own_threads.h"
#include "target-runtime/src/collect/tracer.h"
#include "target-runtime/src/spaces/cards.h"
#include "target-runtime/src/spaces/nursery.h"

/* An item of work is an address with one of these in its low bits. */
enum work_kind {
    WORK_REFERENCE, /* a slot that referred to a young object when it was queued */
    WORK_VALUE,     /* likewise, with a tagged value */
    WORK_OBJECT,    /* an object that has reached its place, and is still to be scanned */
    WORK_STRIPS,    /* not an address: see strip_set_item() */
    WORK_KIND_MASK = 3
};

/* An old object that a minor collection met, for the concurrent marker. */
struct shading {
    char *object;
    void *slot; /* NULL if it is young */
};

struct tracer {
    work_stack work;
    bool shared;              /* other threads are tracing too, so claims must be atomic */
    uint64_t tenuring_header; /* a header with age bits this high is due to be tenured */
    size_t bytes_tenured;
    struct plab plab;
    TENURE_TABLE(struct shading) shadings;
    group_list deferred[WEAK_TYPES]; /* left for weak.c to decide; a slot may be listed twice */
    struct block_cursor cursors[BINS];
} __attribute__((aligned(CACHE_LINE_SIZE)));

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the lock has its own cache line
struct tracing {
    enum trace_mode mode;
    uint64_t settled;
    uintptr_t old_start;
    uint64_t unusual; /* a header with any of these bits is promoted slowly */
    bool recording;
    bool evacuating;

    /* Guards the rest, the nursery's free space, and the blocks that are being evacuated. */
    _Alignas(CACHE_LINE_SIZE) pthread_mutex_t lock;
    bool major_is_full;
    bool overflowed; /* a stack could not grow, so some objects must be scanned again */
};

extern struct tracing tenure_tracing __attribute__((visibility("hidden")));

/* True of NULL too. */
TENURE_INLINE bool is_young(const void *address)
{
    return (uintptr_t)address < tenure_tracing.old_start;
}

/* After a drain: the new address of an object in the heap, or NULL if it is found dead. */
TENURE_INLINE char *survivor_of(char *object)
{
    if (!is_young(object)) {
        if (tenure_tracing.mode != TRACE_MAJOR || old_is_marked(object))
            return object;
        if (!tenure_tracing.evacuating || is_large(object) ||
            !block_has_flag(object, MARKS_EVACUATING))
            return NULL;
    }
    uint64_t header = header_of(object);
    if (header & TENURE_FORWARDED)
        return header_address(header);
    return header & tenure_tracing.settled ? object : NULL;
}

/* What one of the threads has met of a weak type. Complete after a drain. */
group_list *tenure_tracer_deferred(size_t member, tenure_type type);

TENURE_INLINE void lock_if_shared(const struct tracer *tracer)
{
    if (tracer->shared)
        pthread_mutex_lock(&tenure_tracing.lock);
}

TENURE_INLINE void unlock_if_shared(const struct tracer *tracer)
{
    if (tracer->shared)
        pthread_mutex_unlock(&tenure_tracing.lock);
}

/* The members in the upper half, and the set's number in the reservation above the kind. */
TENURE_INLINE uintptr_t strip_set_item(struct strip_set set)
{
    uintptr_t number = ((uintptr_t)set.start - tenure_tracing.old_start) / SET_SIZE;
    return (uintptr_t)set.members << 32 | number << 2 | WORK_STRIPS;
}

TENURE_INLINE struct strip_set strip_set_of(uintptr_t item)
{
    uintptr_t number = (uint32_t)item >> 2;
    return (struct strip_set){(char *)(tenure_tracing.old_start + number * SET_SIZE),
                              (uint32_t)(item >> 32)};
}

/* Grows the stack. Failing that, leaves the item to be found again through cards or the nursery. */
void tenure_push_slowly(struct tracer *tracer, uintptr_t item);

/* Turns over all above the first `count` items, so that they are taken in the order pushed. */
TENURE_INLINE void reverse_from(work_stack *stack, size_t count)
{
    for (uintptr_t *low = stack->items + count, *high = stack->items + stack->count;
         high - low > 1;) {
        uintptr_t item = *low;
        *low++ = *--high;
        *high = item;
    }
}

TENURE_INLINE void push_item(struct tracer *tracer, uintptr_t item)
{
    if (LIKELY(tracer->work.count < tracer->work.capacity))
        tracer->work.items[tracer->work.count++] = item;
    else
        tenure_push_slowly(tracer, item);
}

TENURE_INLINE void push_work(struct tracer *tracer, const void *address, enum work_kind kind)
{
    push_item(tracer, (uintptr_t)address | kind);
}

/* The loop that takes items of work off a tracer's stack. */
/* Does a few hundred items, or a batch of cards. */
void tenure_drain_some(struct tracer *tracer);
/* Does one item, and if that is an object to scan, shows it to `watch` first. */
void tenure_drain_one(struct tracer *tracer, void (*watch)(char *object));

#endif
