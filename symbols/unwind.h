// Stepping from a native frame to its caller by the modules' call-frame information.
#ifndef SYMBOLS_UNWIND_H
#define SYMBOLS_UNWIND_H

#include "symbols/symbols.h"

struct unwind_state {
    struct registers registers;
    bool is_interrupted; // the pc is where execution stood, not a return address
};

// An address inside the frame's current instruction. A return address may lie past the end of the
// calling function; the call does not.
static inline address_t unwind_instruction(const struct unwind_state *state)
{
    return state->registers.pc - !state->is_interrupted;
}

// Whether `caller` lies further out on one stack than `callee`. With a link register, a function
// that was interrupted may have no frame at all.
static inline bool unwind_rises(const struct unwind_state *callee,
                                const struct unwind_state *caller)
{
    return caller->registers.sp > callee->registers.sp ||
           (caller->registers.sp == callee->registers.sp && callee->is_interrupted &&
            !caller->is_interrupted);
}

enum unwind_result {
    UNWIND_STEPPED,
    UNWIND_OUTERMOST,
    UNWIND_UNKNOWN, // no information, or the stack is unreadable; the state is unchanged
};

// Replaces `state` with the caller's. Signal frames are stepped over too.
enum unwind_result symbols_unwind(struct symbols *symbols, struct unwind_state *state,
                                  word_reader *read, void *context);

#endif
