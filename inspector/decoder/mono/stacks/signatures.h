// A method's parameter types, which tell overloads apart.
#ifndef INSPECTOR_DECODER_MONO_STACKS_SIGNATURES_H
#define INSPECTOR_DECODER_MONO_STACKS_SIGNATURES_H

#include "inspector/decoder/mono/metadata/classes.h"
#include "inspector/decoder/mono/stacks/code.h"

struct method_row {
    address_t image; // 0 for code that is no method of an assembly's file, such as a wrapper
    uint32_t row;    // in its MethodDef table, from 0
};

struct method_row mono_method_row_of(struct mono *mono, const struct code *code);

enum {
    MAX_LISTED_PARAMETERS = 16
};

// A generic instance counts as the class or the struct that it is.
struct signature {
    bool has_this;
    enum element_type result, parameters[MAX_LISTED_PARAMETERS];
    uint32_t count; // of those that are listed
};

bool mono_read_signature(struct mono *mono, struct method_row method, struct signature *signature);

// As C# would write them, without namespaces: "(int, List<string>)". NULL if it has no row.
const char *mono_parameters_of(struct mono *mono, struct heap *heap, const struct code *code);

#endif
