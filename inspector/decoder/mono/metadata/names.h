// The names of types and methods, spelled as Mono's profiler spells types: nested classes joined
// by dots, no arity, and all generic arguments at the end.
//
// Each result is in the heap's arena and never NULL; what cannot be had is a placeholder and a gap.
#ifndef INSPECTOR_DECODER_MONO_METADATA_NAMES_H
#define INSPECTOR_DECODER_MONO_METADATA_NAMES_H

#include "inspector/decoder/mono/runtime.h"

// Of a MonoType.
const char *mono_type_name(struct mono *mono, struct heap *heap, address_t type);
// Of a MonoClass.
// The same as a Type object means it, which may also be List<T>, T or System.Int32&.
const char *mono_reflected_type_name(struct mono *mono, struct heap *heap, address_t type);
const char *mono_class_name(struct mono *mono, struct heap *heap, address_t klass);
// Of a MonoClassField, without its class.
const char *mono_field_name(struct mono *mono, struct heap *heap, address_t field);
// Of a MonoMethod: "Shop.Program.Main".
const char *mono_method_name(struct mono *mono, struct heap *heap, address_t method);
// The same for its override in `klass`, whose image is trusted and has the string at `name`.
const char *mono_method_name_in(struct mono *mono, struct heap *heap, address_t klass,
                                address_t name, address_t method);
// The same from a row of the MethodDef table, for code that Mono has made no MonoMethod for.
const char *mono_method_row_name(struct mono *mono, struct heap *heap, address_t image,
                                 uint32_t row);
// Of a row of the TypeDef table, in an image that is trusted. A generic class has no arguments.
const char *mono_type_row_name(struct mono *mono, struct heap *heap, address_t image, uint32_t row);

// The method that a virtual call reaches, as the decoder operation read_override_name.
const char *mono_override_name(struct decoder *decoder, struct heap *heap, address_t method,
                               address_t vtable);

#endif
