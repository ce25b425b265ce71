// Roots, handles and the finalizer queue as one list, each with the object that it holds.
#ifndef INSPECTOR_ANALYSIS_ROOTS_RESOLVED_ROOTS_H
#define INSPECTOR_ANALYSIS_ROOTS_RESOLVED_ROOTS_H

#include "inspector/analysis/walk/walk.h"

struct resolved_root {
    struct object object;
    enum root_kind kind;
    bool pins;
    bool is_undeclared;   // as root.is_undeclared
    const char *name;     // says all of the below in words; roots of one name are one cause
    const char *assembly; // as root.assembly
    address_t slot;       // 0 if it has none
    address_t value;      // may point inside the object
    const struct handle *handle;
    const struct heap_thread *thread;
    const struct frame *frame;  // that holds the slot or the register
    const struct frame *method; // the nearest managed frame from there outwards
};

typedef VECTOR(struct resolved_root) resolved_root_list;

// Those that hold no object are left out. In the order that `why` prefers.
resolved_root_list roots_resolve(struct heap_bytes *heap_bytes);

// The pieces of that, for a caller that cannot afford a resolved_root for each handle.
// Only heap.roots, in no order.
resolved_root_list roots_resolve_placed(struct walk *walk);
// These two leave `object` to root_find_object, which is false if the root holds none.
struct resolved_root root_of_handle(const struct handle *handle);
struct resolved_root root_of_finalizer(const struct finalizer *finalizer);
bool root_find_object(struct walk *walk, struct resolved_root *root);

static inline bool handle_is_root(const struct handle *handle)
{
    return handle->kind == HANDLE_STRONG || handle->kind == HANDLE_PINNED;
}

// For qsort: the root that says most comes first.
int compare_resolved_roots(const void *a, const void *b);

// Reads the bytes that roots_resolve will need, while the target waits.
void roots_prepare(struct heap_bytes *heap_bytes);

const char *root_kind_name(enum root_kind kind);
const char *frame_kind_name(enum frame_kind kind);
const char *handle_kind_name(enum handle_kind kind);

#endif
