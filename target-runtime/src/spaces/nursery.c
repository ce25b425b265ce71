#include "target-runtime/src/spaces/nursery.h"

#include <string.h>

#include "target-runtime/src/records/probes.h"

#define TLAB_SIZE (32 * KIB)
#define PLAB_SIZE (16 * KIB)
#define SURVIVOR_SHARE 8   /* this fraction of the window is kept for the next survivors */
#define PLAB_WASTE_SHARE 8 /* a survivor larger than this fraction of a PLAB goes outside it */

typedef TENURE_TABLE(struct tenure_range) range_table;

static struct tenure_descriptor filler = {
    .api = {.base_size = sizeof(tenure_array), .element_size = 8, .name = "(filler)"},
    .element_type = TENURE_UINT64,
};

static struct nursery_state {
    range_table occupied; /* each holds adjacent objects from its start, then perhaps zeros */
    range_table kept;     /* what will be occupied after this collection */
    size_t free_bytes;
    size_t survivor_room; /* what the next collection may still fill */
    /* Next-fit cursors. Larger requests have their own, so as not to waste small fragments. */
    size_t small_cursor;
    size_t medium_cursor;
    uint32_t random;
} state;

static size_t range_size(const struct tenure_range *range)
{
    return range->end - range->start;
}

static int compare_ranges(const void *a, const void *b)
{
    return compare_words(((const struct tenure_range *)a)->start,
                         ((const struct tenure_range *)b)->start);
}

void tenure_nursery_init(void)
{
    struct tenure_nursery *nursery = &tenure_heap.nursery;
    size_t size = nursery_size();
    state = (struct nursery_state){0};
    filler.api.header = (uintptr_t)&filler;
    nursery->filler = &filler;
    nursery->min_fragment_size = TENURE_MIN_FRAGMENT_SIZE;
    nursery->tlab_size = min_size(TLAB_SIZE, size / 32);
    nursery->plab_size = min_size(PLAB_SIZE, size / 32);
    tenure_nursery_sweep();
}

static struct tenure_range *find_fragment(size_t size)
{
    size_t *cursor = size <= TENURE_MIN_FRAGMENT_SIZE ? &state.small_cursor : &state.medium_cursor;
    for (; *cursor < tenure_heap.nursery.fragments.count; ++*cursor) {
        struct tenure_range *fragment = &tenure_heap.nursery.fragments.items[*cursor];
        if (range_size(fragment) >= size)
            return fragment;
    }
    return NULL;
}

/* Takes a remainder along rather than leave one too small to use. */
static struct tenure_range front_of(const struct tenure_range *fragment, size_t wanted)
{
    if (range_size(fragment) < wanted + TENURE_MIN_FRAGMENT_SIZE)
        return *fragment;
    return (struct tenure_range){.start = fragment->start, .end = fragment->start + wanted};
}

static void consume(struct tenure_range *fragment, size_t size)
{
    PUBLISH(fragment->start, fragment->start + size);
    state.free_bytes -= size;
}

bool tenure_nursery_has_room(size_t size)
{
    return state.free_bytes > tenure_heap.nursery.survivor_reserve && find_fragment(size);
}

/* With one size, a loop would always run out of room at the same allocation, and a profiler that
 * samples refills would see no other. Sizes vary by an eighth either way and make up for the last
 * TLAB's unused tail, so that each allocated byte is as likely as any other to cause a refill. */
static size_t next_tlab_size(const struct tenure_mutator *mutator)
{
    uint64_t usual = tenure_heap.nursery.tlab_size;
    state.random = state.random * 1664525 + 1013904223;
    uint64_t tail = min_size(mutator->tlab_end - mutator->api.next, TENURE_MAX_SMALL_SIZE);
    return round_up(tail + usual - usual / 8 + (usual / 4 * state.random >> 32), sizeof(void *));
}

size_t tenure_nursery_refill(struct tenure_mutator *mutator, size_t size)
{
    if (!tenure_nursery_has_room(size) || !TABLE_HAS_ROOM(state.occupied))
        return 0;
    struct tenure_range *fragment = find_fragment(size);
    struct tenure_range tlab = front_of(fragment, max_size(size, next_tlab_size(mutator)));
    TABLE_PUSH(state.occupied, tlab);
    mutator->retired_tlab_bytes += mutator->api.next - mutator->tlab_start;

    /* The old tail is zeros, so needs no hole. The stale bytes are in a hole at every step. */
    mutator->api.limit = 0;
    PUBLISH(mutator->tlab_end, 0);
    PUBLISH(mutator->api.next, tlab.start);
    PUBLISH(mutator->tlab_start, tlab.start);
    PUBLISH(mutator->tlab_end, tlab.end);
    consume(fragment, range_size(&tlab));
    return range_size(&tlab);
}

void tenure_nursery_begin(void)
{
    for (struct tenure_mutator *mutator = tenure_heap.threads; mutator; mutator = mutator->next) {
        mutator->retired_tlab_bytes += mutator->api.next - mutator->tlab_start;
        mutator->api = (struct tenure_thread){0};
        mutator->tlab_start = 0;
        mutator->tlab_end = 0;
    }
    TABLE_SORT(state.occupied, compare_ranges);
    state.small_cursor = 0;
    state.medium_cursor = 0;
}

static int locate_in_range(const void *key, const void *item)
{
    uintptr_t address = *(const uintptr_t *)key;
    const struct tenure_range *range = item;
    return address < range->start ? -1 : address >= range->end;
}

char *tenure_nursery_find(uintptr_t address, char *hint)
{
    if (!state.occupied.count)
        return NULL;
    const struct tenure_range *range = bsearch(&address, state.occupied.items, state.occupied.count,
                                               sizeof *range, locate_in_range);
    if (!range)
        return NULL;
    char *object = (char *)max_size(range->start, (uintptr_t)hint);
    for (; header_of(object); object += size_of(object))
        if (address < (uintptr_t)object + size_of(object))
            return object;
    return NULL;
}

static void keep_range(const char *start, const char *end)
{
    /* Merging keeps the table short; the bound keeps a search inside one range short. */
    if (state.kept.count) {
        struct tenure_range *last = &state.kept.items[state.kept.count - 1];
        bool adjacent = last->end == (uintptr_t)start || last->start == (uintptr_t)end;
        if (adjacent && range_size(last) < PLAB_SIZE / 2) {
            last->start = min_size(last->start, (uintptr_t)start);
            last->end = max_size(last->end, (uintptr_t)end);
            return;
        }
    }
    if (start != end)
        TABLE_PUSH(state.kept,
                   (struct tenure_range){.start = (uintptr_t)start, .end = (uintptr_t)end});
}

void tenure_nursery_keep(const char *object)
{
    keep_range(object, object + size_of(object));
}

void tenure_nursery_close_plab(struct plab *plab)
{
    keep_range(plab->start, plab->next);
    *plab = (struct plab){0};
}

static void consume_for_survivors(struct tenure_range *fragment, size_t size)
{
    consume(fragment, size);
    state.survivor_room -= min_size(size, state.survivor_room);
}

char *tenure_nursery_place(struct plab *plab, size_t size)
{
    struct tenure_range *fragment = state.survivor_room ? find_fragment(size) : NULL;
    if (!fragment)
        return NULL;
    char *place = (char *)fragment->start;
    if (size > tenure_heap.nursery.plab_size / PLAB_WASTE_SHARE) {
        consume_for_survivors(fragment, size);
        keep_range(place, place + size);
        return place;
    }
    tenure_nursery_close_plab(plab);
    struct tenure_range buffer = front_of(fragment, tenure_heap.nursery.plab_size);
    consume_for_survivors(fragment, range_size(&buffer));
    *plab = (struct plab){.start = place, .next = place + size, .end = (char *)buffer.end};
    return place;
}

void tenure_nursery_each_kept(object_visitor *visit, void *context)
{
    for (size_t i = 0; i < state.kept.count; i++) {
        struct tenure_range range = state.kept.items[i];
        for (char *object = (char *)range.start; object < (char *)range.end;
             object += size_of(object))
            visit(context, object);
    }
}

void tenure_nursery_each_dead(object_visitor *visit, void *context)
{
    TABLE_EACH(range, state.occupied) {
        char *object = (char *)range->start;
        while (object < (char *)range->end && header_of(object)) {
            uint64_t header = header_of(object);
            if (!(header & (TENURE_FORWARDED | settled_bit())))
                visit(context, object);
            object += size_of(header & TENURE_FORWARDED ? header_address(header) : object);
        }
    }
}

static void free_gap(uintptr_t start, uintptr_t end)
{
    size_t size = end - start;
    if (!size)
        return;
    PROBE(nursery__swept, start, size);
    if (size >= TENURE_MIN_FRAGMENT_SIZE) {
        TABLE_PUSH(tenure_heap.nursery.fragments,
                   (struct tenure_range){.start = start, .end = end});
        state.free_bytes += size;
    } else if (size >= filler.api.base_size) {
        initialize_object((void *)start, &filler,
                          (size - filler.api.base_size) / filler.api.element_size);
    } else {
        memset((void *)start, 0, size);
    }
}

void tenure_nursery_sweep(void)
{
    struct tenure_nursery *nursery = &tenure_heap.nursery;
    range_table kept = state.kept;
    state =
        (struct nursery_state){.occupied = kept, .kept = state.occupied, .random = state.random};
    state.kept.count = 0;
    nursery->fragments.count = 0;

    TABLE_SORT(state.occupied, compare_ranges);
    uintptr_t start = nursery->start;
    TABLE_EACH(range, state.occupied) {
        free_gap(start, range->start);
        start = range->end;
    }
    free_gap(start, nursery->end);
    nursery->degraded = !state.free_bytes;
}

void tenure_nursery_set_window(size_t size, bool keeps_survivors)
{
    size_t usable = min_size(size, state.free_bytes);
    state.survivor_room =
        keeps_survivors && tenure_heap.nursery.tenuring_age > 1 ? usable / SURVIVOR_SHARE : 0;
    tenure_heap.nursery.survivor_reserve = state.free_bytes - usable + state.survivor_room;
}
