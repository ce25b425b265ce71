#include "target-runtime/src/collect/tracer.h"

#include <string.h>

#include "target-runtime/src/collect/gray.h"
#include "target-runtime/src/collect/marker.h"
#include "target-runtime/src/records/records.h"
#include "target-runtime/src/spaces/nursery.h"

#define ONE_YEAR (UINT64_C(1) << TENURE_AGE_SHIFT)

static struct tracer_state {
    enum trace_mode mode;
    gray_stack gray;
    struct deferred deferred;
    struct plab plab;
    uint64_t settled;
    uint64_t tenuring_header; /* a header with age bits this high is due to be tenured */
    uintptr_t old_start;
    bool recording;
    bool survivors_overflowed;
    bool major_is_full;
} state;

/* Constant in each copy of the hot loop, so that the compiler drops the other cases. */
struct variant {
    enum trace_mode mode;
    bool compressed;
    bool shades; /* old objects are handed to the marker */
};

void tenure_tracer_init(void)
{
    state = (struct tracer_state){0};
}

void tenure_tracer_begin(enum trace_mode mode)
{
    state = (struct tracer_state){
        .mode = mode,
        .gray = state.gray,
        .deferred = state.deferred,
        .settled = settled_bit(),
        .tenuring_header = (tenure_heap.nursery.tenuring_age - 1) * ONE_YEAR,
        .old_start = tenure_inline_state.old_start,
        .recording = tenure_heap.records.promotions_enabled,
    };
    state.deferred.weak_slots.count = 0;
    state.deferred.ephemerons.count = 0;
}

bool tenure_tracer_end(void)
{
    tenure_nursery_close_plab(&state.plab);
    return !state.major_is_full;
}

TENURE_INLINE bool is_young(const void *address)
{
    return (uintptr_t)address < state.old_start;
}

/* Most objects are a few words, for which a call to memcpy costs more than the copy. */
TENURE_INLINE void copy_object(char *to, const char *from, size_t size)
{
    if (LIKELY(size - 16 <= 16)) {
        memcpy(to, from, 16);
        memcpy(to + size - 16, from + size - 16, 16);
    } else if (size - 32 <= 32) {
        memcpy(to, from, 32);
        memcpy(to + size - 32, from + size - 32, 32);
    } else {
        memcpy(to, from, size);
    }
}

TENURE_INLINE char *move(char *object, char *copy, size_t size, uint64_t new_header)
{
    copy_object(copy, object, size);
    set_header(copy, new_header);
    set_header(object, (uintptr_t)copy | TENURE_FORWARDED);
    const struct tenure_descriptor *descriptor = header_address(new_header);
    if (descriptor->has_references)
        TABLE_PUSH(state.gray, copy);
    return copy;
}

TENURE_INLINE uint64_t aged(uint64_t header)
{
    if ((header & TENURE_AGE_BITS) != TENURE_AGE_BITS)
        header += ONE_YEAR;
    return (header & ~TENURE_SETTLED) | state.settled;
}

static void keep_in_place(char *object)
{
    set_header(object, aged(header_of(object)));
    tenure_nursery_keep(object);
    if (descriptor_of(object)->has_references)
        TABLE_PUSH(state.gray, object);
}

TENURE_INLINE char *move_to_major(char *object, char *slot, size_t size, enum trace_mode mode)
{
    if (mode != TRACE_MINOR)
        block_mark(slot);
    tenure_heap.stats.bytes_tenured += size;
    return move(object, slot, size, header_of(object) & TENURE_CLASS_MASK);
}

TENURE_INLINE char *plab_bump(size_t size)
{
    char *place = state.plab.next;
    if ((uintptr_t)state.plab.end - (uintptr_t)place < size)
        return NULL;
    state.plab.next = place + size;
    return place;
}

static char *try_nursery(char *object, struct tenure_promotion *promotion)
{
    char *place = plab_bump(promotion->size);
    if (!place) {
        place = tenure_nursery_place(&state.plab, promotion->size);
        if (!place) {
            state.survivors_overflowed |= promotion->size <= TENURE_MIN_FRAGMENT_SIZE;
            return NULL;
        }
        bool opened = place == state.plab.start;
        promotion->placement = opened ? TENURE_IN_NEW_PLAB : TENURE_OUTSIDE_PLAB;
        promotion->plab_size = opened ? state.plab.end - place : 0;
    }
    return move(object, place, promotion->size, aged(header_of(object)));
}

static char *try_major(char *object, struct tenure_promotion *promotion)
{
    struct bin *bin = bin_for(promotion->size, promotion->descriptor->has_references, false);
    char *slot = block_pop(bin->current);
    if (!slot) {
        promotion->plab_size = tenure_major_refill(bin);
        slot = block_pop(bin->current);
        if (!slot) {
            state.major_is_full = true;
            return NULL;
        }
        promotion->placement = TENURE_IN_NEW_PLAB;
    }
    promotion->tenured = true;
    return move_to_major(object, slot, promotion->size, state.mode);
}

/* An object for which there is no room anywhere stays where it is, so a collection cannot fail. */
static __attribute__((noinline)) char *promote_slowly(char *object)
{
    uint64_t header = header_of(object);
    struct tenure_promotion promotion = {
        .descriptor = header_address(header),
        .collection = tenure_heap.collection,
        .size = size_of(object),
        .age = (aged(header) & TENURE_AGE_BITS) >> TENURE_AGE_SHIFT,
    };
    char *copy = NULL;
    if ((header & TENURE_AGE_BITS) < state.tenuring_header)
        copy = try_nursery(object, &promotion);
    if (state.survivors_overflowed)
        state.tenuring_header = 0;
    if (!copy)
        copy = try_major(object, &promotion);
    if (!copy)
        copy = try_nursery(object, &promotion);
    if (!copy) {
        keep_in_place(object);
        return object;
    }
    if (state.recording)
        tenure_record_promotion(&promotion);
    return copy;
}

TENURE_INLINE char *promote(char *object, enum trace_mode mode)
{
    uint64_t header = header_of(object);
    if (header & (TENURE_FORWARDED | state.settled))
        return header & TENURE_FORWARDED ? header_address(header) : object;
    if (UNLIKELY(state.recording))
        return promote_slowly(object);
    const struct tenure_descriptor *descriptor = header_address(header);
    size_t size = size_with(object, descriptor);
    if ((header & TENURE_AGE_BITS) < state.tenuring_header) {
        char *place = plab_bump(size);
        if (LIKELY(place))
            return move(object, place, size, aged(header));
    } else {
        char *slot = block_pop(bin_for(size, descriptor->has_references, false)->current);
        if (LIKELY(slot))
            return move_to_major(object, slot, size, mode);
    }
    return promote_slowly(object);
}

TENURE_INLINE void mark_in_place(char *object)
{
    if (block_is_marked(object))
        return;
    block_mark(object);
    if (block_of(object)->has_references)
        TABLE_PUSH(state.gray, object);
}

/* The concurrent marker may have marked the object already; the mark goes with it. */
static __attribute__((noinline)) char *evacuate(char *object)
{
    uint64_t header = header_of(object);
    if (header & TENURE_FORWARDED)
        return header_address(header);
    struct tenure_block *block = block_of(object);
    char *slot = NULL;
    if (block->evacuation == TENURE_EVACUATION_PLANNED)
        slot = tenure_major_take_to_space(&tenure_major_allocator.bins[bin_index_of(block)]);
    if (!slot) {
        block->evacuation = TENURE_EVACUATION_STOPPED;
        mark_in_place(object);
        return object;
    }
    *mark_word(object) &= ~mark_bit(object);
    block_mark(slot);
    tenure_heap.stats.objects_evacuated++;
    return move(object, slot, size_of(object), header);
}

static void mark_large(char *object)
{
    if (large_is_marked(object))
        return;
    large_mark(object);
    if (descriptor_of(object)->has_references)
        TABLE_PUSH(state.gray, object);
}

TENURE_INLINE char *mark(char *object)
{
    if (UNLIKELY(is_large(object)))
        mark_large(object);
    else if (UNLIKELY(block_of(object)->evacuation != TENURE_EVACUATION_NONE))
        return evacuate(object);
    else
        mark_in_place(object);
    return object;
}

TENURE_INLINE void update_slot(void *slot, const char *object, bool compressed)
{
    if (compressed)
        *(tenure_half_word *)slot =
            ((uintptr_t)object - tenure_inline_state.reference_base) >> TENURE_REFERENCE_SHIFT;
    else
        *(tenure_word *)slot = (uintptr_t)object;
}

TENURE_INLINE void visit_slot(void *context, void *slot)
{
    const struct variant *variant = context;
    uintptr_t bits = variant->compressed ? *(tenure_half_word *)slot : *(tenure_word *)slot;
    if (!bits)
        return;
    char *object = (char *)(variant->compressed ? tenure_inline_state.reference_base +
                                                      (bits << TENURE_REFERENCE_SHIFT)
                                                : bits);
    if (is_young(object)) {
        char *copy = promote(object, variant->mode);
        update_slot(slot, copy, variant->compressed);
        if (is_young(copy) && !is_young(slot))
            *card_byte(slot) = 1;
    } else if (variant->mode == TRACE_MAJOR) {
        char *copy = mark(object);
        if (copy != object)
            update_slot(slot, copy, variant->compressed);
    } else if (variant->shades) {
        tenure_marker_shade(object, is_young(slot) ? NULL : slot);
    }
}

TENURE_INLINE void visit_value(tenure_word *slot, bool shades)
{
    char *object = value_object(*slot);
    if (!object)
        return;
    char *copy = object;
    if (is_young(object))
        copy = promote(object, state.mode);
    else if (state.mode == TRACE_MAJOR)
        copy = mark(object);
    else if (shades)
        tenure_marker_shade(object, is_young(slot) ? NULL : slot);
    *slot = value_moved_to(*slot, copy);
    if (is_young(copy) && !is_young(slot))
        *card_byte(slot) = 1;
}

static bool may_die(const char *object)
{
    return object && (is_young(object) || state.mode == TRACE_MAJOR);
}

/* False if there is no memory to list the slot. */
static bool defer(void *slot, tenure_type type)
{
    struct deferred *deferred = &state.deferred;
    bool matters = may_die(special_object(slot, type));
    if (type == TENURE_EPHEMERON) {
        tenure_ephemeron *ephemeron = slot;
        if (!matters && !may_die(value_object(ephemeron->value)))
            return true;
        if (!TABLE_HAS_ROOM(deferred->ephemerons))
            return false;
        TABLE_PUSH(deferred->ephemerons, (struct met_ephemeron){.slots = ephemeron});
    } else if (matters) {
        if (!TABLE_HAS_ROOM(deferred->weak_slots))
            return false;
        TABLE_PUSH(deferred->weak_slots, (struct weak_slot){slot, type});
    }
    return true;
}

static void visit_weak_slot(void *slot, tenure_type type, bool shades)
{
    /* A newly tenured object is born marked, so only a card brings the marker to this slot. */
    if (shades && !is_young(slot))
        *card_byte(slot) = 1;
    if (defer(slot, type))
        return;
    /* Better to keep the objects for one more collection than to fail. */
    if (type == TENURE_WEAK_REFERENCE)
        visit_slot(&(struct variant){state.mode, tenure_heap.compressed, shades}, slot);
    else
        visit_value(slot, shades);
    if (type == TENURE_EPHEMERON)
        visit_value((tenure_word *)slot + 1, shades);
}

TENURE_INLINE void visit_special(void *shades, void *slot, tenure_type type)
{
    if (LIKELY(type == TENURE_VALUE))
        visit_value(slot, *(bool *)shades);
    else
        visit_weak_slot(slot, type, *(bool *)shades);
}

static __attribute__((noinline)) void scan_special(char *object, const char *low, const char *high)
{
    each_special_slot(object, low, high, visit_special, &(bool){state.mode == TRACE_SHADING});
}

static __attribute__((noinline)) void scan_special_on_card(char *object, const char *low,
                                                           const char *high)
{
    each_special_slot(object, low, high, visit_special, &(bool){false});
}

struct deferred *tenure_tracer_deferred(void)
{
    return &state.deferred;
}

/* A copy has just been written, so only marking gains from the prefetching window. */
TENURE_INLINE void drain_as(enum trace_mode mode, bool compressed)
{
    struct variant variant = {mode, compressed, mode == TRACE_SHADING};
    if (mode == TRACE_MAJOR) {
        struct gray_window window = {0};
        for (char *object; (object = gray_next(&state.gray, &window));)
            each_slot(object, visit_slot, &variant, scan_special);
    } else {
        while (state.gray.count)
            each_slot(state.gray.items[--state.gray.count], visit_slot, &variant, scan_special);
    }
}

TENURE_INLINE void drain_at_width(bool compressed)
{
    if (state.mode == TRACE_MINOR)
        drain_as(TRACE_MINOR, compressed);
    else if (state.mode == TRACE_SHADING)
        drain_as(TRACE_SHADING, compressed);
    else
        drain_as(TRACE_MAJOR, compressed);
}

void tenure_tracer_drain(void)
{
    if (tenure_heap.compressed)
        drain_at_width(true);
    else
        drain_at_width(false);
}

void tenure_tracer_drain_watching(void (*watch)(char *object))
{
    struct variant variant = {state.mode, tenure_heap.compressed, state.mode == TRACE_SHADING};
    while (state.gray.count) {
        char *object = state.gray.items[--state.gray.count];
        watch(object);
        each_slot(object, visit_slot, &variant, scan_special);
    }
}

/* What a card's slots refer to in the old generation is left to the worker, outside the pause. */
static void scan_card(struct card card)
{
    struct variant variant = {state.mode, tenure_heap.compressed, false};
    if (state.mode == TRACE_SHADING)
        tenure_marker_remember(card);
    each_card_slot(card, state.mode == TRACE_MAJOR, visit_slot, &variant, scan_special_on_card);
}

void tenure_tracer_cards(void)
{
    tenure_cards_consume(scan_card);
}

void tenure_tracer_pin(char *object)
{
    if (is_young(object)) {
        keep_in_place(object);
        return;
    }
    if (!is_large(object)) {
        struct tenure_block *block = block_of(object);
        block->has_pinned = true;
        if (block->evacuation == TENURE_EVACUATION_PLANNED)
            block->evacuation = TENURE_EVACUATION_STOPPED;
    }
    mark(object);
}

void *tenure_tracer_root(void *object)
{
    if (!in_heap(object))
        return object;
    if (is_young(object))
        return promote(object, state.mode);
    if (state.mode == TRACE_MAJOR)
        return mark(object);
    if (state.mode == TRACE_SHADING)
        tenure_marker_shade(object, NULL);
    return object;
}

void *tenure_tracer_survivor(void *object)
{
    if (!in_heap(object) || !may_die(object))
        return object;
    uint64_t header = header_of(object);
    if (header & TENURE_FORWARDED)
        return header_address(header);
    return (is_young(object) ? header & state.settled : old_is_marked(object)) ? object : NULL;
}
