// A stop of the world that is still waiting for some threads.
#ifndef INSPECTOR_DECODER_MONO_EXECUTION_WORLD_STOP_H
#define INSPECTOR_DECODER_MONO_EXECUTION_WORLD_STOP_H

#include "inspector/decoder/mono/stacks/thread_list.h"

// Sets each thread's stop_role, and execution.stop_milliseconds. `threads` has one entry for each
// of heap.threads.
void mono_read_world_stop(struct mono *mono, struct heap *heap, const struct mono_thread *threads);

#endif
