#include "target-runtime/src/spaces/nursery.h"

#include <string.h>
#include <sys/mman.h>

#include "target-runtime/src/options.h"
#include "target-runtime/src/probes.h"
#include "target-runtime/src/spaces/region.h"
#include "target-runtime/src/spaces/rotation.h"

#define TLAB_SIZE (32 * KIB)
#define LONGEST_RUN (32 * KIB)
#define PREFETCHED (2 * KIB) /* ahead of a walk over objects */
#define PINS_AHEAD 48
#define RUNS_AHEAD 12
#define MIN_TLAB_SIZE 128
#define IDLE_SHARE 4 /* threads that allocate little take at most this fraction of the window */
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
    size_t filled_bytes;  /* by threads, ever, in the TLABs that they no longer have */
    size_t survivor_room; /* what the next collection may still fill */
    /* Next-fit cursors. Larger requests have their own, so as not to waste small fragments. */
    size_t small_cursor;
    size_t medium_cursor;
    uint32_t random;
    bool may_grow;
    size_t first_tlab; /* each thread starts with this after a collection, and doubles it */
    size_t found;      /* the buffer that was last searched */
    size_t prefetched; /* of the pin queue, by the sweep */
    size_t dormant_count;
    range_table dormant_runs; /* ascending; they and their fillers are swept as one */
    range_table next_runs;
} state;

struct start_map tenure_dormant_starts;
struct start_map tenure_dormant_words;

static size_t range_size(const struct tenure_range *range)
{
    return range->end - range->start;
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

bool tenure_nursery_init(bool may_grow)
{
    struct tenure_nursery *nursery = &tenure_heap.nursery;
    size_t size = nursery_size();
    state = (struct nursery_state){.may_grow = may_grow && !tenure_quarantine};
    filler.api.header = (uintptr_t)&filler;
    nursery->filler = &filler;
    nursery->min_fragment_size = TENURE_MIN_FRAGMENT_SIZE;
    nursery->tlab_size = min_size(TLAB_SIZE, size / 32);
    nursery->plab_size = min_size(PLAB_SIZE, size / 32);
    if (!init_contents(&state.occupied) || !init_contents(&state.kept) ||
        !tenure_starts_init(&tenure_dormant_starts) || !tenure_starts_init(&tenure_dormant_words) ||
        !TABLE_RESERVE(nursery->fragments, most_fragments()))
        return false;
    if (tenure_quarantine)
        tenure_rotation_init();
    tenure_nursery_sweep();
    return true;
}

static struct tenure_range *find_fragment(size_t size)
{
    if (tenure_quarantine)
        return tenure_rotation_find(size);
    size_t *cursor = size <= TENURE_MIN_FRAGMENT_SIZE ? &state.small_cursor : &state.medium_cursor;
    for (; *cursor < tenure_heap.nursery.fragments.count; ++*cursor) {
        struct tenure_range *fragment = &tenure_heap.nursery.fragments.items[*cursor];
        if (range_size(fragment) >= size)
            return fragment;
    }
    return NULL;
}

/* For a buffer that starts with `size` bytes. Takes along a remainder that is too small to use. */
static struct tenure_range front_of(const struct tenure_range *fragment, size_t size, size_t wanted)
{
    if (tenure_quarantine)
        wanted = tenure_rotation_share(fragment, size, wanted);
    else if (range_size(fragment) < wanted + TENURE_MIN_FRAGMENT_SIZE)
        return *fragment;
    return (struct tenure_range){.start = fragment->start, .end = fragment->start + wanted};
}

static void consume(struct tenure_range *fragment, size_t size)
{
    if (tenure_quarantine)
        tenure_rotation_consume(fragment, size);
    else
        PUBLISH(fragment->start, fragment->start + size);
    state.free_bytes -= min_size(size, state.free_bytes);
}

bool tenure_nursery_has_room(size_t size)
{
    return state.free_bytes > tenure_heap.nursery.survivor_reserve && find_fragment(size);
}

/* With one size, a loop would always run out of room at the same allocation, and a profiler that
 * samples refills would see no other. Sizes vary by an eighth either way and make up for the last
 * TLAB's unused tail, so that each allocated byte is as likely as any other to cause a refill. */
size_t tenure_nursery_vary(size_t usual, size_t tail, uint32_t *random)
{
    tail = min_size(tail, TENURE_MAX_SMALL_SIZE);
    return round_up(tail + usual - usual / 8 + draw_below(usual / 4, random), sizeof(void *));
}

static size_t next_tlab_size(const struct tenure_mutator *mutator)
{
    size_t usual =
        min_size(tenure_heap.nursery.tlab_size,
                 max_size(state.first_tlab, 2 * (mutator->tlab_end - mutator->tlab_start)));
    return tenure_nursery_vary(usual, mutator->tlab_end - mutator->api.next, &state.random);
}

static void count_tlab(struct tenure_mutator *mutator)
{
    mutator->retired_tlab_bytes += mutator->api.next - mutator->tlab_start;
    state.filled_bytes += mutator->api.next - mutator->tlab_start;
}

size_t tenure_nursery_filled_bytes(void)
{
    return state.filled_bytes;
}

size_t tenure_nursery_refill(struct tenure_mutator *mutator, size_t size)
{
    if (!tenure_nursery_has_room(size) || !TABLE_HAS_ROOM(state.occupied.buffers))
        return 0;
    struct tenure_range *fragment = find_fragment(size);
    struct tenure_range tlab = front_of(fragment, size, max_size(size, next_tlab_size(mutator)));
    TABLE_PUSH(state.occupied.buffers, tlab);
    count_tlab(mutator);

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
        count_tlab(mutator);
        mutator->api = (struct tenure_thread){0};
        mutator->tlab_start = 0;
        mutator->tlab_end = 0;
    }
    TABLE_SORT(state.occupied.buffers, compare_ranges);
    state.small_cursor = 0;
    state.medium_cursor = 0;
    if (tenure_quarantine)
        tenure_rotation_begin();
}

static int locate_in_range(const void *key, const void *item)
{
    uintptr_t address = *(const uintptr_t *)key;
    const struct tenure_range *range = item;
    return address < range->start ? -1 : address >= range->end;
}

static const struct tenure_range *find_buffer(uintptr_t address)
{
    const range_table *buffers = &state.occupied.buffers;
    if (state.found < buffers->count && !locate_in_range(&address, &buffers->items[state.found]))
        return &buffers->items[state.found];
    const struct tenure_range *range =
        bsearch(&address, buffers->items, buffers->count, sizeof *range, locate_in_range);
    if (range)
        state.found = (size_t)(range - buffers->items);
    return range;
}

char *tenure_nursery_find(uintptr_t address, char *hint)
{
    if (starts_has(&state.occupied.stayed, address))
        return (char *)(address & -sizeof(tenure_word));
    const struct tenure_range *range = find_buffer(address);
    if (!range) {
        char *object = tenure_starts_find(&state.occupied.stayed, address);
        return object ? object : tenure_starts_find(&tenure_dormant_starts, address);
    }
    char *object = (char *)max_size(range->start, (uintptr_t)hint);
    uint64_t plain_header = 0;
    for (size_t size = 0; header_of(object); object += size) {
        __builtin_prefetch(object + PREFETCHED);
        /* Where a class repeats, the processor need not wait for one header to find the next. */
        if (header_of(object) != plain_header) {
            size = size_of(object);
            plain_header = descriptor_of(object)->api.element_size ? 0 : header_of(object);
        }
        if (address < (uintptr_t)object + size)
            return object;
    }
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
    struct tenure_range buffer = front_of(fragment, size, tenure_heap.nursery.plab_size);
    consume_for_survivors(fragment, range_size(&buffer));
    state.open_plabs++;
    *plab = (struct plab){.start = place, .next = place + size, .end = (char *)buffer.end};
    return place;
}

size_t tenure_nursery_dormant_count(void)
{
    return state.dormant_count;
}

/* The sweep makes new runs of the members that stay. Returns how many members there were. */
static size_t break_up(struct tenure_range run, const struct start_map *held)
{
    uint64_t settled = settled_bit();
    size_t members = 0;
    tenure_starts_fill(&tenure_dormant_words, run, false);
    STARTS_EACH_IN(object, &tenure_dormant_starts, run.start, run.end) {
        members++;
        if (starts_has(held, (uintptr_t)object)) {
            tenure_nursery_keep(object);
            continue;
        }
        set_header(object, header_of(object) & ~settled);
        state.dormant_count--;
        tenure_starts_remove(&tenure_dormant_starts, object);
        tenure_starts_add(&state.occupied.stayed, object);
    }
    return members;
}

uintptr_t tenure_nursery_wake_dormant(const struct start_map *held, uintptr_t from, size_t most)
{
    size_t done = 0;
    uintptr_t rest = 0;
    size_t count = 0;
    TABLE_EACH(run, state.dormant_runs) {
        if (!rest && run->start >= from &&
            run + RUNS_AHEAD < state.dormant_runs.items + state.dormant_runs.count)
            __builtin_prefetch((void *)run[RUNS_AHEAD].start, 1);
        if (done >= most && !rest)
            rest = run->start;
        if (rest || run->start < from || tenure_starts_within(&tenure_dormant_starts, held, *run))
            state.dormant_runs.items[count++] = *run;
        else
            done += break_up(*run, held);
    }
    state.dormant_runs.count = count;
    return rest;
}

void tenure_nursery_each_kept(object_visitor *visit, void *context)
{
    STARTS_EACH(object, &tenure_dormant_starts)
        visit(context, object);
    STARTS_EACH(object, &state.kept.stayed)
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

/* Visits the place of every object that was there before this collection, but for the dormant. */
static void each_before_collection(object_visitor *visit, void *context)
{
    STARTS_EACH(object, &state.occupied.stayed)
        visit(context, object);
    TABLE_EACH(range, state.occupied.buffers) {
        char *object = (char *)range->start;
        while (object < (char *)range->end && header_of(object)) {
            uint64_t header = header_of(object);
            visit(context, object);
            object += size_of(header & TENURE_FORWARDED ? header_address(header) : object);
        }
    }
}

struct visit {
    object_visitor *visit;
    void *context;
};

static void visit_if_dead(void *context, char *object)
{
    const struct visit *inner = context;
    if (is_dead(object))
        inner->visit(inner->context, object);
}

void tenure_nursery_each_dead(object_visitor *visit, void *context)
{
    each_before_collection(visit_if_dead, &(struct visit){visit, context});
}

static void free_gap(uintptr_t start, uintptr_t end)
{
    size_t size = end - start;
    if (!size)
        return;
    PROBE(nursery__swept, start, size);
    if (tenure_quarantine) {
        tenure_rotation_add_gap(start, end);
    } else if (size >= TENURE_MIN_FRAGMENT_SIZE) {
        TABLE_PUSH(tenure_heap.nursery.fragments,
                   (struct tenure_range){.start = start, .end = end});
        state.free_bytes += size;
    } else if (size >= filler.api.base_size) {
        /* A needless store would wake the dormant objects around it. */
        if (header_of((void *)start) != filler.api.header || size_of((void *)start) != size)
            initialize_object((void *)start, &filler,
                              (size - filler.api.base_size) / sizeof(uint64_t));
    } else if (header_of((void *)start)) {
        set_header((void *)start, 0);
    }
}

/* The next sweep tries again. */
static void keep_without_run(struct tenure_range range)
{
    tenure_starts_fill(&tenure_dormant_words, range, false);
    STARTS_EACH_IN(object, &tenure_dormant_starts, range.start, range.end)
        tenure_nursery_keep(object);
}

enum kept_kind {
    KEPT_ORDINARY,
    KEPT_DORMANT_OBJECT,
    KEPT_DORMANT_RUN
};

/* Frees what lies between `*swept` and a range that stays. */
TENURE_INLINE void sweep_up_to(uintptr_t *swept, struct tenure_range range, enum kept_kind kind)
{
    uintptr_t gap = *swept;
    *swept = range.end;
    if (range.start != gap)
        free_gap(gap, range.start);
    if (kind == KEPT_ORDINARY)
        return;
    range_table *runs = &state.next_runs;
    size_t last = runs->count - 1;
    if (runs->count && runs->items[last].end == gap &&
        range.start - gap < TENURE_MIN_FRAGMENT_SIZE &&
        range.end - runs->items[last].start <= LONGEST_RUN) {
        runs->items[last].end = range.end;
        range.start = gap;
    } else if (TABLE_HAS_ROOM(*runs)) {
        TABLE_PUSH(*runs, range);
    } else {
        keep_without_run(range);
        return;
    }
    if (kind == KEPT_DORMANT_OBJECT)
        tenure_starts_fill(&tenure_dormant_words, range, true);
}

/* Sweeps around the objects that stayed, from `object` up to `end`. Returns the next. */
static char *sweep_objects(uintptr_t *swept, char *object, uintptr_t end)
{
    struct start_map *stayed = &state.occupied.stayed;
    for (; object && (uintptr_t)object < end; object = starts_next(stayed, (uintptr_t)object + 8)) {
        uintptr_t start = (uintptr_t)object;
        /* Nearly all are pins, and the queue has those in the same order. */
        if (state.prefetched < tenure_heap.pin_queue.count)
            __builtin_prefetch(tenure_heap.pin_queue.items[state.prefetched++], 1);
        if (is_dormant(object)) {
            tenure_starts_remove(stayed, object);
            state.dormant_count += !starts_has(&tenure_dormant_starts, start);
            tenure_starts_add(&tenure_dormant_starts, object);
        }
        sweep_up_to(swept, (struct tenure_range){.start = start, .end = start + size_of(object)},
                    is_dormant(object) ? KEPT_DORMANT_OBJECT : KEPT_ORDINARY);
    }
    return object;
}

static void free_gaps(void)
{
    range_table buffers = state.occupied.buffers;
    range_table runs = state.dormant_runs;
    uintptr_t swept = tenure_heap.nursery.start;
    char *object = tenure_starts_next(&state.occupied.stayed, swept);
    state.next_runs.count = 0;
    state.prefetched = PINS_AHEAD;
    for (size_t buffer = 0, run = 0; buffer < buffers.count || run < runs.count;) {
        bool is_run = buffer == buffers.count ||
                      (run < runs.count && runs.items[run].start < buffers.items[buffer].start);
        struct tenure_range next = is_run ? runs.items[run++] : buffers.items[buffer++];
        object = sweep_objects(&swept, object, next.start);
        sweep_up_to(&swept, next, is_run ? KEPT_DORMANT_RUN : KEPT_ORDINARY);
    }
    sweep_objects(&swept, object, tenure_heap.nursery.end);
    free_gap(swept, tenure_heap.nursery.end);
    state.dormant_runs = state.next_runs;
    state.next_runs = runs;
}

static void note_if_gone(void *unused, char *object)
{
    (void)unused;
    if (header_of(object) & TENURE_FORWARDED || is_dead(object))
        tenure_quarantine_note(object);
}

void tenure_nursery_sweep(void)
{
    if (tenure_quarantine) {
        each_before_collection(note_if_gone, NULL);
        tenure_rotation_extend();
    }
    struct contents kept = state.kept;
    state.kept = state.occupied;
    state.occupied = kept;
    state.kept.buffers.count = 0;
    tenure_starts_clear(&state.kept.stayed);
    tenure_heap.nursery.fragments.count = 0;
    state.free_bytes = 0;
    state.survivor_room = 0;
    state.small_cursor = 0;
    state.medium_cursor = 0;

    TABLE_SORT(state.occupied.buffers, compare_ranges);
    free_gaps();
    if (tenure_quarantine)
        tenure_rotation_close_gaps();
}

/* Free space is used from the start, so what lies beyond the first `spare` bytes is not needed. */
void tenure_nursery_trim(size_t spare)
{
    struct tenure_nursery *nursery = &tenure_heap.nursery;
    size_t page = tenure_page_size();
    size_t needed = spare;
    if (!state.may_grow)
        return;
    TABLE_EACH(fragment, nursery->fragments) {
        uintptr_t start = round_up(fragment->start + needed, page);
        needed -= min_size(needed, range_size(fragment));
        if (start + page > fragment->end)
            continue;
        madvise((void *)start, (fragment->end - start) & -page, MADV_DONTNEED);
        if (fragment->end == nursery->end && spare >= nursery->size) {
            state.free_bytes -= nursery->end - start;
            nursery->end = fragment->end = start;
        }
    }
}

static void extend_to(size_t size)
{
    struct tenure_nursery *nursery = &tenure_heap.nursery;
    uintptr_t start = nursery->end;
    uintptr_t end =
        min_size(round_up(nursery->start + size, MIN_PAGE_SIZE), tenure_heap.major.extent.start);
    if (end <= start ||
        !TABLE_RESERVE(nursery->fragments, (end - nursery->start) / TENURE_MIN_FRAGMENT_SIZE) ||
        !tenure_extend_nursery(end))
        return;
    size_t count = nursery->fragments.count;
    if (count && nursery->fragments.items[count - 1].end == start) {
        start = nursery->fragments.items[--nursery->fragments.count].start;
        state.free_bytes -= range_size(&nursery->fragments.items[count - 1]);
    }
    free_gap(start, end);
}

/* Of the heap's limit. */
static size_t left_by_old_spaces(void)
{
    return tenure_heap.max_heap_size - (used_bytes() - tenure_heap.nursery.committed_bytes);
}

static size_t occupied_bytes(void)
{
    return tenure_heap.nursery.end - tenure_heap.nursery.start - state.free_bytes;
}

size_t tenure_nursery_largest_window(void)
{
    size_t unused = left_by_old_spaces() - min_size(occupied_bytes(), left_by_old_spaces());
    return max_size(nursery_size(),
                    state.may_grow ? min_size(unused / 2, DEFAULT_NURSERY_SIZE) : 0);
}

/* Returns how much of the free space may be used. */
static size_t make_room(size_t window)
{
    struct tenure_nursery *nursery = &tenure_heap.nursery;
    if (tenure_quarantine)
        return state.free_bytes = window;
    size_t occupied = occupied_bytes();
    size_t most = left_by_old_spaces();
    size_t size = nursery->size;
    if (state.may_grow && occupied + window / 4 * 3 > size) {
        size = max_size(size, min_size(occupied + window, most / 4 * 3));
        extend_to(size);
    }
    size = min_size(max_size(size, occupied), nursery->end - nursery->start);
    nursery->committed_bytes = min_size(size, most);
    return min_size(window, size - occupied);
}

void tenure_nursery_set_window(size_t size, bool keeps_survivors)
{
    size_t usable = make_room(size);
    size_t threads = 1;
    for (struct tenure_mutator *mutator = tenure_heap.threads; mutator; mutator = mutator->next)
        threads++;
    state.first_tlab = max_size(usable / IDLE_SHARE / threads, MIN_TLAB_SIZE);
    state.survivor_room =
        keeps_survivors && tenure_heap.nursery.tenuring_age > 1 ? usable / SURVIVOR_SHARE : 0;
    tenure_heap.nursery.survivor_reserve = state.free_bytes - usable + state.survivor_room;
    tenure_heap.nursery.degraded = !usable;
}
