/* The steps of a collection besides tracing. */
#ifndef TENURE_STEPS_H
#define TENURE_STEPS_H

#include "target-runtime/src/collect/tracer.h"
#include "target-runtime/src/mutator/roots.h"

/*
 * Builds the pin queue from stacks, registers, conservative ranges and pinned handles. Returns the
 * nanoseconds that went on the pins themselves, of which a smaller window would have fewer.
 */
uint64_t tenure_pin_all(enum trace_mode mode);

/* Whether the current collection pinned the object. */
bool tenure_was_pinned(const void *object);

/*
 * Chooses the blocks that a major collection will empty, and returns whether there are any. There
 * are none if tenuring `demand` more bytes could fill the gaps.
 */
bool tenure_evacuation_plan(bool concurrent, size_t demand);
void tenure_evacuation_cancel(void);
/*
 * Forgets the concurrent marks and the cards of the chosen blocks. The final pause reaches their
 * live objects again anyway, and this way no thread scans one while another copies it.
 */
void tenure_evacuation_unmark(void);

void tenure_weak_init(void);
/* These decide the weak slots and ephemerons that the tracer has met. For pauses, in this order. */

/* Drains the tracer, and traces the values of ephemerons whose keys are alive, until both end. */
void tenure_weak_drain(void);
/* Clears or updates the weak slots. This and the drain are repeated after a resurrection. */
void tenure_weak_update_slots(void);
/* Last of all, since a key that awaits its finalizer keeps its entry. */
void tenure_weak_update_ephemerons(void);

/* The collector's side of finalizers. */
void tenure_finalizers_init(bool use_thread);
/* Ends the finalizer thread. Finalizers that have not begun never run. */
void tenure_finalizers_shutdown(void);
/* In the child of a fork. The next collection starts another thread if it needs one. */
void tenure_finalizers_forked(void);

/* Since the last collection. */
size_t tenure_finalizers_added(void);
/* After tracing: makes the unreachable ones ready, and traces what they need. */
void tenure_finalizers_collect(bool major);

/* Counts the memory that objects own outside the heap, before finalizers resurrect the dead. */
void tenure_external_update(root_updater *survivor, bool young_only);
void tenure_external_shutdown(void);

/*
 * TENURE_VERIFY: checks the whole heap against the invariants of layout.h, and aborts at the first
 * fault. For a pause, with no TLAB open. `when` is "before" or "after".
 */
void tenure_verify_heap(const char *when);
bool tenure_verify_init(void);

#endif
