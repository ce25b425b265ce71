/* The thread that does the work of marking.h while the program runs. */
#ifndef TENURE_MARKER_H
#define TENURE_MARKER_H

#include "target-runtime/src/system.h"

void tenure_marker_init(void);
void tenure_marker_shutdown(void);

/* Starts the thread if need be; false if it cannot. */
bool tenure_marker_available(void);
bool tenure_marker_is_idle(void);
/* For a running thread: waits until it is idle, the time is up, or another thread wants a pause. */
void tenure_marker_await_briefly(uint64_t limit_ns);

/* The marker stands still between these two. Without `wake`, an idle one stays idle. */
void tenure_marker_suspend(void);
void tenure_marker_resume(bool wake);
/* Takes the place of resuming in the child of a fork, which has no marker. */
void tenure_marker_forked(void);

#endif
