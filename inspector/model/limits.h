// The limits that pinspect(1) states. Input past one is refused, or cut with a note.
#ifndef INSPECTOR_MODEL_LIMITS_H
#define INSPECTOR_MODEL_LIMITS_H

#include <stdint.h>

enum {
    MAX_NAME_LENGTH = 4096,
    MAX_NAME_NESTING = 64, // of generic arguments, nested classes and embedded structs
    MAX_TYPES = 1 << 20,
    MAX_FIELDS = 1 << 16,
    MAX_THREADS = 1 << 16,
    MAX_FRAMES = 1 << 16, // of one thread
    MAX_BLOCKS = 1 << 24,
    MAX_BLOCK_SIZE = 1 << 16,
    MAX_HEADER_SIZE = 256,     // an object's size can be told from this many of its bytes
    MAX_LIST_LENGTH = 1 << 28, // of any other table or chain in the target
    MAX_OBJECTS = 2000000000,  // in the object graph
};

#define MAX_REFERENCES UINT32_C(4000000000) // in the object graph
#define MAX_NURSERY_SIZE (UINT64_C(1) << 36)
#define MAX_OBJECT_SIZE (UINT64_C(1) << 40)

#endif
