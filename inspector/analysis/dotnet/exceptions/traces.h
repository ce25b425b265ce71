// The stack that an exception was thrown from. Needs PART_WAITS.
#ifndef INSPECTOR_ANALYSIS_DOTNET_EXCEPTIONS_TRACES_H
#define INSPECTOR_ANALYSIS_DOTNET_EXCEPTIONS_TRACES_H

#include "inspector/analysis/values/value.h"
#include "inspector/model/lines.h"
#include "support/text.h"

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

// The frames of an exception, named as Exception.StackTrace shows them on Mono 6.
// An async method has its own name in place of its machine's MoveNext. NULL for a method that only
// passes exceptions on, as an awaiter's GetResult does.
const char *trace_frame_name(struct arena *arena, const char *method);
// The method in one line of a trace that is kept as text, or NULL if the line is no frame.
const char *trace_line_method(struct arena *arena, const char *line, size_t length);
// The place that such a line names.
struct source_place trace_line_source(struct arena *arena, const char *line, size_t length);

#endif
