/*
 * While most objects outlive the nursery, threads put them straight into blocks, and nothing is
 * copied. Each thread then has a cursor for each bin, until the next pause.
 */
#ifndef TENURE_PRETENURING_H
#define TENURE_PRETENURING_H

#include "target-runtime/src/spaces/major.h"

/* A profiler sees the thread's objects as if they filled TLABs, which are called rounds here. */
struct tenure_cursors {
    _Alignas(CACHE_LINE_SIZE) size_t left_of_round; /* bytes */
    size_t round_size;
    size_t in_earlier_rounds;
    uint32_t random;
    _Alignas(CACHE_LINE_SIZE) struct block_cursor of_bin[BINS];
};

void tenure_pretenuring_init(void);
/* With the lock: turns the thread's inline allocation off and gives it cursors, if any are left. */
void tenure_pretenuring_start(struct tenure_mutator *mutator);
/* For an object of `size` bytes that does not fit the thread's round. Needs no lock. */
void tenure_pretenuring_next_round(struct tenure_mutator *mutator, size_t size);
/* With the lock: the thread gives up any cursors, which stay open. */
void tenure_pretenuring_leave(struct tenure_mutator *mutator);
/* For the start of a pause: closes all cursors. With `mark`, what they placed stays marked. */
void tenure_pretenuring_stop(bool mark);

#endif
