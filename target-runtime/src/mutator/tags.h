/* The host's description of its tagged values. */
#ifndef TENURE_TAGS_H
#define TENURE_TAGS_H

#include <stdbool.h>

/* Makes every value a plain pointer, until the host says otherwise. */
bool tenure_tags_init(void);
void tenure_tags_shutdown(void);

#endif
