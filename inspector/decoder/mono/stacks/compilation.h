// Which methods a thread is compiling.
#ifndef INSPECTOR_DECODER_MONO_STACKS_COMPILATION_H
#define INSPECTOR_DECODER_MONO_STACKS_COMPILATION_H

#include "inspector/decoder/mono/stacks/unwinder.h"

struct compilation {
    size_t activation; // the index of the compiler's outermost frame
    address_t method;  // 0 if it cannot be told
};

typedef VECTOR(struct compilation) compilation_list;

// Appends them outermost first. There are several if one runs a static constructor.
void mono_find_compilations(struct mono *mono, const activation_list *activations,
                            compilation_list *compilations);

#endif
