/* The collector's side of finalizers. */
#ifndef TENURE_FINALIZERS_H
#define TENURE_FINALIZERS_H

#include <stdbool.h>

void tenure_finalizers_init(bool use_thread);
/* Ends the finalizer thread. Finalizers that have not begun never run. */
void tenure_finalizers_shutdown(void);
/* In the child of a fork. The next collection starts another thread if it needs one. */
void tenure_finalizers_forked(void);

/* After tracing: makes the unreachable ones ready, and traces what they need. */
void tenure_finalizers_collect(bool major);

#endif
