// What tells the runtime's own native memory from the program's.
#ifndef INSPECTOR_ANALYSIS_DOTNET_NATIVE_FIELDS_H
#define INSPECTOR_ANALYSIS_DOTNET_NATIVE_FIELDS_H

#include "inspector/analysis/walk/object.h"

// The pointers that this class declares lead to the runtime's own structures.
bool class_points_into_runtime(const char *class_name);

// Of a described type. The offset of the byte whose lowest bit is set once the object has been
// closed, and its pointers are stale; 0 if it has none.
uint32_t type_closed_flag(const struct heap_type *type);

enum {
    ASSEMBLY_MARK_SIZE = 132
};

// Whether a file that starts with these bytes is an assembly.
bool starts_assembly(const uint8_t bytes[ASSEMBLY_MARK_SIZE]);

#endif
