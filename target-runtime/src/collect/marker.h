/*
 * Concurrent marking by incremental update. A worker thread marks the old generation and ignores
 * the nursery. Each minor collection meanwhile shades what roots and survivors refer to, and saves
 * the cards it cleans as mod-union cards for the worker to rescan. The final pause traces the rest.
 */
#ifndef TENURE_MARKER_H
#define TENURE_MARKER_H

#include "target-runtime/src/spaces/cards.h"

void tenure_marker_init(void);
void tenure_marker_shutdown(void);

/* Starts the worker thread if need be; false if it cannot. */
bool tenure_marker_available(void);
bool tenure_marker_is_idle(void);

/* The worker stands still between these two. Without `wake`, an idle one stays idle. */
void tenure_marker_suspend(void);
void tenure_marker_resume(bool wake);
/* Takes the place of the resume in the child of a fork, where no worker exists. */
void tenure_marker_forked(void);

/* The rest is for while it is suspended. */
bool tenure_marker_is_open(void);
void tenure_marker_open(bool evacuating);
/* `slot` is where a newly tenured object refers to the old `object`, or else NULL. */
void tenure_marker_shade(char *object, void *slot);
void tenure_marker_remember(struct card card);
/* Empties the gray queue, and turns all that is left to rescan into ordinary dirty cards. */
void tenure_marker_close(void);
/* Forgets all work in hand; the caller discards the marks. */
void tenure_marker_abandon(void);

#endif
