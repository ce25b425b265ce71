// What a small x86-64 function returns, in terms of its first argument. This is how a stripped
// library tells where the members of its structures are. Nothing is run: the instructions are
// followed along every branch, and whatever is not understood becomes unknown.
#ifndef SYMBOLS_CODE_ACCESSORS_H
#define SYMBOLS_CODE_ACCESSORS_H

#include "symbols/code/references.h"

enum accessor_kind {
    ACCESSOR_UNKNOWN,  // no path is understood, or two disagree
    ACCESSOR_MEMBER,   // returns the bits at this place in its argument
    ACCESSOR_ADDRESS,  // returns the address of this place in its argument
    ACCESSOR_VARIABLE, // returns the variable at this address of the target
    ACCESSOR_TEST,     // works something out from the one member that it reads
};

struct accessor {
    enum accessor_kind kind;
    uint64_t place;
    uint8_t bit_offset, bit_size;
};

// `second` is taken as the function's second argument, and 0 as its third. Paths that return a
// constant, such as NULL for a bad argument, are passed over.
struct accessor accessor_read(const struct code_references *code, const char *name, int64_t second);

// These two take a function by its address in the file.
// The one member, of any structure, that it adds to in place.
struct accessor accessor_read_counter(const struct code_references *code, address_t function);
bool function_has_immediate(const struct code_references *code, address_t function,
                            uint32_t number);

#endif
