/*
 * Getting one object to its place in a pause: copying it, or marking it where it is. A thread
 * claims a young object by making its header MOVING, and stores the copy's address there last.
 */
#ifndef TENURE_MOVE_H
#define TENURE_MOVE_H

#include <string.h>

#include "target-runtime/src/collect/cement.h"
#include "target-runtime/src/collect/tracing.h"
#include "target-runtime/src/mutator/tables.h"

#define MOVING TENURE_FORWARDED /* forwarded to nowhere yet */
#define ONE_YEAR (UINT64_C(1) << TENURE_AGE_SHIFT)

/* These two return the object's new address, and queue it if it is still to be scanned. */
char *tenure_promote_slowly(struct tracer *tracer, char *object, uint64_t header);
char *tenure_evacuate(struct tracer *tracer, char *object);
/* Waits for the thread that has claimed the object. */
char *tenure_await_move(char *object);
void tenure_keep_in_place(struct tracer *tracer, char *object, uint64_t header);

/* All but the header. Most objects are a few words, for which calling memcpy costs the most. */
TENURE_INLINE void copy_body(char *to, const char *from, size_t size)
{
    to += sizeof(tenure_object);
    from += sizeof(tenure_object);
    size -= sizeof(tenure_object);
    if (LIKELY(size - 16 <= 16)) {
        memcpy(to, from, 16);
        memcpy(to + size - 16, from + size - 16, 16);
    } else if (size - 32 <= 32) {
        memcpy(to, from, 32);
        memcpy(to + size - 32, from + size - 32, 32);
    } else if (size == 8) {
        memcpy(to, from, 8);
    } else {
        memcpy(to, from, size);
    }
}

TENURE_INLINE void publish_header(void *object, uint64_t header)
{
    __atomic_store_n((tenure_word *)object, header, __ATOMIC_RELEASE);
}

/* Another thread may come upon the copy through a card, so its header and its mark go last. */
TENURE_INLINE void move(const struct tracer *tracer, char *object, char *copy, size_t size,
                        uint64_t new_header, enum trace_mode marks_for)
{
    copy_body(copy, object, size);
    publish_header(copy, new_header);
    /* Under TRACE_SHADING it is marked as its cursor closes, while the marker stands still. */
    if (marks_for == TRACE_MAJOR)
        block_mark(copy, tracer->shared);
    publish_header(object, (uintptr_t)copy | TENURE_FORWARDED);
}

TENURE_INLINE uint64_t aged(uint64_t header)
{
    if ((header & TENURE_AGE_BITS) != TENURE_AGE_BITS)
        header += ONE_YEAR;
    return (header & ~TENURE_SETTLED) | tenure_tracing.settled;
}

TENURE_INLINE char *plab_bump(struct plab *plab, size_t size)
{
    char *place = plab->next;
    if ((uintptr_t)plab->end - (uintptr_t)place < size)
        return NULL;
    plab->next = place + size;
    return place;
}

/* Returns the young object's new address. Sets `to_scan` if the caller is to scan it there. */
TENURE_INLINE char *promote(struct tracer *tracer, char *object, enum trace_mode mode,
                            const struct tenure_descriptor **to_scan)
{
    uint64_t header = __atomic_load_n((tenure_word *)object, __ATOMIC_ACQUIRE);
    if (header & (TENURE_FORWARDED | tenure_tracing.settled)) {
        if (UNLIKELY(header == MOVING))
            return tenure_await_move(object);
        return header & TENURE_FORWARDED ? header_address(header) : object;
    }
    uint64_t expected = header;
    if (tracer->shared &&
        UNLIKELY(!__atomic_compare_exchange_n((tenure_word *)object, &expected, MOVING, false,
                                              __ATOMIC_RELAXED, __ATOMIC_RELAXED)))
        return tenure_await_move(object);
    if (UNLIKELY(header & tenure_tracing.unusual))
        return tenure_promote_slowly(tracer, object, header);

    /* What was allocated together tends to survive together. */
    __builtin_prefetch(object + 6 * CACHE_LINE_SIZE, 1);
    const struct tenure_descriptor *descriptor = header_address(header);
    size_t size = size_with(object, descriptor);
    char *copy;
    if ((header & TENURE_AGE_BITS) < tracer->tenuring_header) {
        copy = plab_bump(&tracer->plab, size);
        if (UNLIKELY(!copy))
            return tenure_promote_slowly(tracer, object, header);
        move(tracer, object, copy, size, aged(header & ~CEMENT_BITS), TRACE_MINOR);
    } else {
        copy =
            cursor_take(&tracer->cursors[bin_index_for(size, descriptor->has_references, false)]);
        if (UNLIKELY(!copy))
            return tenure_promote_slowly(tracer, object, header);
        __builtin_prefetch(copy + 8 * CACHE_LINE_SIZE, 1);
        tracer->bytes_tenured += size;
        move(tracer, object, copy, size, (uintptr_t)descriptor, mode);
    }
    *to_scan = descriptor;
    return copy;
}

TENURE_INLINE void mark_in_place(struct tracer *tracer, char *object)
{
    if (!block_is_marked(object) && block_mark(object, tracer->shared) &&
        block_has_flag(object, MARKS_HAS_REFERENCES))
        push_work(tracer, object, WORK_OBJECT);
}

/* Returns the old object's new address, and queues it if it is still to be scanned. */
TENURE_INLINE char *mark(struct tracer *tracer, char *object)
{
    if (UNLIKELY(is_large(object))) {
        if (!large_is_marked(object) && large_mark(object) && descriptor_of(object)->has_references)
            push_work(tracer, object, WORK_OBJECT);
    } else if (UNLIKELY(tenure_tracing.evacuating) && block_has_flag(object, MARKS_EVACUATING)) {
        return tenure_evacuate(tracer, object);
    } else {
        mark_in_place(tracer, object);
    }
    return object;
}

#endif
