/* A stack of objects that are marked but not scanned, read through a window that prefetches. */
#ifndef TENURE_GRAY_H
#define TENURE_GRAY_H

#include "target-runtime/src/system.h"

enum {
    GRAY_WINDOW = 8
};

typedef TENURE_TABLE(char *) gray_stack;

struct gray_window {
    char *objects[GRAY_WINDOW];
    size_t taken;
    size_t added;
};

/* NULL when both are empty. */
TENURE_INLINE char *gray_next(gray_stack *stack, struct gray_window *window)
{
    while (stack->count && window->added - window->taken < GRAY_WINDOW) {
        char *object = stack->items[--stack->count];
        __builtin_prefetch(object);
        window->objects[window->added++ % GRAY_WINDOW] = object;
    }
    return window->taken < window->added ? window->objects[window->taken++ % GRAY_WINDOW] : NULL;
}

#endif
