/* Decides the weak slots and ephemerons that the tracer has met. For pauses, in this order. */
#ifndef TENURE_WEAK_H
#define TENURE_WEAK_H

/* Drains the tracer, and traces the values of ephemerons whose keys are alive, until both end. */
void tenure_weak_drain(void);
/* Clears or updates the weak slots. This and the drain are repeated after a resurrection. */
void tenure_weak_update_slots(void);
/* Last of all, since a key that awaits its finalizer keeps its entry. */
void tenure_weak_update_ephemerons(void);

#endif
