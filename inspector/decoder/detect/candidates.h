// The running processes that have a collector which we know. Only /proc and files are read.
#ifndef INSPECTOR_DECODER_DETECT_CANDIDATES_H
#define INSPECTOR_DECODER_DETECT_CANDIDATES_H

#include "inspector/access/process/process_list.h"

struct candidate {
    struct listed_process process;
    const char *runtime;
    const char *version; // NULL if the file does not tell
};

struct candidates {
    VECTOR(struct candidate) list; // by ascending ID
    size_t refused;                // processes of any kind that we may not look into
    struct arena arena;
};

struct candidates candidates_find(void);
void candidates_free(struct candidates *candidates);

#endif
