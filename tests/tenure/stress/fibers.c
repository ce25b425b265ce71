/* Workers on fibers of their own, which pass from thread to thread with their locals. */
#include "tests/tenure/stress/stress.h"

enum {
    FIBERS = 3,
    OPERATIONS_PER_TURN = 20
};

static struct coroutine {
    bool is_taken;
    struct side own, caller;
    tenure_thread *first_thread;
    struct worker *worker; /* on its stack; NULL until it has started */
    uint64_t seed;
    char stack[256 * 1024];
} coroutines[FIBERS];

static void enter(void *data)
{
    struct coroutine *coroutine = data;
    __tsan_switch_to_fiber(coroutine->own.sanitizer_fiber, 0);
    swapcontext(&coroutine->caller.context, &coroutine->own.context);
}

static void leave(void *data)
{
    struct coroutine *coroutine = data;
    __tsan_switch_to_fiber(coroutine->caller.sanitizer_fiber, 0);
    swapcontext(&coroutine->own.context, &coroutine->caller.context);
}

static void run_coroutine(int index)
{
    struct coroutine *coroutine = &coroutines[index];
    struct worker worker = {
        .thread = coroutine->first_thread, .random = coroutine->seed, .is_on_fiber = true};
    coroutine->worker = &worker;
    begin_work(&worker);
    for (;;) {
        for (int i = 0; i < OPERATIONS_PER_TURN; i++)
            operate(&worker);
        worker.thread = tenure_fiber_switch(coroutine->caller.fiber, leave, coroutine);
    }
}

static void create_coroutine(struct coroutine *coroutine, struct worker *creator)
{
    CHECK(!getcontext(&coroutine->own.context));
    coroutine->own.context.uc_stack =
        (stack_t){.ss_sp = coroutine->stack, .ss_size = sizeof coroutine->stack};
    makecontext(&coroutine->own.context, (void (*)(void))run_coroutine, 1,
                (int)(coroutine - coroutines));
    coroutine->own.fiber = tenure_fiber_new("coroutine", coroutine->stack, sizeof coroutine->stack);
    coroutine->own.sanitizer_fiber = __tsan_create_fiber(0);
    coroutine->first_thread = creator->thread;
    coroutine->seed = below(creator, UINT32_MAX);
    CHECK(coroutine->own.fiber);
}

void give_a_fiber_a_turn(struct worker *worker)
{
    struct coroutine *coroutine = &coroutines[below(worker, FIBERS)];
    if (worker->is_on_fiber || __atomic_exchange_n(&coroutine->is_taken, true, __ATOMIC_ACQUIRE))
        return;
    if (!coroutine->worker)
        create_coroutine(coroutine, worker);
    coroutine->caller.fiber = tenure_fiber_current(worker->thread);
    coroutine->caller.sanitizer_fiber = __tsan_get_current_fiber();
    CHECK(tenure_fiber_switch(coroutine->own.fiber, enter, coroutine) == worker->thread);
    __atomic_store_n(&coroutine->is_taken, false, __ATOMIC_RELEASE);
}

void abandon_fibers(void)
{
    for (struct coroutine *coroutine = coroutines; coroutine < coroutines + FIBERS; coroutine++) {
        if (!coroutine->worker)
            continue;
        end_work(coroutine->worker);
        coroutine->worker = NULL;
        tenure_fiber_free(coroutine->own.fiber);
        __tsan_destroy_fiber(coroutine->own.sanitizer_fiber);
    }
}
