/*
 * The window: how much of the nursery is used between collections. Without a pause goal it is all
 * of it. Callers hold the heap lock.
 */
#ifndef TENURE_WINDOW_H
#define TENURE_WINDOW_H

#include "target-runtime/src/spaces/nursery.h"

void tenure_window_init(uint64_t pause_goal_ns);
size_t tenure_window_size(void);

/* How much a collection is expected to tenure after this much allocation in the nursery. */
size_t tenure_window_forecast(size_t allocated);
/* How long a minor pause should leave its second processor to the marker. */
uint64_t tenure_window_marker_patience(void);

/* After each pause. `copying_ns` is 0 if the pause says nothing about the window. */
void tenure_window_resize(size_t allocated, uint64_t copying_ns, size_t old_live);

#endif
