/* Decides when to collect, what, and how much memory to hold. Callers hold the heap lock. */
#ifndef TENURE_POLICY_H
#define TENURE_POLICY_H

#include "target-runtime/src/spaces/marks.h"
#include "target-runtime/src/spaces/nursery.h"

/*
 * The window: how much of the nursery is used between collections. Without a pause goal it is all
 * of it.
 */
void tenure_window_init(uint64_t pause_goal_ns);
size_t tenure_window_size(void);
/* What the goal allows when pauses are short, unless roots are costly. */
size_t tenure_window_usual(void);
/* Threads pretenure only after this much in the nursery, whose survivors show whether to go on. */
size_t tenure_window_sample(void);

/* How much a collection is expected to tenure after this much allocation in the nursery. */
size_t tenure_window_expected_tenured(size_t allocated);
/* How long a minor pause should leave its second processor to the marker. */
uint64_t tenure_window_marker_time(void);

/* Both are 0 but for an automatic minor pause, since no other says anything about the window. */
struct pause_costs {
    uint64_t copying_ns; /* cards and survivors, which a smaller window would make fewer */
    uint64_t roots_ns;   /* the same for any window */
};

/* After each pause, with what was allocated in the nursery before it. */
void tenure_window_resize(size_t young, struct pause_costs costs);

/* A goal of 0 uses the whole nursery between collections. */
void tenure_policy_init(uint64_t pause_goal_ns);

/* Counts memory given to a thread, and in step with it does work that the next pause would do. */
void tenure_policy_note_allocation(size_t size, tenure_space space);

/* Whether a thread that has filled its TLAB should go on in blocks; see pretenuring.h. */
bool tenure_policy_pretenures(const struct tenure_mutator *mutator);
/* Counts the free slots of a block that such a thread has opened. */
void tenure_policy_note_pretenuring(size_t size);

/* How long an allocating thread should first wait for the marker, which is falling behind. */
uint64_t tenure_policy_delay(void);

/* Whether to collect before taking `size` bytes from the nursery, or else from an old space. */
bool tenure_policy_is_due(size_t size, bool young);
tenure_collection tenure_policy_choose(void);

/* At the end of an automatic minor collection: may mark for a moment, to see if marking can end. */
void tenure_policy_advance_marking(void);

/* Returns how much the old generation has grown since marking last began. */
size_t tenure_policy_marking_began(void);
/* Free memory to keep in each old space, since the next round is likely to fill it again. */
struct spare {
    size_t blocks;
    size_t large;
};

struct spare tenure_policy_marking_ended(struct live_bytes found);
void tenure_policy_pause_ended(struct pause_costs costs);

#endif
