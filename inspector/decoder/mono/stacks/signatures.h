// A method's parameter types, which tell overloads apart.
#ifndef INSPECTOR_DECODER_MONO_STACKS_SIGNATURES_H
#define INSPECTOR_DECODER_MONO_STACKS_SIGNATURES_H

#include "inspector/decoder/mono/stacks/code.h"

// As C# would write them, without namespaces: "(int, List<string>)". NULL for code that is no
// method of an assembly's file, such as a wrapper.
const char *mono_parameters_of(struct mono *mono, struct heap *heap, const struct code *code);

#endif
