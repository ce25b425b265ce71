// Where in the program's source an instruction or a pending await is.
#ifndef INSPECTOR_MODEL_LINES_H
#define INSPECTOR_MODEL_LINES_H

#include "support/map.h"
#include "support/vector.h"

// All zero if nothing is known.
struct source_place {
    const char *file; // as the compiler named it; NULL without symbols
    uint32_t line;
    uint32_t il_offset;
    bool has_il_offset;
};

struct located_code {
    address_t address; // of an instruction, or the key of a state machine's type
    bool is_await;
    uint32_t state; // in which the machine waits there
    struct source_place place;
};

enum symbols_problem {
    SYMBOLS_OF_OTHER_BUILD,
    SYMBOLS_FOR_WINDOWS,
    SYMBOLS_DAMAGED,
    SYMBOLS_UNREADABLE,
    SYMBOLS_TOO_LARGE,
};

// A symbol file that lies where it should, and that could not be used.
struct skipped_symbols {
    const char *path;
    enum symbols_problem problem;
};

// These grow as places are asked for. A snapshot keeps what was asked before it was written.
struct source_lines {
    VECTOR(struct located_code) known;
    VECTOR(struct skipped_symbols) skipped;
    struct map index; // of `known`, from 1; 0 for what has no place
    size_t indexed;
    bool is_deferred; // the target waits, so no symbol file may be read
};

struct heap;
struct frame;

// `ip` lies within the instruction, so for a caller it is one short of the return address.
struct source_place heap_source_at(struct heap *heap, address_t ip);
// The `await` at which a state machine of the type with this key is suspended in `state`.
struct source_place heap_source_of_await(struct heap *heap, address_t type_key, uint32_t state);
// Finds the places and the `arguments` of each thread's frames. It follows every pause.
void heap_locate_frames(struct heap *heap);
// The runtime's own line tables are long and seldom shown, so they are read only now.
const struct source_place *frame_source(const struct frame *frame);
// Repeats are dropped.
void heap_skip_symbols(struct heap *heap, const char *path, enum symbols_problem problem);
void source_lines_free(struct source_lines *lines);

// Equal for places that are shown alike.
uint64_t source_place_hash(const struct source_place *place);

#endif
