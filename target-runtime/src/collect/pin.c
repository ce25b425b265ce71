#include "target-runtime/src/collect/steps.h"

#include "target-runtime/src/collect/cement.h"
#include "target-runtime/src/collect/dormant.h"
#include "target-runtime/src/mutator/sleepers.h"
#include "target-runtime/src/probes.h"
#include "target-runtime/src/spaces/large.h"
#include "target-runtime/src/spaces/major.h"
#include "target-runtime/src/spaces/nursery.h"
#include "target-runtime/src/spaces/quarantine.h"
#include "target-runtime/src/write_watch.h"

/* With this many pins, the young objects that have survived before become dormant. */
#define MANY_PINS 1024
/* Fewer are sorted more quickly by comparing them. */
#define RADIX_SORT_FROM 128

#define HELD_BY_SLEEPER ((uintptr_t)1) /* in a candidate */

struct search {
    uintptr_t limit; /* no higher address is a candidate */
    enum trace_mode mode;
    void (*take)(void *candidate, enum trace_mode mode);
    uintptr_t tag;
    bool reviews;
};

/*
 * A stack has red zones and dead frames that AddressSanitizer would object to. A thread in a
 * blocking call also goes on writing to its errno and its callers' frames, though never an object's
 * address.
 */
__attribute__((no_sanitize("address", "thread"))) static size_t
find_candidates(void *context, const void *start, size_t words)
{
    struct search search = *(const struct search *)context;
    const tenure_word *word = start;
    /* Tags are dropped, at either end. */
    uint64_t mask = tenure_inline_state.address_mask & ~(uint64_t)7;
    uintptr_t first = tenure_heap.nursery.start;
    bool has_dormant = tenure_nursery_dormant_count();
    /* A review must know which object a word holds. */
    const struct start_map *known = search.reviews ? &tenure_dormant_starts : &tenure_dormant_words;
    size_t young = 0;
    for (size_t i = 0; i < words; i++) {
        uintptr_t address = word[i] & mask;
        if (address - first >= search.limit - first)
            continue;
        bool is_young = address < tenure_heap.nursery.end;
        young += is_young;
        if (!is_young || !has_dormant || !starts_has(known, address) ||
            (search.reviews && tenure_is_cemented((void *)address)))
            search.take((void *)(address | search.tag), search.mode);
        else if (search.reviews)
            tenure_starts_add(&tenure_dormant_held, (char *)address);
    }
    return young;
}

/* Returns how many words point into the nursery, including those that it skips. */
static size_t search_stacks(struct search search, bool all)
{
    size_t young = tenure_each_conservative_range(find_candidates, &search);
    search.tag = HELD_BY_SLEEPER;
    return young + tenure_each_sleeping_range(all || search.reviews, find_candidates, &search);
}

static void list_candidate(void *candidate, enum trace_mode mode)
{
    (void)mode;
    if (!tenure_heap.pin_queue_overflowed && TABLE_HAS_ROOM(tenure_heap.pin_queue))
        TABLE_PUSH(tenure_heap.pin_queue, candidate);
    else
        tenure_heap.pin_queue_overflowed = true;
}

static char *containing_object(void *candidate, char *previous)
{
    void *address = (void *)((uintptr_t)candidate & ~HELD_BY_SLEEPER);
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

static void sort_candidates(void)
{
    size_t count = tenure_heap.pin_queue.count;
    if (count < RADIX_SORT_FROM || !TABLE_RESERVE(tenure_heap.pin_queue, 2 * count)) {
        TABLE_SORT(tenure_heap.pin_queue, compare_pointers);
        return;
    }
    uintptr_t *words = (uintptr_t *)tenure_heap.pin_queue.items;
    tenure_sort_words(words, words + count, count, 3);
}

static void resolve_candidates(enum trace_mode mode, bool reviews)
{
    sort_candidates();
    void **items = tenure_heap.pin_queue.items;
    size_t count = 0;
    char *previous = NULL;
    for (size_t i = 0; i < tenure_heap.pin_queue.count; i++) {
        prefetch_pin_after(&items[i]);
        char *object = containing_object(items[i], previous);
        bool is_new = object != previous;
        if (!object)
            continue;
        previous = object;
        if (in_nursery(object) && is_dormant(object)) {
            if (reviews)
                tenure_starts_add(&tenure_dormant_held, object);
            /* The table of cemented objects is made anew from the queue. */
            if (!is_in_cement(header_of(object)))
                continue;
        }
        if (!needs_pin(object, mode)) {
            tenure_tracer_root(object);
            continue;
        }
        /* Nothing will pin it again, so it must be old enough to become dormant. */
        if (in_nursery(object) && (uintptr_t)items[i] & HELD_BY_SLEEPER)
            set_header(object, header_of(object) | TENURE_AGE_BITS);
        if (is_new)
            items[count++] = object;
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

static size_t list_candidates(struct search search, bool all)
{
    tenure_heap.pin_queue.count = 0;
    tenure_heap.pin_queue_overflowed = false;
    /* These were all in the queue before, so it has room for them. */
    TABLE_EACH(object, tenure_heap.nursery.cemented)
        if (tenure_cement_holds(*object, search.mode == TRACE_MAJOR))
            TABLE_PUSH(tenure_heap.pin_queue, *object);
    return search_stacks(search, all);
}

static void pin_listed(void)
{
    uint64_t begun = tenure_cement_begin();
    size_t count = tenure_heap.pin_queue.count;
    bool are_many = !tenure_quarantine && count + tenure_nursery_dormant_count() >= MANY_PINS;
    TABLE_EACH(item, tenure_heap.pin_queue) {
        char *object = *item;
        prefetch_pin_after(item);
        if (!in_nursery(object)) {
            pin(object);
            continue;
        }
        uint64_t header = header_of(object);
        set_header(object, header_for_counting(header, begun));
        if (is_dormant(object))
            continue;
        pin(object);
        uint64_t age = header & TENURE_AGE_BITS;
        if (are_many ? age : age == TENURE_AGE_BITS && tenure_sleepers_count())
            tenure_dormant_add(object);
    }
}

/* Those of the library's own, and the host's that are parked. */
static size_t still_threads(void)
{
    size_t count = tenure_spawned_count();
    for (const struct tenure_mutator *mutator = tenure_heap.threads; mutator;
         mutator = mutator->next) {
        bool is_parked = __atomic_load_n(&mutator->state, __ATOMIC_RELAXED) == TENURE_THREAD_PARKED;
        if (mutator != tenure_heap.finalizers.thread)
            count += is_parked;
        else if (!is_parked && mutator->finalizing)
            count--;
    }
    return count;
}

/* Each dormant object had a word that held it, so if the words are few, most objects are free. */
uint64_t tenure_pin_all(enum trace_mode mode)
{
    tenure_watch_begin_round(still_threads());
    bool all = tenure_dormant_begin(mode);
    uint64_t pinning_ns = tenure_sleepers_update();
    struct search search = {
        .limit = mode == TRACE_MINOR ? tenure_heap.nursery.end : tenure_heap.large.extent.end,
        .mode = mode,
        .take = list_candidate,
        .reviews = mode == TRACE_MAJOR || tenure_dormant_review_goes_on(),
    };
    if (list_candidates(search, all) * 2 < tenure_nursery_dormant_count() && !search.reviews) {
        search.reviews = true;
        list_candidates(search, all);
    }
    uint64_t start = tenure_now_ns();
    resolve_candidates(mode, search.reviews);
    pinning_ns += tenure_now_ns() - start;
    if (search.reviews)
        tenure_dormant_wake_unheld();
    tenure_dormant_scan();
    tenure_pin_queue_ready();
    start = tenure_now_ns();
    pin_listed();
    if (tenure_heap.pin_queue_overflowed) {
        search_stacks((struct search){search.limit, mode, pin_if_unlisted, 0, false},
                      all || search.reviews);
        tenure_sleepers_wake_all();
    }
    return pinning_ns + tenure_now_ns() - start;
}

bool tenure_was_pinned(const void *object)
{
    return tenure_heap.pin_queue.count &&
           bsearch(&object, tenure_heap.pin_queue.items, tenure_heap.pin_queue.count, sizeof object,
                   compare_pointers);
}
