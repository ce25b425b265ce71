// Roots, handles and the finalizer queue as one list, each with the object that it holds.
#ifndef INSPECTOR_ANALYSIS_ROOTS_RESOLVED_ROOTS_H
#define INSPECTOR_ANALYSIS_ROOTS_RESOLVED_ROOTS_H

#include "inspector/analysis/walk/walk.h"

struct holder {
    struct object object;
    enum root_kind kind;
    bool pins;
    const char *name; // says all of the below in words; holders of one name are one cause
    address_t slot;   // 0 if it has none
    address_t value;  // may point inside the object
    const struct handle *handle;
    const struct heap_thread *thread;
    const struct frame *frame;  // that holds the slot or the register
    const struct frame *method; // the nearest managed frame from there outwards
};

typedef VECTOR(struct holder) holder_list;

// Those that hold no object are left out. In the order that `why` prefers.
holder_list holders_find(struct image *image);

// For qsort: the holder that says most comes first.
int compare_holders(const void *a, const void *b);

// Reads the bytes that holders_find will need, while the target waits.
void holders_prepare(struct image *image);

const char *root_kind_name(enum root_kind kind);
const char *handle_kind_name(enum handle_kind kind);

#endif
