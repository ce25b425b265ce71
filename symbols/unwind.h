// Stepping from a native frame to its caller by the modules' call-frame information.
#ifndef SYMBOLS_UNWIND_H
#define SYMBOLS_UNWIND_H

#include "symbols/symbols.h"

// DWARF's numbering for x86-64.
enum {
    REGISTER_RAX = 0,
    REGISTER_RBX = 3,
    REGISTER_RBP = 6,
    REGISTER_RSP = 7,
    REGISTER_RIP = 16,
    REGISTER_COUNT = 17,
};

struct unwind_state {
    uint64_t registers[REGISTER_COUNT];
    bool is_interrupted; // rip is where execution stood, not a return address
};

enum unwind_result {
    UNWIND_STEPPED,
    UNWIND_OUTERMOST,
    UNWIND_UNKNOWN, // no information, or the stack is unreadable; the state is unchanged
};

typedef bool unwind_read_word(void *context, address_t address, uint64_t *word);

// Replaces `state` with the caller's. Signal frames are stepped over too.
enum unwind_result symbols_unwind(struct symbols *symbols, struct unwind_state *state,
                                  unwind_read_word *read, void *context);

#endif
