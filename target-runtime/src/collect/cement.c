#include "target-runtime/src/collect/cement.h"

/* Old slots; the count has eight bits. The stress test lowers it, to cement all the time. */
#ifndef TENURE_CEMENT_THRESHOLD
#define TENURE_CEMENT_THRESHOLD 200
#endif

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

void tenure_cement_begin(void)
{
    size_t young = 0;
    while (young < tenure_heap.pin_queue.count && in_nursery(tenure_heap.pin_queue.items[young]))
        young++;
    /* Without room to list them, no more objects are cemented. */
    uint64_t counted = TABLE_RESERVE(tenure_heap.nursery.cemented, young) ? CEMENT_PINNED : 0;
    for (size_t i = 0; i < young; i++) {
        void *object = tenure_heap.pin_queue.items[i];
        uint64_t header = header_of(object);
        uint64_t kept = header & (CEMENT_SET | CEMENT_RECOUNTING);
        set_header(object, (header & ~CEMENT_BITS) | kept | counted);
    }
}

bool tenure_cement_needs_card(char *object)
{
    uint64_t header = header_of(object);
    uint64_t counted;
    do {
        if ((header & (CEMENT_PINNED | CEMENT_SET)) != CEMENT_PINNED)
            return !(header & CEMENT_SET);
        counted = header + (UINT64_C(1) << CEMENT_COUNT_SHIFT);
        if (counted >> CEMENT_COUNT_SHIFT == TENURE_CEMENT_THRESHOLD)
            counted |= CEMENT_SET;
    } while (!__atomic_compare_exchange_n((tenure_word *)object, &header, counted, true,
                                          __ATOMIC_RELAXED, __ATOMIC_RELAXED));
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
        if (!in_nursery(*object))
            break;
        uint64_t header = header_of(*object) & ~(major ? CEMENT_RECOUNTING : 0);
        set_header(*object, header);
        if (header & (CEMENT_SET | CEMENT_RECOUNTING))
            tenure_heap.nursery.cemented.items[count++] = *object;
    }
    tenure_heap.nursery.cemented.count = count;
}
