// The classes that a user means by a name or a pattern.
#ifndef INSPECTOR_ANALYSIS_WALK_CLASS_PATTERN_H
#define INSPECTOR_ANALYSIS_WALK_CLASS_PATTERN_H

#include "inspector/model/heap.h"

struct class_pattern {
    const char *text;
    bool includes_derived;
};

#define EVERY_CLASS ((struct class_pattern){"*", false})

// As text_matches, but the pattern may also be in the runtime's own spelling: `Outer+Inner`,
// List`1, or List`1[System.String].
bool class_name_matches(const char *pattern, const char *name);

// Thread-safe. The type has been named.
bool class_pattern_matches(struct heap *heap, struct class_pattern pattern, struct heap_type *type);
// The same for every type. The caller frees the array.
bool *types_matching(struct heap *heap, struct class_pattern pattern);

// Whether it matches any class that the runtime has loaded, with or without objects.
bool class_pattern_is_known(struct heap *heap, struct class_pattern pattern);

#endif
