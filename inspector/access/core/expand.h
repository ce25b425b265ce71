// Expanding a compressed core into a private, sparse, unlinked file under $TMPDIR or /var/tmp.
#ifndef INSPECTOR_ACCESS_CORE_EXPAND_H
#define INSPECTOR_ACCESS_CORE_EXPAND_H

#include "support/error.h"

enum {
    MAX_EXPANDED_GIB = 1024
};

// Takes `fd`, and returns it unchanged, or the expanded file, or -1. A stream that was cut short
// gives a truncated core.
int expand_if_compressed(int fd, const char *name, struct error *error);

#endif
