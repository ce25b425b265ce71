// What a runtime knows about its classes beyond their layout: where they come from, their static
// fields, and the names behind the pointers that objects keep to the runtime's own structures.
#ifndef INSPECTOR_MODEL_CLASSES_H
#define INSPECTOR_MODEL_CLASSES_H

#include "inspector/model/native.h"

struct assembly {
    const char *name;  // "mscorlib"; NULL if the runtime has no assemblies
    const char *path;  // NULL if it was not loaded from a file
    bool is_dynamic;   // made by the program as it ran
    bool is_framework; // part of the runtime's class library or Unity's, not the user's own code
};

// One that is neither the framework's nor dynamic.
struct program_assembly {
    const char *name;
    uint32_t reference_count;
    const char *const *references; // the names of those that it was compiled against
};

struct app_domain {
    uint32_t id;
    const char *name;
    uint32_t assembly_count;
    const struct assembly *assemblies; // in the order of loading
};

// A class that the program knows, with or without objects.
struct loaded_class {
    const char *name;
    uint32_t base_count;      // 0 if the runtime has not set the class up yet
    const char *const *bases; // the nearest first
    bool names_guests;        // its objects have a name_path
};

// A class that a loaded assembly defines, whether or not the program has touched it.
struct defined_class {
    const char *name; // without its type parameters
    uint32_t arity;   // those of its outer classes count too
    bool is_framework, is_public;
};

enum statics_state {
    STATICS_SET,
    // In these the static constructor has not finished: it has yet to run, is running, or threw.
    STATICS_UNSET,
    STATICS_PARTLY_SET,
};

// The static fields of one class in one app domain, as they were at the stop.
struct class_statics {
    address_t key; // as heap_type.key, although the class may have no objects
    uint32_t domain;
    uint32_t word_count;
    const uint64_t *words;
    enum statics_state state;
    // Of a thread static, which has an entry to itself in each thread; otherwise 0.
    int32_t tid;
    address_t thread_field; // for the decoder

    // NULL until heap_name_statics and heap_describe_statics.
    const char *class_name;
    const struct value_type *type; // a struct that lies in `words`
    uint32_t constant_count;       // so many of its last fields are constants
};

enum native_kind {
    NATIVE_METHOD,
    NATIVE_TYPE,
    NATIVE_ASSEMBLY,      // by its own address, or that of one of its methods
    NATIVE_CODE,          // an instruction, named by its method
    NATIVE_CODE_RECORD,   // the runtime's record of a method's code
    NATIVE_STATIC_OBJECT, // one that lies outside the heap
    NATIVE_KIND_COUNT,
};

struct native_name {
    address_t address;
    enum native_kind kind;
    const char *name;
    address_t receiver; // if set, `name` is that of the override in the type with this key
};

struct decoder;
struct heap;
struct heap_type;

// What a decoder answers if its runtime has these things. Results are in the heap's arena.
struct class_operations {
    // Fills `bases`, `base_count`, `assembly` and `domain`.
    void (*read_ancestry)(struct decoder *decoder, struct heap *heap, struct heap_type *type);
    // These fill the heap's lists of the same names. Each may be NULL.
    void (*read_program_assemblies)(struct decoder *decoder, struct heap *heap);
    void (*read_loaded_classes)(struct decoder *decoder, struct heap *heap);
    void (*read_defined_classes)(struct decoder *decoder, struct heap *heap);
    void (*read_sync_calls)(struct decoder *decoder, struct heap *heap); // may be NULL
    // Fills `type`, and adds the constants. Needed unless the statics come with their types.
    void (*read_static_fields)(struct decoder *decoder, struct heap *heap,
                               struct class_statics *statics);
    // NULL if nothing of that kind is at `address`. The operation itself may be NULL.
    const char *(*read_native_name)(struct decoder *decoder, struct heap *heap,
                                    enum native_kind kind, address_t address);
    // As heap_override_name. May be NULL.
    const char *(*read_override_name)(struct decoder *decoder, struct heap *heap, address_t method,
                                      address_t receiver);
    // Lists what the runtime has taken from malloc, and fills heap.native.imports. May be NULL.
    void (*read_native_memory)(struct decoder *decoder, struct heap *heap,
                               runtime_block_list *blocks);
};

// Fills program_assemblies, in the order of loading. It needs no pause. The list stays empty if the
// runtime has no assemblies, and in an older snapshot.
void heap_list_program_assemblies(struct heap *heap);
// Fills execution.sync_calls from the program's own assemblies. It needs no pause.
void heap_list_sync_calls(struct heap *heap);

// The name of what runs when the virtual `method` is called on an object of the type with the key
// `receiver`; NULL if no override is known. It is kept as those of heap_native_name are.
const char *heap_override_name(struct heap *heap, address_t method, address_t receiver);

#endif
