/* USDT probes of the provider "tenure". A tracer raises a semaphore; until then they cost a test.
 */
#ifndef TENURE_PROBES_H
#define TENURE_PROBES_H

#define _SDT_HAS_SEMAPHORES 1
#define SDT_USE_VARIADIC 1
/* No memory operands: gdb cannot parse one that is relative to a symbol. */
#define STAP_SDT_ARG_CONSTRAINT nr
#include <sys/sdt.h>

#define TENURE_PROBES(each)                                                                        \
    each(collection__begin) each(collection__end) each(obj__pinned) each(nursery__swept)           \
        each(major__swept)

#define DECLARE_SEMAPHORE(name)                                                                    \
    extern volatile unsigned short tenure_##name##_semaphore __attribute__((visibility("hidde"     \
                                                                                       "n")));
TENURE_PROBES(DECLARE_SEMAPHORE)

#define PROBE_ENABLED(name) __builtin_expect(tenure_##name##_semaphore, 0)

#define PROBE(name, ...)                                                                           \
    do {                                                                                           \
        if (PROBE_ENABLED(name))                                                                   \
            STAP_PROBEV(tenure, name, __VA_ARGS__);                                                \
    } while (0)

/* Fires major__swept for an old object that has died. */
void tenure_probe_swept(const void *object);

#endif
