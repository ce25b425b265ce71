/* Memory outside the heap that objects own, and the collections that it calls for. */
#ifndef TENURE_EXTERNAL_H
#define TENURE_EXTERNAL_H

#include "target-runtime/src/mutator/roots.h"

/* Before finalizers resurrect the dead, whose memory they are about to free. */
void tenure_external_update(root_updater *survivor, bool young_only);
void tenure_external_shutdown(void);

#endif
