/* Fibers that seldom run, whose locals other threads use, and now and then overwrite. */
#include "tests/tenure/stress/stress.h"

enum {
    SLEEPERS = 128,
    HELD = 12,
    STACK_SIZE = 32 * 1024
};

static struct sleeper {
    bool is_taken;
    struct side own, caller;
    char *volatile *locals; /* on its stack; NULL until it has started */
    uint32_t ids[HELD];
} sleepers[SLEEPERS];

static _Alignas(16) char stacks[SLEEPERS][STACK_SIZE];
bool has_sleepers;

static void enter(void *data)
{
    struct sleeper *sleeper = data;
    __tsan_switch_to_fiber(sleeper->own.sanitizer_fiber, 0);
    swapcontext(&sleeper->caller.context, &sleeper->own.context);
}

static void leave(void *data)
{
    struct sleeper *sleeper = data;
    __tsan_switch_to_fiber(sleeper->caller.sanitizer_fiber, 0);
    swapcontext(&sleeper->own.context, &sleeper->caller.context);
}

/* Every other local points inside its object. */
static void *read_held(const struct sleeper *sleeper, uint32_t index)
{
    char *local = sleeper->locals[index];
    void *object = local ? local - index % 2 * 9 : NULL;
    check_object(object, sleeper->ids[index]);
    return object;
}

static void write_held(struct sleeper *sleeper, uint32_t index, char *object)
{
    sleeper->locals[index] = object ? object + index % 2 * 9 : NULL;
    sleeper->ids[index] = id_of(object);
}

static void run_sleeper(int index)
{
    struct sleeper *sleeper = &sleepers[index];
    char *volatile locals[HELD] = {0};
    sleeper->locals = locals;
    memset(sleeper->ids, 0, sizeof sleeper->ids);
    for (;;) {
        tenure_fiber_switch(sleeper->caller.fiber, leave, sleeper);
        for (uint32_t i = 0; i < HELD; i++)
            write_held(sleeper, i, read_held(sleeper, i / 2 * 2));
    }
}

static void resume(struct sleeper *sleeper, struct worker *worker)
{
    sleeper->caller.fiber = tenure_fiber_current(worker->thread);
    sleeper->caller.sanitizer_fiber = __tsan_get_current_fiber();
    tenure_fiber_switch(sleeper->own.fiber, enter, sleeper);
}

static void start(struct sleeper *sleeper, struct worker *worker)
{
    char *stack = stacks[sleeper - sleepers];
    CHECK(!getcontext(&sleeper->own.context));
    sleeper->own.context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_SIZE};
    makecontext(&sleeper->own.context, (void (*)(void))run_sleeper, 1, (int)(sleeper - sleepers));
    sleeper->own.fiber = tenure_fiber_new("sleeper", stack, STACK_SIZE);
    sleeper->own.sanitizer_fiber = __tsan_create_fiber(0);
    CHECK(sleeper->own.fiber);
    resume(sleeper, worker);
    for (uint32_t i = 0; i < HELD; i++)
        write_held(sleeper, i, create_as(worker, i % 3 ? PAIR : below(worker, SHAPES), 2));
}

static void abandon(struct sleeper *sleeper)
{
    if (!sleeper->locals)
        return;
    for (uint32_t i = 0; i < HELD; i++)
        read_held(sleeper, i);
    sleeper->locals = NULL;
    tenure_fiber_free(sleeper->own.fiber);
    __tsan_destroy_fiber(sleeper->own.sanitizer_fiber);
}

void *visit_a_sleeper(struct worker *worker)
{
    struct sleeper *sleeper = &sleepers[below(worker, SLEEPERS)];
    if (__atomic_exchange_n(&sleeper->is_taken, true, __ATOMIC_ACQUIRE))
        return NULL;
    uint32_t choice = below(worker, 100);
    if (choice == 0)
        abandon(sleeper);
    if (!sleeper->locals)
        start(sleeper, worker);
    else if (choice < 3)
        resume(sleeper, worker);
    else if (choice < 8)
        write_held(sleeper, below(worker, HELD), create_as(worker, PAIR, 2));
    void *object = read_held(sleeper, below(worker, HELD));
    __atomic_store_n(&sleeper->is_taken, false, __ATOMIC_RELEASE);
    return object;
}

void *abandon_sleepers(void *unused)
{
    for (struct sleeper *sleeper = sleepers; sleeper < sleepers + SLEEPERS; sleeper++)
        abandon(sleeper);
    return unused;
}
