// Which of the class library's pointers say nothing about who owns native memory.
#ifndef INSPECTOR_ANALYSIS_DOTNET_NATIVE_FIELDS_H
#define INSPECTOR_ANALYSIS_DOTNET_NATIVE_FIELDS_H

#include "inspector/analysis/walk/object.h"

// The pointers that this class declares lead to the runtime's own structures.
bool class_points_into_runtime(const char *class_name);

// Of a described type. The offset of the byte whose lowest bit is set once the object has been
// closed, and its pointers are stale; 0 if it has none.
uint32_t type_closed_flag(const struct heap_type *type);

#endif
