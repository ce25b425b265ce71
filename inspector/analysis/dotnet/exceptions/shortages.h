// The exceptions in the heap that say that the process ran out of something.
#ifndef INSPECTOR_ANALYSIS_DOTNET_EXCEPTIONS_SHORTAGES_H
#define INSPECTOR_ANALYSIS_DOTNET_EXCEPTIONS_SHORTAGES_H

#include "inspector/analysis/graph/graph.h"
#include "inspector/analysis/values/value.h"

enum shortage_kind {
    SHORT_OF_MEMORY,
    SHORT_OF_NATIVE_MEMORY,
    SHORT_IN_NAME_ONLY, // an OutOfMemoryException from a `throw`, and not from an allocator
    SHORT_OF_DESCRIPTORS,
    SHORT_OF_INOTIFY,
    SHORT_OF_THREADS,
    SHORTAGE_KIND_COUNT,
};

// The names last as long as the heap.
struct shortage {
    uint64_t count; // of exceptions, dead ones too; the rest is about one of them
    const char *class_name;
    const char *method;         // the program's own that is nearest to the throw; may be NULL
    struct source_place source; // in that
    const char *callee;         // the library's method that it had called; may be NULL
    bool was_growing_a_buffer;
};

struct shortages {
    struct shortage of[SHORTAGE_KIND_COUNT];
};

// Only those that were thrown count. This needs no search of the graph.
struct shortages shortages_find(const struct graph *graph, struct values *values);

#endif
