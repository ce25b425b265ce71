// What layout version 2 added for language runtimes. In version 1 all of it is zeros, as is what
// a later version added in those before it.
#ifndef INSPECTOR_DECODER_TENURE_LANGUAGE_LAYOUT_H
#define INSPECTOR_DECODER_TENURE_LANGUAGE_LAYOUT_H

#include "inspector/decoder/tenure/layout.h"

enum {
    TENURE_SPECIAL_KINDS = SPECIAL_EPHEMERON + 1
};

struct language_layout {
    bool exists;

    // Members of the variable `tenure_heap`.
    struct member address_mask, external_bytes, nursery_committed;
    struct table_layout tags, fibers;

    int64_t constant_code, special_codes[TENURE_SPECIAL_KINDS];
    struct {
        struct member name, type, mask, bits, payload, bias;
    } tag;
    struct {
        struct list_layout specials, element_specials;
        struct member base, named_by, element_named_by;
    } descriptor;
    struct {
        struct member type, offset;
        uint32_t size;
    } special;
    struct {
        struct member end_variable;
        int64_t values, static_object;
    } root;
    struct {
        struct member fiber, own_stack, fake_stack, unsafe_stack;
    } mutator;
    struct {
        struct member name, stack_start, stack_end, stack_pointer, resume_address, saved_registers;
    } fiber;
};

bool tenure_language_layout_resolve(struct language_layout *layout, struct module *module,
                                    uint64_t version, struct error *error);

#endif
