/* The stacks that a host switches between. */
#ifndef TENURE_FIBERS_H
#define TENURE_FIBERS_H

#include "target-runtime/src/system.h"

static inline bool fiber_contains(const struct tenure_fiber *fiber, uintptr_t address)
{
    return address >= fiber->stack_start && address <= fiber->stack_end;
}

/* After a jump: makes current whichever fiber the calling thread is on. */
void tenure_find_current_fiber(struct tenure_mutator *mutator);
void tenure_fibers_shutdown(void);

#endif
