// Finding a stripped module's variables and functions by how its code uses them.
//
// A clue stands for a set of addresses in the file, and is made of other clues. The macros build
// constant ones, such as LOADED(8, SAYING("out of memory")): each variable of which eight bytes are
// read by a function that has this message. A width of 0 is any width.
#ifndef SYMBOLS_CODE_CLUES_H
#define SYMBOLS_CODE_CLUES_H

#include "symbols/code/references.h"

enum clue_kind {
    CLUE_SAYING,
    CLUE_EXPORTED,
    CLUE_USERS,
    CLUE_SHORT,
    CLUE_EMPTY,
    CLUE_TARGETS,
    CLUE_TARGETS_BESIDE,
    CLUE_TARGET_AFTER,
    CLUE_FIRST_TARGET,
    CLUE_HOLDING,
    CLUE_RARE,
    CLUE_MOVED,
    CLUE_ALL,
    CLUE_EITHER,
    CLUE_EXCEPT,
};

enum file_region {
    REGION_VARIABLES,
    REGION_CODE,
    REGION_CONSTANTS,
};

enum {
    MAX_CLUE_PARTS = 8,
    REFERENCE_ANY = 0xff,
};

struct clue {
    enum clue_kind kind;
    const char *text;
    enum file_region region; // this and the next three choose among references
    uint8_t kinds, width;
    int32_t value; // 0 is any immediate
    int32_t number;
    const struct clue *parts[MAX_CLUE_PARTS];
};

#define CLUE(...) (&(const struct clue){__VA_ARGS__})

// Functions: those that use a string which starts with `start`; one by its exported name; those
// that refer to any of `targets`; and those of `functions` that have at most so many bytes.
#define SAYING(start) CLUE(CLUE_SAYING, .text = (start))
#define EXPORTED(name) CLUE(CLUE_EXPORTED, .text = (name))
#define USERS(how, targets) CLUE(CLUE_USERS, .kinds = (how), .parts = {targets})
#define CALLERS(functions) USERS(REFERENCE_CALL, functions)
#define SHORT(bytes, functions) CLUE(CLUE_SHORT, .number = (bytes), .parts = {functions})
// Those that only return.
#define EMPTY(functions) CLUE(CLUE_EMPTY, .parts = {functions})

// What `functions` refer to.
#define TARGETS(where, how, bytes, immediate, functions)                                           \
    CLUE(CLUE_TARGETS, .region = (where), .kinds = (how), .width = (bytes), .value = (immediate),  \
         .parts = {functions})
#define USED(functions) TARGETS(REGION_VARIABLES, REFERENCE_ANY, 0, 0, functions)
#define ADDRESSED(functions) TARGETS(REGION_VARIABLES, REFERENCE_ADDRESS, 0, 0, functions)
#define LOADED(bytes, functions) TARGETS(REGION_VARIABLES, REFERENCE_LOAD, bytes, 0, functions)
#define STORED(bytes, functions) TARGETS(REGION_VARIABLES, REFERENCE_STORE, bytes, 0, functions)
#define SET_TO(value, functions) TARGETS(REGION_VARIABLES, REFERENCE_STORE, 0, value, functions)
#define ADDED_TO(bytes, functions) TARGETS(REGION_VARIABLES, REFERENCE_ADD, bytes, 0, functions)
#define RAISED_BY(value, bytes, functions)                                                         \
    TARGETS(REGION_VARIABLES, REFERENCE_ADD, bytes, value, functions)
#define SWAPPED(bytes, functions) TARGETS(REGION_VARIABLES, REFERENCE_SWAP, bytes, 0, functions)
#define CALLED(functions) TARGETS(REGION_CODE, REFERENCE_CALL, 0, 0, functions)
#define POINTED_TO(functions) TARGETS(REGION_CODE, REFERENCE_ADDRESS, 0, 0, functions)
#define CONSTANTS(functions) TARGETS(REGION_CONSTANTS, REFERENCE_ADDRESS, 0, 0, functions)

// The addresses that are passed to the same call as a string.
#define BESIDE(where, start)                                                                       \
    CLUE(CLUE_TARGETS_BESIDE, .text = (start), .region = (where), .kinds = REFERENCE_ADDRESS)
// The next variable that is used in this way after a string.
#define AFTER(start, how) CLUE(CLUE_TARGET_AFTER, .text = (start), .kinds = (how))
// The first function whose address each of `functions` takes.
#define FIRST_POINTED_TO(functions)                                                                \
    CLUE(CLUE_FIRST_TARGET, .region = REGION_CODE, .kinds = REFERENCE_ADDRESS, .parts = {functions})

// The places in .data whose 32 bits at `offset` start out as `initial`. Among the parts of ALL, it
// is quicker after another.
#define HOLDING(offset, initial) CLUE(CLUE_HOLDING, .value = (initial), .number = (offset))
// Those of `targets` that at most `count` functions use.
#define RARE(count, targets) CLUE(CLUE_RARE, .number = (count), .parts = {targets})
// From members to their structures, and back.
#define OWNER_OF(offset, members) CLUE(CLUE_MOVED, .number = -(offset), .parts = {members})
#define MEMBER_AT(offset, owners) CLUE(CLUE_MOVED, .number = (offset), .parts = {owners})

#define ALL(...) CLUE(CLUE_ALL, .parts = {__VA_ARGS__})
#define EITHER(...) CLUE(CLUE_EITHER, .parts = {__VA_ARGS__})
// The first, without the rest. Empty if one of the rest is, since it could then exclude nothing.
#define EXCEPT(...) CLUE(CLUE_EXCEPT, .parts = {__VA_ARGS__})

struct string_use {
    uint32_t head; // the string's first four bytes
    uint32_t reference;
    const struct code_function *function;
};

struct clue_search {
    struct code_references code;
    VECTOR(struct string_use) strings;
};

struct clue_search clue_search_begin(struct module *module);
void clue_search_end(struct clue_search *search);

// Sorted, and the caller's to free.
address_list clue_follow(const struct clue_search *search, const struct clue *clue);

#endif
