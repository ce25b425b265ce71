// The blocks that malloc has handed out. Only glibc's allocator is understood.
#ifndef INSPECTOR_DECODER_MALLOC_MALLOC_HEAP_H
#define INSPECTOR_DECODER_MALLOC_MALLOC_HEAP_H

#include "inspector/access/target.h"
#include "inspector/model/native.h"

enum {
    MALLOC_HEADER = 16 // malloc returns a block's address plus this
};

// One in a thread's cache counts as used, as it does for mallinfo2.
struct malloc_block {
    address_t address;
    uint64_t size;
};

struct malloc_heap {
    const char *allocator; // as in struct native_memory
    bool is_walked;
    const char *damage;
    struct malloc_totals totals;
    range_list arena_ranges;            // which have the free bytes, and all but the mapped blocks
    VECTOR(struct malloc_block) blocks; // those in use, ascending
};

// Whether malloc is sure to have less than `bytes` from the system. It is quick, and needs no
// pause.
bool malloc_has_less(struct target *target, uint64_t bytes);

// A process must be paused. `foreign` is memory that is known not to be malloc's, and is merged on
// the way. False if cancelled; the caller frees the heap in either case.
bool malloc_heap_read(struct target *target, range_list *foreign, struct malloc_heap *heap,
                      struct error *error);
void malloc_heap_free(struct malloc_heap *heap);

// The block that `address` lies in, or NULL.
const struct malloc_block *malloc_heap_find(const struct malloc_heap *heap, address_t address);

#endif
