// What a step of a path means to the program, where the field that it goes through does not say.
#ifndef INSPECTOR_ANALYSIS_EXPRESSIONS_PATH_NOTES_H
#define INSPECTOR_ANALYSIS_EXPRESSIONS_PATH_NOTES_H

#include "inspector/analysis/graph/paths.h"
#include "inspector/analysis/values/value.h"

struct path_note {
    // If the step reaches a dictionary's value: `["ann"]`, or for one in a struct `["ann"].Cart`.
    // For a named element it may also be `.listeners`.
    const char *key;
    size_t dictionary;   // then the index of the dictionary's step; those in between are its parts
    const char *handler; // if the step reaches a delegate's target, the method called on it
};

// Its texts are fit for a terminal, and last as long as `arena` and the heap.
struct path_note path_note_of(struct values *values, const struct graph *graph,
                              const struct path *path, size_t index, struct arena *arena);

#endif
