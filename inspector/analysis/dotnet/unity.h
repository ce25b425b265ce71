// What is known of Unity's class library.
#ifndef INSPECTOR_ANALYSIS_DOTNET_UNITY_H
#define INSPECTOR_ANALYSIS_DOTNET_UNITY_H

#include "inspector/model/heap.h"

// Whether the program runs in Unity's engine, and does not only borrow its structs.
bool heap_has_engine(struct heap *heap);
// Of a class, or of one of its members.
bool name_is_engines(const char *name);
// The assembly that Unity compiles a game's own scripts into.
bool assembly_is_game(const char *name);

// Of a UnityEngine.Object: the offset of the pointer to its native half, which is null once that
// has been destroyed. 0 for any other type.
uint32_t type_engine_pointer(struct heap *heap, struct heap_type *type);
// Whether a field that points at native memory is one of the engine's.
bool field_is_engines(const char *class_name, const char *field);

#endif
