// Machine code that Mono generated, just in time or ahead of time.
#ifndef INSPECTOR_DECODER_MONO_STACKS_CODE_H
#define INSPECTOR_DECODER_MONO_STACKS_CODE_H

#include "inspector/decoder/mono/runtime.h"

enum code_kind {
    CODE_NATIVE,     // none of Mono's making
    CODE_METHOD,     // `owner` is its MonoMethod
    CODE_METHOD_ROW, // `owner` is a MonoImage, and `row` is in its MethodDef table
    CODE_AOT_SYMBOL, // a wrapper or generic instance that only its image's symbol table names
    CODE_TRAMPOLINE, // `owner` is its name, or 0
};

struct code {
    enum code_kind kind;
    address_t owner;
    uint32_t row;
    address_t start;
    address_t domain;     // that compiled it just in time, or 0
    address_t record;     // that describes it in its AOT image, or 0
    uint32_t epilog;      // from `start`; 0 if unknown
    struct range program; // its call-frame instructions; empty if unknown
};

struct aot_module {
    struct range code;
    address_t address;
    address_list methods; // read when first needed: (offset in `code`) << 32 | index, ascending
};

// Valid for one pause.
struct code_tables {
    address_list jit_tables;
    address_list domains;                  // of each of those
    VECTOR(struct aot_module) aot_modules; // ascending
};

// These two fill `code` and are true if they know the instruction at `ip`.
bool mono_find_jit_code(struct mono *mono, struct code_tables *tables, address_t ip,
                        struct code *code);
bool mono_find_aot_code(struct mono *mono, struct code_tables *tables, address_t ip,
                        struct code *code);

// Of compiled code: its unwind program by its number, and where the epilog of a MonoJitInfo starts.
struct range mono_cached_program(struct mono *mono, uint32_t index);
uint32_t mono_epilog_offset(struct mono *mono, address_t info);

// Where the sequence points of the code with this record start; 0 if it has none.
address_t mono_find_aot_points(struct mono *mono, address_t record);

// Of the code that a MonoJitInfo describes. False if that is none.
bool mono_identify_jit_info(struct mono *mono, address_t info, struct code *code);

void mono_code_tables_free(struct code_tables *tables);

// False if the list is damaged.
bool mono_list_jit_tables(struct mono *mono, struct code_tables *tables);
bool mono_list_aot_modules(struct mono *mono, struct code_tables *tables);

#endif
