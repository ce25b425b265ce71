#include "target-runtime/src/collect/move.h"

#include <sched.h>

#include "target-runtime/src/records/records.h"

char *tenure_await_move(char *object)
{
    enum {
        SPINS = 200
    };
    uint64_t header;
    for (size_t i = 0;
         (header = __atomic_load_n((tenure_word *)object, __ATOMIC_ACQUIRE)) == MOVING; i++) {
        if (i < SPINS)
            arch_relax();
        else
            sched_yield();
    }
    return header & TENURE_FORWARDED ? header_address(header) : object;
}

static char *queued(struct tracer *tracer, char *object)
{
    if (descriptor_of(object)->has_references)
        push_work(tracer, object, WORK_OBJECT);
    return object;
}

void tenure_keep_in_place(struct tracer *tracer, char *object, uint64_t header)
{
    publish_header(object, aged(header));
    lock_if_shared(tracer);
    tenure_nursery_keep(object);
    unlock_if_shared(tracer);
    queued(tracer, object);
}

static char *place_in_nursery(struct tracer *tracer, struct tenure_promotion *promotion)
{
    struct plab *plab = &tracer->plab;
    char *place = plab_bump(plab, promotion->size);
    if (place)
        return place;
    lock_if_shared(tracer);
    place = tenure_nursery_place(plab, promotion->size);
    unlock_if_shared(tracer);
    if (place) {
        bool opened = place == plab->start;
        promotion->placement = opened ? TENURE_IN_NEW_PLAB : TENURE_OUTSIDE_PLAB;
        promotion->plab_size = opened ? plab->end - place : 0;
    } else if (promotion->size <= TENURE_MIN_FRAGMENT_SIZE) {
        tracer->tenuring_header = 0; /* the room for survivors is used up */
    }
    return place;
}

static char *place_in_major(struct tracer *tracer, struct tenure_promotion *promotion, size_t extra)
{
    size_t bin =
        bin_index_for(promotion->size + extra, promotion->descriptor->has_references, false);
    struct block_cursor *cursor = &tracer->cursors[bin];
    char *slot = cursor_take(cursor);
    if (!slot && tenure_major_open(cursor, bin, &promotion->plab_size))
        slot = cursor_take(cursor);
    if (!slot) {
        __atomic_store_n(&tenure_tracing.major_is_full, true, __ATOMIC_RELAXED);
        return NULL;
    }
    if (promotion->plab_size)
        promotion->placement = TENURE_IN_NEW_PLAB;
    promotion->tenured = true;
    tracer->bytes_tenured += promotion->size;
    return slot;
}

/* Writes the hash of an object that has one. */
static uint64_t header_in_block(const char *object, uint64_t header, char *copy)
{
    return header & HASH_TAKEN ? tenure_hash_move(object, header, copy)
                               : header & TENURE_CLASS_MASK;
}

/* An object for which there is no room anywhere stays where it is, so a collection cannot fail. */
char *tenure_promote_slowly(struct tracer *tracer, char *object, uint64_t header)
{
    header &= ~CEMENT_BITS;
    struct tenure_promotion promotion = {
        .descriptor = header_address(header),
        .collection = tenure_heap.collection,
        .size = size_with(object, header_address(header)),
        .age = (aged(header) & TENURE_AGE_BITS) >> TENURE_AGE_SHIFT,
    };
    char *copy = NULL;
    size_t extra = room_for_hash(header); /* which only a block has */
    if (!extra && (header & TENURE_AGE_BITS) < tracer->tenuring_header)
        copy = place_in_nursery(tracer, &promotion);
    if (!copy)
        copy = place_in_major(tracer, &promotion, extra);
    if (!copy && !extra)
        copy = place_in_nursery(tracer, &promotion);
    if (!copy) {
        tenure_keep_in_place(tracer, object, header);
        return object;
    }
    if (promotion.tenured)
        move(tracer, object, copy, promotion.size, header_in_block(object, header, copy),
             tenure_tracing.mode);
    else
        move(tracer, object, copy, promotion.size, aged(header), TRACE_MINOR);
    if (tenure_tracing.recording)
        tenure_record_promotion(&promotion);
    return queued(tracer, copy);
}

/* NULL if the object stays. */
static char *move_to_space(struct tracer *tracer, char *object)
{
    struct tenure_block *block = block_of(object);
    if (block->evacuation != TENURE_EVACUATION_PLANNED)
        return NULL;
    uint64_t header = header_of(object);
    size_t size = size_of(object);
    char *copy = tenure_major_take_to_space(
        bin_index_for(size + room_for_hash(header), block->has_references, false));
    if (!copy) {
        block->evacuation = TENURE_EVACUATION_STOPPED;
        return NULL;
    }
    move(tracer, object, copy, size, header_in_block(object, header, copy), TRACE_MAJOR);
    tenure_heap.stats.objects_evacuated++;
    return queued(tracer, copy);
}

static char *forwarding_address(const char *object)
{
    uint64_t header = __atomic_load_n((const tenure_word *)object, __ATOMIC_ACQUIRE);
    return header & TENURE_FORWARDED ? header_address(header) : NULL;
}

char *tenure_evacuate(struct tracer *tracer, char *object)
{
    char *copy = forwarding_address(object);
    if (copy)
        return copy;
    lock_if_shared(tracer);
    copy = forwarding_address(object);
    if (!copy)
        copy = move_to_space(tracer, object);
    unlock_if_shared(tracer);
    if (copy)
        return copy;
    mark_in_place(tracer, object);
    return object;
}
