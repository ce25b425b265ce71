// Charging malloc's blocks to the fields that point at them, and to what holds their objects.
#ifndef INSPECTOR_ANALYSIS_LEAKS_NATIVE_OWNERS_H
#define INSPECTOR_ANALYSIS_LEAKS_NATIVE_OWNERS_H

#include "inspector/analysis/inspection/inspection.h"

// In the order in which they are believed, where several point at one block.
enum owner_state {
    OWNER_LIVE,
    OWNER_FINALIZABLE, // dead, and its finalizer has yet to run
    OWNER_DEAD,        // it either lost the block, or freed one that was there before
};

// Its strings last as long as the heap.
struct native_owner {
    const char *class_name, *field;
    enum owner_state state;
    const char *holder;                 // "Shop.Gallery.pictures"; NULL unless it is live
    address_t example;                  // one of the objects; 0 for a static
    uint64_t count;                     // of the blocks that the field points at
    uint64_t bytes, resident, indirect; // with the blocks that those lead to
};

typedef VECTOR(struct native_owner) native_owner_list;

// Most bytes first; empty if the heap lacks PART_NATIVE. Needs PARTS_FOR_GRAPH. The caller frees
// the list even if this fails.
bool native_owners_find(struct inspection *inspection, native_owner_list *owners,
                        struct error *error);
// Equal for the same owner in two looks.
uint64_t native_owner_key(const struct native_owner *owner);

#endif
