// Ordering and searching by address.
#ifndef SUPPORT_SORT_H
#define SUPPORT_SORT_H

#include "support/vector.h"

static inline int compare_u64(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

// Defines a function for qsort. `keys` are those below, joined by ||, the most significant first.
// NOLINTBEGIN(bugprone-macro-parentheses): a type or a member cannot be parenthesised
#define COMPARATOR(name, type, keys)                                                               \
    static int name(const void *a, const void *b)                                                  \
    {                                                                                              \
        const type *left = a, *right = b;                                                          \
        int order;                                                                                 \
        return (keys) ? order : 0;                                                                 \
    }
#define ASCENDING(member) (order = compare_u64(left->member, right->member))
#define DESCENDING(member) (order = compare_u64(right->member, left->member))
#define BY_TEXT(member) (order = strcmp(left->member, right->member))
// NOLINTEND(bugprone-macro-parentheses)

// For qsort, on doubles and on pointers to strings.
int compare_doubles(const void *a, const void *b);
int compare_strings(const void *a, const void *b);

// For qsort, on anything whose first member is an address.
int compare_leading_address(const void *a, const void *b);

// Sorts items whose first member is an address. It is quick if only the last few are out of order.
void sort_by_address(void *items, size_t count, size_t item_size);

#define vector_sort_by_address(vector)                                                             \
    sort_by_address((vector)->items, (vector)->count, sizeof *(vector)->items)

// Sorts in linear time and removes duplicates.
void addresses_sort_unique(address_list *addresses);

// In an array sorted by its leading address, how many items start at or before `address`.
size_t count_starting_by(const void *items, size_t count, size_t item_size, address_t address);

#define vector_count_starting_by(vector, address)                                                  \
    count_starting_by((vector)->items, (vector)->count, sizeof *(vector)->items, address)

// In ascending numbers that lie `stride` bytes apart and start at 0, the index of the last that is
// at most `value`.
size_t last_at_most(const uint32_t *numbers, size_t count, size_t stride, uint32_t value);

// Sorts, drops the empty ranges and joins those that touch.
void ranges_merge(range_list *ranges);

// Appends to `rest` what `holes` leaves of `whole`, in order. Merges `holes` on the way.
void ranges_subtract(struct range whole, range_list *holes, range_list *rest);

#endif
