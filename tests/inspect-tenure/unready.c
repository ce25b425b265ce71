// A host that never creates its heap, and after one line of input claims a layout of the future.
#include "target-runtime/layout.h"

#include <stdio.h>

static void announce(const char *state)
{
    puts(state);
    fflush(stdout);
    getchar();
}

int main(void)
{
    tenure_pin_queue_ready(); // so that the linker takes it from the archive
    announce("no heap");
    tenure_heap.layout.version = 1000;
    announce("later version");
    return 0;
}
