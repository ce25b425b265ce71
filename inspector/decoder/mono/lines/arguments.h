// The arguments of frames, where their values are certain.
#ifndef INSPECTOR_DECODER_MONO_LINES_ARGUMENTS_H
#define INSPECTOR_DECODER_MONO_LINES_ARGUMENTS_H

#include "inspector/decoder/mono/stacks/code.h"

// For the frames of the program's own methods. It follows the pause, and reads no stack anew.
void mono_read_arguments(struct mono *mono, struct heap *heap, struct code_tables *tables);

#endif
