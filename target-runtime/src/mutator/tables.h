/* What is kept beside the heap about classes, values and objects. */
#ifndef TENURE_TABLES_H
#define TENURE_TABLES_H

#include "target-runtime/src/mutator/roots.h"

/* Class descriptors. */
void tenure_classes_shutdown(void);

/* Makes every value a plain pointer, until the host describes its tags. */
bool tenure_tags_init(void);
void tenure_tags_shutdown(void);

/* Identity hashes, kept in a table beside the heap so that unhashed objects pay nothing. */
/* After all tracing: follows the objects that moved and forgets the dead. Needs no memory. */
void tenure_hashes_update(root_updater *survivor, bool young_only);
void tenure_hashes_shutdown(void);

#endif
