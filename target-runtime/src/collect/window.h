/*
 * The window: how much of the nursery is used between collections. Without a pause goal it is all
 * of it. Callers hold the heap lock.
 */
#ifndef TENURE_WINDOW_H
#define TENURE_WINDOW_H

#include "target-runtime/src/spaces/nursery.h"

void tenure_window_init(uint64_t pause_goal_ns);
size_t tenure_window_size(void);
/* Whether the last full window dirtied more bytes of strips than it allocated. */
bool tenure_window_had_many_cards(void);

/* How much a collection is expected to tenure after this much allocation in the nursery. */
size_t tenure_window_expected_tenured(size_t allocated);
/* How long a minor pause should leave its second processor to the marker. */
uint64_t tenure_window_marker_time(void);

/* Both are 0 but for an automatic minor pause, since no other says anything about the window. */
struct pause_costs {
    uint64_t copying_ns; /* cards and survivors, which a smaller window would make fewer */
    uint64_t roots_ns;   /* the same for any window */
};

/* After each pause. */
void tenure_window_resize(size_t allocated, struct pause_costs costs);

#endif
