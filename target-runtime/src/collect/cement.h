/*
 * Cementing. A pinned object stays young, so every old slot that refers to it would keep its card
 * dirty and be visited by every minor collection. Once many do, the object is cemented instead: it
 * stays pinned, and those slots need no cards. A major collection visits them all anyway, so it
 * counts them again.
 */
#ifndef TENURE_CEMENT_H
#define TENURE_CEMENT_H

#include "target-runtime/src/object.h"

#define CEMENT_PINNED (UINT64_C(1) << TENURE_CEMENT_SHIFT) /* its old referrers are counted */
#define CEMENT_SET (CEMENT_PINNED << 1)
#define CEMENT_RECOUNTING (CEMENT_PINNED << 2) /* was set; stays pinned until marking ends */
#define CEMENT_COUNT_SHIFT (TENURE_CEMENT_SHIFT + 3)
#define CEMENT_BITS (UINT64_MAX << TENURE_CEMENT_SHIFT)

/* Whether the object with this header is in the table of cemented ones. */
static inline bool is_in_cement(uint64_t header)
{
    return header & (CEMENT_SET | CEMENT_RECOUNTING);
}

/* For a loop over the pin queue. */
static inline void prefetch_pin_after(void **item)
{
    enum {
        AHEAD = 48
    };
    if (item + AHEAD < tenure_heap.pin_queue.items + tenure_heap.pin_queue.count)
        __builtin_prefetch(item[AHEAD], 1);
}

/* These are for pauses, in this order. */

/* When a major collection begins. */
void tenure_cement_recount(void);
/* Whether an object in the table of cemented ones must be pinned by this collection. */
bool tenure_cement_holds(const void *object, bool major);
/* Starts the counts of the young objects in the pin queue: returns `begun` for what follows. */
uint64_t tenure_cement_begin(void);
static inline uint64_t header_for_counting(uint64_t header, uint64_t begun)
{
    return (header & (~CEMENT_BITS | CEMENT_SET | CEMENT_RECOUNTING)) | begun;
}
/* Updates the table of cemented objects. */
void tenure_cement_end(bool major);

/* For an old slot that refers to the young `object`, which has not moved. */
bool tenure_cement_needs_card(char *object);
/* The same for the concurrent marker, which must find the slots that refer to recounted objects. */
bool tenure_cement_needs_card_again(char *object);

bool tenure_is_cemented(const void *object);

#endif
