// The limit for any reader: `raw-read PID` reads the "START SIZE" ranges on stdin on every core,
// looks at none of it, and prints the milliseconds that took.
#include "support/clock.h"
#include "support/parallel.h"
#include "support/vector.h"

#include <stdio.h>
#include <sys/uio.h>

enum {
    PIECE_SIZE = 256 * 1024
};

static _Alignas(4096) char buffers[MAX_WORKERS][PIECE_SIZE];
static VECTOR(struct iovec) pieces;

static void read_piece(void *context, unsigned worker, size_t index)
{
    struct iovec local = {buffers[worker], pieces.items[index].iov_len};
    if (process_vm_readv(*(pid_t *)context, &local, 1, &pieces.items[index], 1, 0) < 0) {
        perror("raw-read");
        exit(EXIT_FAILURE);
    }
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return EXIT_FAILURE;
    pid_t pid = strtol(argv[1], NULL, 10);
    for (char line[64], *rest; fgets(line, sizeof line, stdin);) {
        address_t start = strtoull(line, &rest, 0), end = start + strtoull(rest, NULL, 0);
        for (; start < end; start += PIECE_SIZE)
            vector_push(&pieces, (struct iovec){(void *)start, min_u64(PIECE_SIZE, end - start)});
    }
    double began = clock_milliseconds();
    parallel_for(pieces.count, read_piece, &pid, NULL);
    printf("%f\n", clock_milliseconds() - began);
    return EXIT_SUCCESS;
}
