// The library classes whose fields are understood, such as List and DateTime.
#ifndef INSPECTOR_ANALYSIS_DOTNET_VALUES_KNOWN_CLASSES_H
#define INSPECTOR_ANALYSIS_DOTNET_VALUES_KNOWN_CLASSES_H

#include "inspector/analysis/values/value.h"

enum known_kind {
    KNOWN_BY_FIELDS, // shown by its raw fields, whatever its base class is
    KNOWN_NULLABLE,
    KNOWN_POINTER,
    KNOWN_DECIMAL,
    KNOWN_DATE_TIME,
    KNOWN_DATE_TIME_OFFSET,
    KNOWN_TIME_SPAN,
    KNOWN_GUID,
    KNOWN_VERSION,
    KNOWN_TEXT, // stands for the string `value`, or if that is null for `main`
    KNOWN_STRING_BUILDER,
    KNOWN_TYPE,
    KNOWN_ASSEMBLY,
    KNOWN_DELEGATE,
    KNOWN_WEAK_REFERENCE,
    KNOWN_ENTRY, // a dictionary's record of one key and its value

    // Collections, by how they store their items.
    KNOWN_WRAPPER, // in another collection
    KNOWN_KEYED,   // the same, and by their keys in the dictionary `buckets`, if it has been made
    KNOWN_SLICE,   // in `count` items of an array or a list, from `head` on
    KNOWN_LIST,    // at the start of an array; keys, if any, in a second one
    KNOWN_STACK,   // the same, the last first
    KNOWN_RING,    // in an array, from `head` on and round its end
    KNOWN_HASHED_SLOTS,    // among an array's first `used` structs, if `state` is not negative
    KNOWN_OPEN_BUCKETS,    // in an array's structs, if the key is neither null nor the array
    KNOWN_CHAIN,           // in nodes from `first` on, up to null or back to the first
    KNOWN_TREE,            // in the nodes of a binary tree
    KNOWN_CHAINED_BUCKETS, // in a chain from each element of an array
    KNOWN_RING_SEGMENTS,   // in a chain of groups, each a ring of numbered slots
    KNOWN_FLAT_SEGMENTS,   // in a chain of groups, each a part of an array
    KNOWN_THREAD_RINGS,    // in a chain of groups, each a ring
    KNOWN_THREAD_CHAINS,   // in a chain of groups, each a chain
};

// Each member names a field as value_field does. A kind uses only some of them.
struct known_class {
    const char *pattern; // matches the class or one of its bases
    enum known_kind kind;
    // The one field that every kind has: its contents, its array, or its first node or group.
    const char *main;
    const char *count;        // a number, or an array of numbers to add up
    const char *free_count;   // to take off `count`
    const char *keys;         // an array beside `main`
    const char *buckets;      // the same, if it only serves to find a key
    const char *used;         // of `main`'s elements
    const char *head, *tail;  // indices
    const char *key, *value;  // of a slot or a node
    const char *state;        // of a slot, or of a whole Nullable: whether it holds anything;
                              // of a delegate: whether its method is virtual
    const char *next;         // of a node
    const char *left, *right; // of a node
    const char *group_items, *next_group;
};

// The row for an object or a struct, or NULL if its class or its layout is unknown.
const struct known_class *known_class_of(struct values *values, struct value value);

#endif
