// What the two searches for waste share.
#ifndef INSPECTOR_ANALYSIS_WASTE_SEARCH_H
#define INSPECTOR_ANALYSIS_WASTE_SEARCH_H

#include "inspector/analysis/values/value.h"
#include "inspector/analysis/waste/waste.h"

struct waste_search {
    const struct graph *graph;
    const struct shortest_paths *paths;
    struct values *values;
    struct waste *waste;
    bool *is_container;      // by type: an array, or a part of one of the library's collections
    struct map holder_names; // by type and field
    struct name_set holders;
};

// The field that holds a live object, past any collections in between, or else its root. It is the
// one on the shortest path. Returns its number in `holders`.
size_t waste_holder_of(struct waste_search *search, node_t node);

// `hashed` has a hash of each object's contents in the upper half of each word, and its node in the
// lower.
bool waste_group_duplicates(struct waste_search *search, address_list *hashed, struct error *error);

// Whether objects of this type are collections that can have room to spare.
bool waste_can_be_sparse(struct waste_search *search, struct heap_type *type);
// `nodes` are such collections.
bool waste_group_sparse(struct waste_search *search, const address_list *nodes,
                        struct error *error);

// What makes two strings or arrays of one class equal: their elements, and any bounds.
static inline struct range contents_of(const struct object *object)
{
    const struct type_layout *layout = &object->type->layout;
    uint64_t end = layout->elements_offset + (uint64_t)object_length(object) * layout->element_size;
    return (struct range){layout->elements_offset, layout->bounds_offset ? object->size : end};
}

#endif
