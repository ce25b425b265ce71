// Growable arrays. Zero-initialise. The macros evaluate `vector` more than once.
#ifndef SUPPORT_VECTOR_H
#define SUPPORT_VECTOR_H

#include "support/address.h"
#include "support/memory.h"

#include <stdlib.h>

// NOLINTBEGIN(bugprone-macro-parentheses): a type or a declared name cannot be parenthesised
#define VECTOR(type)                                                                               \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

// Declares `item` as a pointer to each element in turn.
#define VECTOR_EACH(item, vector)                                                                  \
    for (__typeof__(*(vector)->items) *item = (vector)->items;                                     \
         item && item < (vector)->items + (vector)->count; item++)

// Drops the elements for which `condition` is false, where `item` points to each in turn.
#define vector_filter(item, vector, condition)                                                     \
    do {                                                                                           \
        size_t kept_ = 0;                                                                          \
        VECTOR_EACH(item, vector)                                                                  \
            if (condition)                                                                         \
                (vector)->items[kept_++] = *item;                                                  \
        (vector)->count = kept_;                                                                   \
    } while (0)
// NOLINTEND(bugprone-macro-parentheses)

#define vector_reserve(vector, wanted)                                                             \
    ((vector)->items =                                                                             \
         vector_grown((vector)->items, &(vector)->capacity, wanted, sizeof *(vector)->items))

// The value may be a compound literal, and may refer to the vector as it was.
#define vector_push(vector, ...)                                                                   \
    do {                                                                                           \
        __typeof__(*(vector)->items) pushed_ = (__VA_ARGS__);                                      \
        vector_reserve(vector, (vector)->count + 1);                                               \
        (vector)->items[(vector)->count++] = pushed_;                                              \
    } while (0)

#define vector_append(vector, other)                                                               \
    do {                                                                                           \
        VECTOR_EACH(appended_, other)                                                              \
            vector_push(vector, *appended_);                                                       \
    } while (0)

#define vector_sort(vector, compare)                                                               \
    sort_items((vector)->items, (vector)->count, sizeof *(vector)->items, compare)

#define vector_free(vector)                                                                        \
    (free((void *)(vector)->items), (vector)->items = NULL,                                        \
     (vector)->count = (vector)->capacity = 0)

// As qsort and qsort_r, which may allocate as much again as they sort, but within the allowance.
void sort_items(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));
void sort_items_with(void *items, size_t count, size_t size,
                     int (*compare)(const void *, const void *, void *), void *context);

static inline void *vector_grown(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    if (items && wanted <= *capacity)
        return items;
    *capacity = max_u64(max_u64(wanted, 8), 2 * *capacity);
    return memory_resize(items, *capacity, item_size);
}

typedef VECTOR(address_t) address_list;
typedef VECTOR(struct range) range_list;

#endif
