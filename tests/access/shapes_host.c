// Holds shapes.c, as an object or a library, and waits.
#include "shapes.h"

#include <stdio.h>

typedef struct {
    char bytes[40];
} namesake_t;

__attribute__((used)) static volatile namesake_t namesake;

int main(void)
{
    exported_counter = 42; // from a library, this makes a copy relocation
    printf("%d\n", shapes_touch());
    fflush(stdout);
    return getchar();
}
