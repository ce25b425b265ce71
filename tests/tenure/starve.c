/*
 * Linked into the stress test, refuses the library memory in every pause that the workers cause.
 * Its tables then stay as small as they started, until the main thread collects.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "target-runtime/src/layout.h"

static bool saw_unlisted_pins;

/* The main thread attaches only while it is alone. */
static bool is_starved(void)
{
    return tenure_heap.phase == TENURE_PHASE_PAUSE &&
           (tenure_heap.collection == 1 || tenure_heap.threads->tid != getpid());
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the originals are reserved
void *mmap(void *address, size_t size, int protection, int flags, int file, off_t offset)
{
    if (!is_starved())
        return (void *)syscall(SYS_mmap, address, size, protection, flags, file, offset);
    if (tenure_heap.stats.objects_pinned && !tenure_heap.pin_queue.capacity)
        __atomic_store_n(&saw_unlisted_pins, true, __ATOMIC_RELAXED);
    errno = ENOMEM;
    return MAP_FAILED;
}

__attribute__((destructor)) static void check_that_it_starved(void)
{
    if (saw_unlisted_pins)
        return;
    fputs("the pin queue never overflowed\n", stderr);
    abort();
}
