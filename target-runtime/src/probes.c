#include "target-runtime/src/probes.h"

#include "target-runtime/src/object.h"

#define DEFINE_SEMAPHORE(name)                                                                     \
    volatile unsigned short tenure_##name##_semaphore __attribute__((section(".probes")));
TENURE_PROBES(DEFINE_SEMAPHORE)

void tenure_probe_swept(const void *object)
{
    PROBE(major__swept, object, size_of(object), descriptor_of(object)->api.name);
}
