#include "target-runtime/src/spaces/nursery.h"

#include <string.h>

#include "target-runtime/src/probes.h"
#include "target-runtime/src/spaces/start_map.h"

#define TLAB_SIZE (32 * KIB)
#define PLAB_SIZE (16 * KIB)
#define SURVIVOR_SHARE 8   /* this fraction of the window is kept for the next survivors */
#define PLAB_WASTE_SHARE 8 /* a survivor larger than this fraction of a PLAB goes outside it */

typedef TENURE_TABLE(struct tenure_range) range_table;

static struct tenure_descriptor filler = {
    .api = {.base_size = sizeof(tenure_array), .element_size = 8, .name = "(filler)"},
    .element_type = TENURE_UINT64,
};

struct contents {
    range_table buffers;     /* each holds adjacent objects from its start, then perhaps zeros */
    struct start_map stayed; /* the objects that a collection has left where they were */
};

static struct nursery_state {
    struct contents occupied;
    struct contents kept; /* what will be occupied after this collection */
    size_t open_plabs;    /* `kept` has room for these */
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

/* Tables have room for so many from the start, so that all of the nursery is of use when the system
 * gives no more memory. */
static size_t most_fragments(void)
{
    return nursery_size() / TENURE_MIN_FRAGMENT_SIZE;
}

static bool init_contents(struct contents *contents)
{
    return TABLE_RESERVE(contents->buffers, most_fragments()) &&
           tenure_starts_init(&contents->stayed);
}

bool tenure_nursery_init(void)
{
    struct tenure_nursery *nursery = &tenure_heap.nursery;
    size_t size = nursery_size();
    state = (struct nursery_state){0};
    filler.api.header = (uintptr_t)&filler;
    nursery->filler = &filler;
    nursery->min_fragment_size = TENURE_MIN_FRAGMENT_SIZE;
    nursery->tlab_size = min_size(TLAB_SIZE, size / 32);
    nursery->plab_size = min_size(PLAB_SIZE, size / 32);
    if (!init_contents(&state.occupied) || !init_contents(&state.kept) ||
        !TABLE_RESERVE(nursery->fragments, most_fragments()))
        return false;
    tenure_nursery_sweep();
    return true;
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
    if (!tenure_nursery_has_room(size) || !TABLE_HAS_ROOM(state.occupied.buffers))
        return 0;
    struct tenure_range *fragment = find_fragment(size);
    struct tenure_range tlab = front_of(fragment, max_size(size, next_tlab_size(mutator)));
    TABLE_PUSH(state.occupied.buffers, tlab);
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
    TABLE_SORT(state.occupied.buffers, compare_ranges);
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
    const range_table *buffers = &state.occupied.buffers;
    const struct tenure_range *range =
        bsearch(&address, buffers->items, buffers->count, sizeof *range, locate_in_range);
    if (!range)
        return tenure_starts_find(&state.occupied.stayed, address);
    char *object = (char *)max_size(range->start, (uintptr_t)hint);
    for (; header_of(object); object += size_of(object))
        if (address < (uintptr_t)object + size_of(object))
            return object;
    return NULL;
}

static void keep_range(const char *start, const char *end)
{
    TABLE_PUSH(state.kept.buffers,
               (struct tenure_range){.start = (uintptr_t)start, .end = (uintptr_t)end});
}

void tenure_nursery_keep(const char *object)
{
    tenure_starts_add(&state.kept.stayed, object);
}

void tenure_nursery_close_plab(struct plab *plab)
{
    if (!plab->start)
        return;
    keep_range(plab->start, plab->next);
    state.open_plabs--;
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
    range_table *kept = &state.kept.buffers;
    if (!fragment || !TABLE_RESERVE(*kept, kept->count + state.open_plabs + 1))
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
    state.open_plabs++;
    *plab = (struct plab){.start = place, .next = place + size, .end = (char *)buffer.end};
    return place;
}

void tenure_nursery_each_kept(object_visitor *visit, void *context)
{
    for (char *object = NULL; (object = tenure_starts_next(&state.kept.stayed, object));)
        visit(context, object);
    for (size_t i = 0; i < state.kept.buffers.count; i++) {
        struct tenure_range range = state.kept.buffers.items[i];
        for (char *object = (char *)range.start; object < (char *)range.end;
             object += size_of(object))
            visit(context, object);
    }
}

static bool is_dead(const char *object)
{
    return !(header_of(object) & (TENURE_FORWARDED | settled_bit()));
}

void tenure_nursery_each_dead(object_visitor *visit, void *context)
{
    for (char *object = NULL; (object = tenure_starts_next(&state.occupied.stayed, object));)
        if (is_dead(object))
            visit(context, object);
    TABLE_EACH(range, state.occupied.buffers) {
        char *object = (char *)range->start;
        while (object < (char *)range->end && header_of(object)) {
            uint64_t header = header_of(object);
            if (is_dead(object))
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

static void free_gaps(const struct contents *contents)
{
    uintptr_t start = tenure_heap.nursery.start;
    char *object = tenure_starts_next(&contents->stayed, NULL);
    for (size_t i = 0; object || i < contents->buffers.count;) {
        struct tenure_range next;
        if (i < contents->buffers.count &&
            (!object || contents->buffers.items[i].start < (uintptr_t)object)) {
            next = contents->buffers.items[i++];
        } else {
            next = (struct tenure_range){.start = (uintptr_t)object,
                                         .end = (uintptr_t)object + size_of(object)};
            object = tenure_starts_next(&contents->stayed, object);
        }
        free_gap(start, next.start);
        start = next.end;
    }
    free_gap(start, tenure_heap.nursery.end);
}

void tenure_nursery_sweep(void)
{
    struct contents kept = state.kept;
    state =
        (struct nursery_state){.occupied = kept, .kept = state.occupied, .random = state.random};
    state.kept.buffers.count = 0;
    tenure_starts_clear(&state.kept.stayed);
    tenure_heap.nursery.fragments.count = 0;

    TABLE_SORT(state.occupied.buffers, compare_ranges);
    free_gaps(&state.occupied);
    tenure_heap.nursery.degraded = !state.free_bytes;
}

void tenure_nursery_set_window(size_t size, bool keeps_survivors)
{
    size_t usable = min_size(size, state.free_bytes);
    state.survivor_room =
        keeps_survivors && tenure_heap.nursery.tenuring_age > 1 ? usable / SURVIVOR_SHARE : 0;
    tenure_heap.nursery.survivor_reserve = state.free_bytes - usable + state.survivor_room;
}
