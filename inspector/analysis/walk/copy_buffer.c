#include "inspector/analysis/walk/copy_buffer.h"

#include "inspector/analysis/errors.h"
#include "support/allowance.h"
#include "support/memory.h"
#include "support/parallel.h"
#include "support/scratch_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    CACHE_LINE = 64,
};

struct copy_buffer {
    uint8_t *bytes;
    uint64_t capacity;
    atomic_uint_least64_t used;
};

static uint8_t *map_spill_file(uint64_t expected, uint64_t capacity, struct error *error)
{
    int fd = scratch_file_create();
    void *bytes = MAP_FAILED;
    // Allocated now, because a full disk would otherwise be a SIGBUS in the middle of the copy.
    if (fd >= 0 && (errno = posix_fallocate(fd, 0, capacity)) == 0)
        bytes = mmap(NULL, capacity, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (bytes == MAP_FAILED) {
        error_raise(error, ERROR_NO_ROOM_FOR_COPY,
                    "a copy of the heap (%" PRIu64 " MiB) fits neither in memory nor in %s: %s",
                    expected >> 20, scratch_directory(), strerror(errno));
    }
    if (fd >= 0)
        close(fd);
    return bytes == MAP_FAILED ? NULL : bytes;
}

struct copy_buffer *copy_buffer_create(uint64_t expected, uint64_t capacity, uint64_t beside,
                                       struct error *error)
{
    struct copy_buffer *copy = memory_new(1, sizeof *copy);
    copy->capacity = capacity;
    bool spills = expected + beside > memory_allowance();
    copy->bytes =
        spills ? map_spill_file(expected, capacity, error) : pages_new(capacity, 1, error);
    if (!copy->bytes) {
        free(copy);
        return NULL;
    }
    if (!spills)
        parallel_touch(copy->bytes, min_u64(expected, capacity));
    return copy;
}

void copy_buffer_destroy(struct copy_buffer *copy)
{
    if (copy)
        pages_free(copy->bytes, copy->capacity, 1);
    free(copy);
}

// The kernel copies several times faster between buffers that are aligned alike.
uint8_t *copy_buffer_take(struct copy_buffer *copy, address_t source, uint64_t size)
{
    uint64_t skew = source % CACHE_LINE, taken = align_up(skew + size, CACHE_LINE);
    uint64_t start = copy->used;
    do {
        if (taken > copy->capacity - start)
            return NULL;
    } while (!atomic_compare_exchange_weak(&copy->used, &start, start + taken));
    return copy->bytes + start + skew;
}
