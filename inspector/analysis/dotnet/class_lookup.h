// From a class's name as someone typed it to the class that the program has.
#ifndef INSPECTOR_ANALYSIS_DOTNET_CLASS_LOOKUP_H
#define INSPECTOR_ANALYSIS_DOTNET_CLASS_LOOKUP_H

#include "inspector/analysis/walk/class_pattern.h"
#include "inspector/analysis/walk/heap_bytes.h"

enum lookup_outcome {
    CLASS_LOADED,  // or declared by the program's own assemblies
    CLASS_DEFINED, // but not loaded, so it has no objects
    CLASS_UNSURE,  // not found, by a heap that does not know every class
    CLASS_UNKNOWN,
    CLASS_AMBIGUOUS,
};

struct class_lookup {
    enum lookup_outcome outcome;
    struct class_pattern pattern; // its text is in the heap's arena
    bool was_short;               // a namespace was filled in

    // If it was not found: the name, or the argument in it, that is to blame.
    const char *culprit;
    // The classes that fit it if it is ambiguous, and otherwise those that are worth suggesting.
    VECTOR(const char *) candidates;
    struct arena arena;
};

// `baseline` may be NULL; its classes count too. This needs no pause.
struct class_lookup class_look_up(const char *typed, struct heap *heap, struct heap *baseline);
// A guest language lists no classes, but one without objects still has its name in the heap.
// Changes the outcome if that is so.
void class_lookup_ask_guests(struct class_lookup *lookup, struct heap_bytes *heap_bytes);
void class_lookup_free(struct class_lookup *lookup);

#endif
