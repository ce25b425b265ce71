// What a frame runs, and whose code that is.
#ifndef INSPECTOR_MODEL_METHODS_H
#define INSPECTOR_MODEL_METHODS_H

#include "support/text.h"

// Code that the runtime generates around a method.
enum wrapper_kind {
    WRAPPER_NONE,
    WRAPPER_NATIVE_CALL,  // calls the native function that the method stands for
    WRAPPER_SYNCHRONIZED, // holds the method's lock
    WRAPPER_ALLOCATOR,
    WRAPPER_OTHER,
};

// Whose assembly a method is in.
enum method_origin {
    ORIGIN_UNKNOWN, // so its namespace has to tell
    ORIGIN_FRAMEWORK,
    ORIGIN_PROGRAM,
};

struct method {
    const char *full_name;  // the frame's name, without a wrapper's label
    const char *class_name; // "Shop.Cart<System.Int32>"; empty if it has none, or it is unknown
    const char *name;       // "Add" or ".ctor"; without a class, all that is known
    enum wrapper_kind wrapper;
    bool is_framework; // the class library's; of a wrapper, this is about the method inside
};

static inline bool method_is_users(const struct method *method)
{
    return !method->wrapper && !method->is_framework;
}

struct heap;

// Gives each frame that lacks a method as much as its name tells.
void heap_derive_methods(struct heap *heap);
// Of a name such as "(wrapper synchronized) Shop.Cart.Add".
enum wrapper_kind wrapper_kind_of(const char *name);
// For a method or a class of which only the name is known. True of every wrapper.
bool is_library_name(const char *name);

#endif
