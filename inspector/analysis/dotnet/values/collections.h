// The items of arrays and of the library's collections, in the order that the program sees them.
//
// A collection is the target's bytes, and may be circular, half-changed or false. Going through it
// then stops early and adds a gap to the `values`; no node is visited twice.
#ifndef INSPECTOR_ANALYSIS_DOTNET_VALUES_COLLECTIONS_H
#define INSPECTOR_ANALYSIS_DOTNET_VALUES_COLLECTIONS_H

#include "inspector/analysis/dotnet/values/known_classes.h"

struct collection {
    struct value shown;              // as it was given
    struct value owner;              // behind any wrappers
    const struct known_class *known; // NULL for an array or a fixed buffer
    struct value storage;            // its `main` field, or the array itself
    uint64_t count;                  // as it claims
    uint64_t skipped;                // of the owner's items, before a slice of them
    bool has_keys;
    const struct field *index; // of a KeyedCollection, the field with its dictionary
};

// References in an item are not yet followed: see value_follow.
struct item {
    uint64_t index;
    struct value key; // FORM_ABSENT unless the collection has keys
    struct value value;
};

// Returns whether to go on.
typedef bool item_visitor(void *context, const struct item *item);

// Of `fixed int data[4]`, for which the compiler makes a struct that declares only the first item.
bool value_is_fixed_buffer(struct value value);
// In C#, [1] is a key of a KeyedCollection whenever a number can be one.
bool collection_takes_numbers_as_keys(const struct collection *collection);

// False if the value is no collection, or one of an unknown layout.
bool collection_open(struct values *values, struct value value, struct collection *collection);
void collection_each(struct values *values, const struct collection *collection,
                     item_visitor *visit, void *context);
// Visits the few items that lie where a hash table would put the key that is spelled so, and says
// whether the visitor stopped at one. The program may hash in its own way, so false proves nothing.
bool collection_try_key(struct values *values, const struct collection *collection, const char *key,
                        size_t length, item_visitor *visit, void *context);
// The item at `index`. Quick for arrays, lists, stacks and queues.
bool collection_item(struct values *values, const struct collection *collection, uint64_t index,
                     struct item *item);

#endif
