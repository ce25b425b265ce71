/* The finalizer thread starts while there is no memory for it to attach with. */
#include <errno.h>
#include <sched.h>
#include <unistd.h>

#include "tests/tenure/hosts/host.h"

static int refusals_left;
static bool has_run;

void *aligned_alloc(size_t alignment, size_t size)
{
    void *memory = NULL;
    errno = __atomic_fetch_sub(&refusals_left, 1, __ATOMIC_RELAXED) > 0
                ? ENOMEM
                : posix_memalign(&memory, alignment, size);
    return memory;
}

static void note(tenure_thread *self, void *object, void *data)
{
    (void)self;
    (void)object;
    __atomic_store_n((bool *)data, true, __ATOMIC_RELAXED);
}

int main(void)
{
    alarm(60);
    start_heap(0, 65536);
    refusals_left = 3;
    while (!__atomic_load_n(&has_run, __ATOMIC_RELAXED)) {
        CHECK(tenure_add_finalizer(new_cell(0, NULL), note, &has_run));
        tenure_collect(thread, TENURE_MAJOR);
        sched_yield();
    }
    CHECK(refusals_left < 0);
    return 0;
}
