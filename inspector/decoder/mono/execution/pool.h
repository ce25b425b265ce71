// The native half of the thread pool. Its queues are ordinary objects.
#ifndef INSPECTOR_DECODER_MONO_EXECUTION_POOL_H
#define INSPECTOR_DECODER_MONO_EXECUTION_POOL_H

#include "inspector/decoder/mono/runtime.h"

struct pool_state mono_read_pool(struct mono *mono);

#endif
