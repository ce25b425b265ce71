// Holds shapes.c, as an object or a library, and waits. Files that it is given, it maps as data.
#include "shapes.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    char bytes[40];
} namesake_t;

__attribute__((used)) static volatile namesake_t namesake;

__attribute__((noinline)) static int twin(int number)
{
    return number - exported_counter;
}

int (*volatile host_twin)(int) = twin;

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        int fd = open(argv[i], O_RDONLY);
        if (mmap(NULL, (size_t)lseek(fd, 0, SEEK_END), PROT_READ, MAP_PRIVATE, fd, 0) == MAP_FAILED)
            return 1;
    }
    if (shapes_turn(argc > 100) + shapes_twin(0) + host_twin(0) != 1008)
        return 1;
    exported_counter = 42; // from a library, this makes a copy relocation
    printf("%d\n", shapes_touch());
    fflush(stdout);
    return getchar();
}
