// The stack that an exception was thrown from. Needs PART_WAITS.
#ifndef INSPECTOR_ANALYSIS_DOTNET_EXCEPTIONS_TRACES_H
#define INSPECTOR_ANALYSIS_DOTNET_EXCEPTIONS_TRACES_H

#include "inspector/analysis/values/value.h"

// Its texts last as long as the heap.
struct traced_frame {
    const char *name;
    struct source_place source;
};

// Innermost first, up to the method that caught it.
typedef VECTOR(struct traced_frame) method_list;

bool type_is_exception(struct heap *heap, struct heap_type *type);

bool exception_was_thrown(struct values *values, struct value exception);
// One that was rethrown with ExceptionDispatchInfo, as `await` does, has its earlier stacks first,
// and so has one that came from another app domain.
method_list exception_trace(struct values *values, struct value exception);

// Asks for the name and line of every frame of every exception, so that a snapshot keeps them.
bool traces_learn_names(struct heap_bytes *heap_bytes, struct error *error);

#endif
