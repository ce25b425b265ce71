// What the class library's well-known classes do.
#ifndef INSPECTOR_ANALYSIS_DOTNET_ROLES_H
#define INSPECTOR_ANALYSIS_DOTNET_ROLES_H

#include "inspector/model/heap.h"

bool type_is_delegate(struct heap *heap, struct heap_type *type);
// What the class library makes to keep a delegate and its state until it is time to call it.
bool type_is_registration(const struct heap_type *type);
// Where a delegate points at the runtime's record of its method; 0 if that is unknown.
uint32_t delegate_method_offset(struct heap *heap, struct heap_type *type);
// It is there to call somebody back: a delegate, a timer, a task, a registration.
bool type_is_callback(struct heap *heap, struct heap_type *type);
// It only holds things for its owner, so a fix belongs in the field that leads to it.
bool type_is_container(struct heap *heap, struct heap_type *type);
bool type_is_collection(const struct heap_type *type);
// Its items are there to be taken out soon.
bool type_is_queue(const struct heap_type *type);
// Only the library's collections and their parts: no array, StringBuilder or stream.
bool name_is_collection(const char *class_name);

// A guess, for a class or a field whose assembly is not known.
bool name_is_framework(const char *name);
// It is declared in the program's own code.
bool type_is_users(struct heap *heap, struct heap_type *type);
// The compiler made it, for a lambda, an iterator or an async method.
bool type_is_generated(const struct heap_type *type);

enum leak_pattern {
    PATTERN_UNKNOWN,
    PATTERN_COLLECTION,
    PATTERN_CHAIN, // a list or a tree of linked objects
    PATTERN_EVENT,
    PATTERN_TIMERS,
    PATTERN_CANCELLATION,
    PATTERN_CONTINUATIONS,
    PATTERN_WEAK_TABLE,
    PATTERN_HANDLES,
    PATTERN_FINALIZERS,
    PATTERN_DOMAINS,
    PATTERN_THREAD,
    PATTERN_DESTROYED, // only ever shown, in place of the pattern by which such objects are held
};

// The kind of leak that a class points to, when it holds the leaked objects or is one of them.
enum leak_pattern type_leak_pattern(const struct heap_type *type);
// The field in which a task keeps what is to run when it ends.
bool field_has_continuations(const struct field *field);
// What the program wrote to leave an object of this class with a task, a token or the timers, as
// "calls of Task.WhenAny"; otherwise NULL. A lower `*rank` says more, if there are several.
const char *class_left_by(const char *class_name, size_t *rank);

#endif
