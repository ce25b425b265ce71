// Which of a module's functions refers to which variables, constants and functions, found by
// reading its x86-64 code. Addresses are the file's own.
#ifndef SYMBOLS_CODE_REFERENCES_H
#define SYMBOLS_CODE_REFERENCES_H

#include "symbols/code/image.h"

// Bits, so that a search can accept several.
enum reference_kind {
    REFERENCE_ADDRESS = 1 << 0, // puts the address in a register, or indexes from it
    REFERENCE_LOAD = 1 << 1,
    REFERENCE_STORE = 1 << 2,
    REFERENCE_ADD = 1 << 3,    // adds to it or subtracts from it in place
    REFERENCE_UPDATE = 1 << 4, // changes it in place in another way
    REFERENCE_SWAP = 1 << 5,   // compares and exchanges
    REFERENCE_CALL = 1 << 6,   // a tail call too; the target is 0 if it is not in .text
};

struct reference {
    address_t target;
    int32_t immediate; // what is stored, compared or added, if that is a constant; otherwise 0
    uint8_t kind;
    uint8_t width; // of the access, in bytes
};

struct code_function {
    struct range range;
    uint32_t first, count; // its references, in the order of its instructions
    // A compiler may move a function's rarely run code away, where it looks like another function.
    struct code_function *owner, *cold_part; // either may be NULL
};

struct code_references {
    struct file_image image;
    VECTOR(struct code_function) functions; // sorted
    VECTOR(struct reference) references;
    struct map got_targets; // see file_image_got_targets
};

struct code_references code_references_read(struct module *module);
void code_references_free(struct code_references *code);

// The function that holds `address`, or NULL.
struct code_function *code_function_at(const struct code_references *code, address_t address);

#endif
