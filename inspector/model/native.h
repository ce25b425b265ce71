// The memory outside the managed heap: what it is used for, and which fields point into it.
#ifndef INSPECTOR_MODEL_NATIVE_H
#define INSPECTOR_MODEL_NATIVE_H

#include "support/vector.h"

// No byte is of two kinds.
enum native_use {
    USE_MALLOC, // blocks in use, but for those of the next two
    USE_POOLS,  // the runtime's classes, methods and other metadata
    USE_IMAGES, // assemblies that were loaded from bytes
    USE_FREE,   // freed, and kept by malloc
    USE_CODE,
    USE_FILES,
    USE_OTHER,
    USE_COUNT,
};

// Bytes are counted with malloc's headers.
struct native_tally {
    uint64_t count, bytes, resident;
};

static inline void native_tally_add(struct native_tally *sum, struct native_tally more)
{
    sum->count += more.count;
    sum->bytes += more.bytes;
    sum->resident += more.resident;
}

struct native_kind_tally {
    enum native_use use;
    struct native_tally tally; // `bytes` is 0 where nothing but the resident part is known
};

// As mallinfo2 counts them: `used` and `free` are in arenas, and mapped blocks are apart.
struct malloc_totals {
    uint64_t arenas, used, free, mapped, mapped_count;
};

// The blocks of USE_MALLOC that have one size.
struct native_size {
    uint64_t size;
    struct native_tally tally;
};

// A block that a field points at, with the blocks that only it leads to.
struct owned_block {
    struct native_tally tally;
    uint64_t indirect; // the part of the bytes that is in those others
};

struct native_field {
    const char *class_name; // of the object, or that of a static
    const char *name;       // "handle", "state.buffer", "[]"
};

struct native_pointer {
    address_t object; // 0 for a static
    uint32_t block;   // in `owned`
    uint32_t field;   // in `fields`
    bool is_interior;
};

// A call that may allocate, in a class of the program's own that makes no call that frees.
struct native_call {
    const char *caller, *callee;
};

struct native_memory {
    bool is_known;         // a snapshot brings it along; otherwise analysis measures it
    const char *allocator; // "glibc", "jemalloc"; NULL if it was not recognised
    bool is_walked;        // or else the blocks are unknown, and count as USE_OTHER
    const char *damage;    // why some blocks are missing; NULL if none is
    struct malloc_totals malloc;
    VECTOR(struct native_kind_tally) kinds;
    VECTOR(struct native_size) sizes;         // most bytes first
    VECTOR(struct native_size) unowned_sizes; // the same, of those that no field leads to
    VECTOR(struct owned_block) owned;
    VECTOR(struct native_field) fields;
    VECTOR(struct native_pointer) pointers; // by block
    VECTOR(const char *) imports;           // the P/Invoke methods that the program has called
    VECTOR(struct native_call) unpaired_calls;
};

// An address in a block that the runtime allocated for itself.
struct runtime_block {
    address_t address;
    enum native_use use;
};

typedef VECTOR(struct runtime_block) runtime_block_list;

static inline void native_memory_free(struct native_memory *native)
{
    vector_free(&native->kinds);
    vector_free(&native->sizes);
    vector_free(&native->unowned_sizes);
    vector_free(&native->owned);
    vector_free(&native->fields);
    vector_free(&native->pointers);
    vector_free(&native->imports);
    vector_free(&native->unpaired_calls);
}

#endif
