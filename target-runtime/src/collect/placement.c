#include "target-runtime/src/collect/own_threads.h"

#include <sched.h>

#include "target-runtime/src/control_group.h"

size_t tenure_processor_count(void)
{
    cpu_set_t allowed;
    /* The call fails only on a machine with more processors than the set can hold. */
    size_t count =
        sched_getaffinity(0, sizeof allowed, &allowed) ? CPU_SETSIZE : (size_t)CPU_COUNT(&allowed);
    return min_size(count, tenure_control_group.processors);
}

void tenure_place_elsewhere(pthread_t thread)
{
    cpu_set_t allowed;
    int here = sched_getcpu();
    if (here < 0 || sched_getaffinity(0, sizeof allowed, &allowed) || CPU_COUNT(&allowed) < 2)
        return;
    CPU_CLR(here, &allowed);
    pthread_setaffinity_np(thread, sizeof allowed, &allowed);
}

void tenure_place_here(pthread_t thread)
{
    int here = sched_getcpu();
    if (here < 0 || here >= CPU_SETSIZE)
        return;
    cpu_set_t only;
    CPU_ZERO(&only);
    CPU_SET(here, &only);
    pthread_setaffinity_np(thread, sizeof only, &only);
}
