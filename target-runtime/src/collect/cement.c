#include "target-runtime/src/collect/cement.h"

/* Old slots; the count has eight bits. The stress test lowers it, to cement all the time. */
#ifndef TENURE_CEMENT_THRESHOLD
#define TENURE_CEMENT_THRESHOLD 200
#endif

/*
 * Nothing resets a count in a dormant object's header, so the commonest ones are counted here.
 * Threads may garble an entry, which is harmless: any dormant object may be cemented.
 */
static struct tally {
    char *object;
    size_t count;
} tallies[64];

static bool has_set_any; /* since the table was last updated */

static void tally_dormant(char *object)
{
    struct tally *tally = &tallies[hash_word((uintptr_t)object) % 64];
    size_t count = __atomic_load_n(&tally->count, __ATOMIC_RELAXED);
    if (!count)
        __atomic_store_n(&tally->object, object, __ATOMIC_RELAXED);
    bool is_same = __atomic_load_n(&tally->object, __ATOMIC_RELAXED) == object;
    if (count < TENURE_CEMENT_THRESHOLD)
        __atomic_store_n(&tally->count, is_same || !count ? count + 1 : count - 1,
                         __ATOMIC_RELAXED);
}

static void cement_tallied(void)
{
    for (struct tally *tally = tallies; tally < tallies + 64; *tally++ = (struct tally){0}) {
        if (tally->count < TENURE_CEMENT_THRESHOLD ||
            !TABLE_HAS_ROOM(tenure_heap.nursery.cemented) ||
            !TABLE_RESERVE(tenure_heap.pin_queue, tenure_heap.nursery.cemented.count + 1))
            continue;
        set_header(tally->object, header_of(tally->object) | CEMENT_SET);
        TABLE_PUSH(tenure_heap.nursery.cemented, tally->object);
    }
    TABLE_SORT(tenure_heap.nursery.cemented, compare_pointers);
}

bool tenure_is_cemented(const void *object)
{
    const struct tenure_nursery *nursery = &tenure_heap.nursery;
    return nursery->cemented.count &&
           bsearch(&object, nursery->cemented.items, nursery->cemented.count, sizeof object,
                   compare_pointers);
}

void tenure_cement_recount(void)
{
    TABLE_EACH(object, tenure_heap.nursery.cemented)
        set_header(*object,
                   (header_of(*object) & ~CEMENT_BITS) | CEMENT_PINNED | CEMENT_RECOUNTING);
}

bool tenure_cement_holds(const void *object, bool major)
{
    return !major || header_of(object) & CEMENT_SET;
}

/* Without room to list them, no more objects are cemented. */
uint64_t tenure_cement_begin(void)
{
    if (tenure_heap.pin_queue.count && !in_nursery(tenure_heap.pin_queue.items[0]))
        return 0;
    size_t most = tenure_heap.pin_queue.count;
    return TABLE_RESERVE(tenure_heap.nursery.cemented, most) ? CEMENT_PINNED : 0;
}

bool tenure_cement_needs_card(char *object)
{
    uint64_t header = header_of(object);
    uint64_t counted;
    if ((header & (TENURE_SETTLED | CEMENT_BITS)) == TENURE_SETTLED)
        tally_dormant(object);
    do {
        if ((header & (CEMENT_PINNED | CEMENT_SET)) != CEMENT_PINNED)
            return !(header & CEMENT_SET);
        counted = header + (UINT64_C(1) << CEMENT_COUNT_SHIFT);
        if (counted >> CEMENT_COUNT_SHIFT == TENURE_CEMENT_THRESHOLD)
            counted |= CEMENT_SET;
    } while (!__atomic_compare_exchange_n((tenure_word *)object, &header, counted, true,
                                          __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    if (counted & CEMENT_SET)
        __atomic_store_n(&has_set_any, true, __ATOMIC_RELAXED);
    return !(counted & CEMENT_SET);
}

bool tenure_cement_needs_card_again(char *object)
{
    return tenure_is_cemented(object) && tenure_cement_needs_card(object);
}

/* Each stays listed until marking ends, since not all its old referrers have their cards yet. */
void tenure_cement_end(bool major)
{
    size_t count = 0;
    TABLE_EACH(object, tenure_heap.pin_queue) {
        if (!in_nursery(*object) || !(has_set_any || tenure_heap.nursery.cemented.count))
            break;
        prefetch_pin_after(object);
        uint64_t header = header_of(*object) & ~(major ? CEMENT_RECOUNTING : 0);
        bool stops_counting = is_dormant(*object) && !is_in_cement(header);
        set_header(*object, stops_counting ? header & ~CEMENT_BITS : header);
        if (is_in_cement(header))
            tenure_heap.nursery.cemented.items[count++] = *object;
    }
    tenure_heap.nursery.cemented.count = count;
    has_set_any = false;
    cement_tallied();
}
