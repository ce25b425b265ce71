/* Chooses the blocks that a major collection will empty. */
#ifndef TENURE_EVACUATION_H
#define TENURE_EVACUATION_H

#include <stdbool.h>

/* Call with every block swept. Returns whether any block was chosen. */
bool tenure_evacuation_plan(bool concurrent);
void tenure_evacuation_cancel(void);

#endif
