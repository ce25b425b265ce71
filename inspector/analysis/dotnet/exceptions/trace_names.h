// The frames of an exception, named as Exception.StackTrace shows them on Mono 6.
#ifndef INSPECTOR_ANALYSIS_DOTNET_EXCEPTIONS_TRACE_NAMES_H
#define INSPECTOR_ANALYSIS_DOTNET_EXCEPTIONS_TRACE_NAMES_H

#include "inspector/model/lines.h"
#include "support/text.h"

// An async method has its own name in place of its machine's MoveNext. NULL for a method that only
// passes exceptions on, as an awaiter's GetResult does.
const char *trace_frame_name(struct arena *arena, const char *method);
// The method in one line of a trace that is kept as text, or NULL if the line is no frame.
const char *trace_line_method(struct arena *arena, const char *line, size_t length);
// The place that such a line names.
struct source_place trace_line_source(struct arena *arena, const char *line, size_t length);

#endif
