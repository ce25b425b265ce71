/* The limits of the process's control group and of its ancestors, in either version. */
#ifndef TENURE_CONTROL_GROUP_H
#define TENURE_CONTROL_GROUP_H

#include <stddef.h>

/* SIZE_MAX is no limit. */
struct control_group {
    size_t memory;
    size_t processors; /* whole ones, and at least 1 */
};

extern struct control_group tenure_control_group __attribute__((visibility("hidden")));

void tenure_read_control_group(void);

#endif
