#include "inspector/analysis/walk/copy_buffer.h"

#include "support/memory.h"
#include "support/pages.h"
#include "support/parallel.h"

#include <stdatomic.h>
#include <stdlib.h>

enum {
    CACHE_LINE = 64,
};

struct copy_buffer {
    uint8_t *bytes;
    uint64_t capacity;
    atomic_uint_least64_t used;
};

struct copy_buffer *copy_buffer_create(uint64_t expected, uint64_t capacity, uint64_t beside,
                                       struct error *error)
{
    struct copy_buffer *copy = memory_new(1, sizeof *copy);
    copy->capacity = capacity;
    copy->bytes = pages_reserve(capacity, expected, beside, error);
    if (!copy->bytes) {
        free(copy);
        return NULL;
    }
    parallel_touch(copy->bytes, min_u64(expected, capacity));
    return copy;
}

void copy_buffer_destroy(struct copy_buffer *copy)
{
    if (copy)
        free(copy->bytes);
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
