// The classes that a user means by a name or a pattern, once class_lookup.h has settled which.
#ifndef INSPECTOR_ANALYSIS_WALK_CLASS_PATTERN_H
#define INSPECTOR_ANALYSIS_WALK_CLASS_PATTERN_H

#include "inspector/analysis/dotnet/names/class_name.h"
#include "inspector/model/heap.h"

struct class_pattern {
    const char *text;
    bool includes_derived;
    enum class_fit loosest; // that still matches
};

// Settles what a typed name means, as class_lookup.h does. False if the name is refused.
typedef bool class_finder(void *context, const char *typed, struct class_pattern *pattern);

#define EVERY_CLASS ((struct class_pattern){.text = "*"})

// By the name alone, so no subclass matches.
bool class_name_matches(struct class_pattern pattern, const char *name);

// Thread-safe. The type has been named.
bool class_pattern_matches(struct heap *heap, struct class_pattern pattern, struct heap_type *type);
// The same for every type. The caller frees the array.
bool *types_matching(struct heap *heap, struct class_pattern pattern);

#endif
