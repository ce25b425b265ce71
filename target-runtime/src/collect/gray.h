/* A queue in which marked objects wait to be scanned while their memory is fetched. */
#ifndef TENURE_GRAY_H
#define TENURE_GRAY_H

#include "target-runtime/src/system.h"

/* Neighbours share cache lines, so it takes this many to keep enough fetches going. */
enum {
    GRAY_WINDOW = 64
};

struct gray_window {
    char *objects[GRAY_WINDOW];
    size_t taken;
    size_t added;
};

/* NULL if the window is empty. */
TENURE_INLINE char *gray_take(struct gray_window *window)
{
    return window->taken < window->added ? window->objects[window->taken++ % GRAY_WINDOW] : NULL;
}

/* Adds an object. Returns the oldest if `depth` were waiting, or else NULL. */
TENURE_INLINE char *gray_exchange(struct gray_window *window, char *object, size_t depth)
{
    char *oldest = window->added - window->taken == depth ? gray_take(window) : NULL;
    __builtin_prefetch(object);
    __builtin_prefetch(object + 3 * sizeof(tenure_word)); /* may lie in the next line */
    window->objects[window->added++ % GRAY_WINDOW] = object;
    return oldest;
}

#endif
