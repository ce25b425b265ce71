// Unwinding stacks that were copied from a running Mono, which goes on compiling and freeing code.
#ifndef INSPECTOR_DECODER_MONO_EXECUTION_SAMPLES_H
#define INSPECTOR_DECODER_MONO_EXECUTION_SAMPLES_H

#include "inspector/decoder/mono/stacks/unwinder.h"
#include "inspector/model/probes.h"

struct stack_reader {
    struct mono *mono;
    struct heap *heap;
    struct unwinder unwinder;
    double unwinder_born_ms;
    bool has_current_tables;
    mono_thread_list threads; // as last listed
    struct map names;         // by method
    struct map frames;        // struct known_frame, by instruction
    struct map looked_twice;  // instructions that an earlier unwinder did not find either
    struct arena arena;
};

extern const struct stack_operations mono_stack_operations;

// The MonoThreadInfo of the thread with this stack, or 0.
address_t mono_sampled_thread(struct stack_reader *reader, address_t in_stack);

#endif
