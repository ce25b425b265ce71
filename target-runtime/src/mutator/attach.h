/* The list of attached threads. */
#ifndef TENURE_ATTACH_H
#define TENURE_ATTACH_H

#include "target-runtime/src/system.h"

bool tenure_attach_init(void);
void tenure_attach_shutdown(void);

/* The calling thread's, or NULL. A fiber must ask again whenever it may have changed threads. */
struct tenure_mutator *tenure_current_mutator(void);

/* Takes a thread that is not running off the list and frees it. Needs the lock. */
void tenure_forget_mutator(struct tenure_mutator *mutator);

#endif
