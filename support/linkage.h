// Whether this is pinspect-static, which cannot load a library.
#ifndef SUPPORT_LINKAGE_H
#define SUPPORT_LINKAGE_H

#include <stdbool.h>

// Only that program defines it.
extern const bool linkage_static_mark __attribute__((weak));

static inline bool linkage_is_static(void)
{
    return &linkage_static_mark;
}

#endif
