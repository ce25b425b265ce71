/* A worker forks while the others are anywhere at all, and its child goes on with the heap. */
#include <sys/wait.h>
#include <unistd.h>

#include "tests/tenure/stress/stress.h"

enum {
    CHILD_SECONDS = 300, /* after which it has hung */
    CHILD_GARBAGE = 3000
};

bool may_fork;
size_t forks;

/* The shared mirrors may be half updated, so the library's verifier speaks for those objects. */
static _Noreturn void be_child(struct worker *worker)
{
    alarm(CHILD_SECONDS);
    for (int i = 0; i < CHILD_GARBAGE; i++)
        CHECK(tenure_alloc(worker->thread, classes[PAIR]));
    tenure_collect(worker->thread, TENURE_START_MARKING);
    tenure_await_marker(worker->thread);
    tenure_collect(worker->thread, TENURE_FINISH_MARKING);
    for (uint32_t i = 0; i < LOCALS; i++)
        read_local(worker, i);
    while (worker->stack_top != worker->stack)
        pop(worker);
    _exit(0);
}

static void *await_child(void *child)
{
    int status;
    CHECK(waitpid(*(pid_t *)child, &status, 0) > 0 && status == 0);
    return NULL;
}

void fork_and_collect(struct worker *worker)
{
    pthread_mutex_lock(&stripes[MOVING_STACKS_STRIPE]);
    pid_t child = fork();
    pthread_mutex_unlock(&stripes[MOVING_STACKS_STRIPE]);
    CHECK(child >= 0);
    if (!child)
        be_child(worker);
    tenure_call_blocking(worker->thread, await_child, &child);
    __atomic_fetch_add(&forks, 1, __ATOMIC_RELAXED);
}
