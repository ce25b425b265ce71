// Summing things by key: a vector with one item for each key, in the order that they were met.
#ifndef SUPPORT_GROUP_H
#define SUPPORT_GROUP_H

#include "support/map.h"
#include "support/vector.h"

// The item for `key`, which is added as zeros if it is new. `numbers` is a map that serves this
// vector alone.
#define vector_group(vector, numbers, key)                                                         \
    ((__typeof__((vector)->items))group_item(vector_reserve(vector, (vector)->count + 1),          \
                                             &(vector)->count, sizeof *(vector)->items, numbers,   \
                                             key))

static inline void *group_item(void *items, size_t *count, size_t item_size, struct map *numbers,
                               uint64_t key)
{
    uint64_t *number = map_at(numbers, key);
    if (!*number) {
        memset((char *)items + *count * item_size, 0, item_size);
        *number = ++*count;
    }
    return (char *)items + (*number - 1) * item_size;
}

#endif
