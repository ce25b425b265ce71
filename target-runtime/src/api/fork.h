/* Gives the child of a fork a heap that it can go on using. */
#ifndef TENURE_FORK_H
#define TENURE_FORK_H

#include <stdbool.h>

bool tenure_fork_init(void);

#endif
