// Holds what a snapshot says to the promises that the headers of inspector/decoder make.
#ifndef INSPECTOR_SNAPSHOT_VALIDATE_H
#define INSPECTOR_SNAPSHOT_VALIDATE_H

#include "inspector/model/errors.h"
#include "inspector/snapshot/note.h"

// False, like error_set. The format is a string literal.
#define snapshot_fail(error, ...)                                                                  \
    error_raise(error, ERROR_SNAPSHOT_DAMAGED, "the snapshot is damaged: " __VA_ARGS__)

// Fields that cannot be shown safely are dropped with a gap, since objects can be counted without
// them. Layouts are left to heap_type_of.
bool validate_types(struct saved_heap *saved, struct error *error);
bool validate_heap(struct heap *heap, struct error *error);

#endif
