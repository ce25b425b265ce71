/* Identity hashes, kept in a table beside the heap so that unhashed objects pay nothing. */
#ifndef TENURE_HASHES_H
#define TENURE_HASHES_H

#include "target-runtime/src/mutator/roots.h"

/* After all tracing: follows the objects that moved and forgets the dead. Needs no memory. */
void tenure_hashes_update(root_updater *survivor, bool young_only);
void tenure_hashes_shutdown(void);

#endif
