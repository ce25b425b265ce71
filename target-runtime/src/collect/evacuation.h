/* Chooses the blocks that a major collection will empty. */
#ifndef TENURE_EVACUATION_H
#define TENURE_EVACUATION_H

#include <stdbool.h>

/* Returns whether any block was chosen. */
bool tenure_evacuation_plan(bool concurrent);
void tenure_evacuation_cancel(void);
/*
 * Forgets the concurrent marks and the cards of the chosen blocks. The final pause reaches their
 * live objects again anyway, and this way no thread scans one while another copies it.
 */
void tenure_evacuation_unmark(void);

#endif
