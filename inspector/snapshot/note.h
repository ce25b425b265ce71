// The note of a snapshot: all of a heap but the bytes of its objects.
#ifndef INSPECTOR_SNAPSHOT_NOTE_H
#define INSPECTOR_SNAPSHOT_NOTE_H

#include "inspector/access/notes.h"
#include "inspector/model/decoder.h"
#include "support/text.h"

#define SNAPSHOT_NOTE_OWNER "PINSPECT"

enum {
    SNAPSHOT_NOTE_TYPE = 0x534e4150, // "SNAP"
    // Raised only by a change that would make an older reader answer wrongly. Every earlier
    // version must go on being read.
    SNAPSHOT_VERSION = 4,
    // Format 4 only adds headers that lie outside their blocks, so other heaps are saved as before.
    VERSION_WITH_INLINE_HEADERS = 3,
    FIRST_VERSION_WITH_CHECKSUMS = 3,
    // Room for a name of the greatest length in which every character became an escape.
    MAX_SAVED_NAME_LENGTH = 8 * MAX_NAME_LENGTH,
};

struct saved_value_type {
    struct value_type type;
    uint32_t depth;
    uint64_t nested_fields; // its own and those of the structs in it, however often they recur
};

// What a decoder answers questions from, as against what it puts into each `struct heap`.
struct saved_heap {
    enum stop_quality quality;
    VECTOR(const char *) gaps;
    VECTOR(struct heap_type) types;
    struct object_format objects;
    VECTOR(enum lack) lacks;  // by part, for those that the writer knew; empty before format 3
    bool lacks_class_details; // format 2 only: it was saved again from Mono's format 1

    bool shows_waits;     // before format 3
    struct bytes message; // the note, after its version
    uint32_t version;
    struct arena arena;
    VECTOR(const char *) names;
    VECTOR(struct saved_value_type *) value_types; // each refers to earlier ones only
};

// Appends the note's contents. The heap's types must be named and described.
void note_encode(const struct heap *heap, enum stop_quality quality, text_buffer *note);

// Nothing in `note` is trusted, and it must outlast `saved`. Free `saved` even after a failure.
bool note_decode(struct bytes note, struct saved_heap *saved, struct error *error);
void saved_heap_free(struct saved_heap *saved);
// Fills every part of a new heap. Its names belong to `saved`.
bool note_decode_heap(const struct saved_heap *saved, struct heap *heap, struct error *error);

#endif
