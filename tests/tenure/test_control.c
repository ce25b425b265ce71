/* Fibers, callbacks, jumps and forks: each leaves the heap's usual flow of control. */
#include <stdlib.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "tests/tenure/support.h"

static struct {
    ucontext_t context, caller;
    tenure_fiber *fiber, *home;
    char stack[256 * 1024];
    tenure_handle local; /* weak, to what only the fiber's frame holds */
    int64_t seen;
} coroutine;

static jmp_buf landing;

static void enter(void *unused)
{
    (void)unused;
    swapcontext(&coroutine.caller, &coroutine.context);
}

static void leave(void *unused)
{
    (void)unused;
    swapcontext(&coroutine.context, &coroutine.caller);
}

static tenure_thread *resume(tenure_thread *self)
{
    coroutine.home = tenure_fiber_current(self);
    return tenure_fiber_switch(coroutine.fiber, enter, NULL);
}

static void start_coroutine(void (*body)(void))
{
    getcontext(&coroutine.context);
    coroutine.context.uc_stack =
        (stack_t){.ss_sp = coroutine.stack, .ss_size = sizeof coroutine.stack};
    coroutine.context.uc_link = &coroutine.caller;
    makecontext(&coroutine.context, body, 0);
    coroutine.fiber = tenure_fiber_new("coroutine", coroutine.stack, sizeof coroutine.stack);
    resume(thread);
}

static void hold_a_cell(void)
{
    struct cell *cell = new_cell(7, NULL);
    coroutine.local = tenure_handle_new(cell, TENURE_WEAK);
    tenure_thread *self = tenure_fiber_switch(coroutine.home, leave, NULL);
    tenure_collect(self, TENURE_MAJOR);
    coroutine.seen = cell->value;
}

static void a_suspended_fiber_pins_until_it_is_freed(void **state)
{
    (void)state;
    start_heap((tenure_options){0});
    start_coroutine(hold_a_cell);
    collect(TENURE_MAJOR);
    assert_true(in_pin_queue(tenure_handle_get(coroutine.local)));
    tenure_fiber_free(coroutine.fiber);
    collect(TENURE_MAJOR);
    assert_null(tenure_handle_get(coroutine.local));
}

static void *finish_coroutine(void *unused)
{
    tenure_thread *self = tenure_attach("other");
    struct cell *cell = tenure_alloc(self, cell_class);
    cell->value = 8;
    bool is_home = resume(self) == self && tenure_fiber_current(self) == coroutine.home;
    coroutine.seen += is_home ? cell->value : 0;
    tenure_detach(self);
    return unused;
}

static void *run_on_another_thread(void *unused)
{
    pthread_t other;
    pthread_create(&other, NULL, finish_coroutine, NULL);
    pthread_join(other, NULL);
    return unused;
}

static void a_fiber_goes_on_and_ends_on_another_thread(void **state)
{
    (void)state;
    start_heap((tenure_options){0});
    start_coroutine(hold_a_cell);
    tenure_call_blocking(thread, run_on_another_thread, NULL);
    assert_int_equal(coroutine.seen, 7 + 8);
    collect(TENURE_MAJOR);
    assert_null(tenure_handle_get(coroutine.local));
}

static void allocate_in_a_method(void)
{
    tenure_method_enter(thread, tenure_define_method("inside"));
    for (;;) {
        new_cell(0, NULL);
        tenure_fiber_switch(coroutine.home, leave, NULL);
    }
}

static void each_fiber_has_its_own_frames(void **state)
{
    (void)state;
    start_heap((tenure_options){.flags = TENURE_RECORD_SITES});
    tenure_method_enter(thread, tenure_define_method("outside"));
    start_coroutine(allocate_in_a_method);
    new_cell(0, NULL);
    resume(thread);
    const struct tenure_site *sites = tenure_heap.records.sites.items;
    assert_int_equal(tenure_heap.records.sites.count, 2);
    assert_string_equal(sites[0].method->name, "inside");
    assert_int_equal(sites[0].objects, 2);
    assert_string_equal(sites[1].method->name, "outside");
}

static void *wait_and_call_back(void *depth);

static void *collect_and_block(tenure_thread *self, void *depth)
{
    struct cell *cell = new_cell(*(int *)depth, NULL);
    tenure_collect(self, TENURE_MAJOR);
    if (--*(int *)depth)
        tenure_call_blocking(self, wait_and_call_back, depth);
    coroutine.seen += cell->value;
    return depth;
}

static void *collect_elsewhere(void *unused)
{
    tenure_thread *self = tenure_attach("other");
    tenure_collect(self, TENURE_MAJOR);
    tenure_detach(self);
    return unused;
}

/* The other thread's collection would wait for ever if the callback left this one running. */
static void *wait_and_call_back(void *depth)
{
    void *result = tenure_call_back(thread, collect_and_block, depth);
    pthread_t other;
    pthread_create(&other, NULL, collect_elsewhere, NULL);
    pthread_join(other, NULL);
    return result;
}

static void callbacks_and_blocking_calls_nest(void **state)
{
    (void)state;
    start_heap((tenure_options){0});
    coroutine.seen = 0;
    int depth = 3;
    assert_ptr_equal(tenure_call_back(thread, collect_and_block, &depth), &depth);
    assert_int_equal(coroutine.seen, 3 + 2 + 1);
}

static void *jump(void *unused)
{
    (void)unused;
    longjmp(landing, 1);
}

static void a_jump_may_leave_a_blocking_call(void **state)
{
    (void)state;
    start_heap((tenure_options){0});
    new_cell(0, NULL);
    if (!setjmp(landing))
        tenure_call_blocking(thread, jump, NULL);
    tenure_recover(thread);
    assert_int_equal(tenure_heap.threads->state, TENURE_THREAD_RUNNING);

    /* A host that forgets to recover is caught at its next allocation. */
    if (!setjmp(landing))
        tenure_call_blocking(thread, jump, NULL);
    assert_non_null(tenure_alloc(thread, cell_class));
    assert_int_equal(tenure_heap.threads->state, TENURE_THREAD_RUNNING);
}

static void finalize_by_jumping(tenure_thread *self, void *object, void *count)
{
    (void)self;
    (void)object;
    ++*(int *)count;
    jump(NULL);
}

static void a_jump_may_leave_a_finalizer(void **state)
{
    (void)state;
    static int count;
    start_heap((tenure_options){.flags = TENURE_MANUAL_FINALIZERS});
    count = 0;
    for (int i = 0; i < 10; i++)
        tenure_add_finalizer(new_cell(i, NULL), finalize_by_jumping, &count);
    collect(TENURE_MAJOR);
    if (setjmp(landing) && count % 2)
        tenure_recover(thread);
    tenure_run_finalizers(thread);
    assert_int_equal(count, 10);
}

static void *yield_nothing(void *unused)
{
    return unused;
}

static void use_an_unknown_stack(void)
{
    tenure_call_blocking(thread, yield_nothing, NULL);
    tenure_collect(thread, TENURE_MINOR);
}

static void switch_without_telling(void)
{
    getcontext(&coroutine.context);
    coroutine.context.uc_stack =
        (stack_t){.ss_sp = coroutine.stack, .ss_size = sizeof coroutine.stack};
    makecontext(&coroutine.context, use_an_unknown_stack, 0);
    enter(NULL);
}

static void a_collection_on_an_unknown_stack_names_the_remedy(void **state)
{
    (void)state;
    start_heap((tenure_options){0});
    assert_aborts(switch_without_telling, "tenure_fiber_switch()");
}

static void count_finalized(tenure_thread *self, void *object, void *pipe_end)
{
    (void)self;
    (void)object;
    if (pipe_end && write(*(int *)pipe_end, "", 1) != 1)
        abort();
}

static void *read_byte(void *pipe_end)
{
    char byte;
    return read(*(int *)pipe_end, &byte, 1) == 1 ? pipe_end : NULL;
}

static bool stop_mutating;

/* It has a root on its stack, and stores young cells into an old array. */
static void *mutate(void *array)
{
    tenure_thread *self = tenure_attach("mutator");
    void *local = NULL;
    tenure_add_root("local", &local);
    for (size_t i = 0; !__atomic_load_n(&stop_mutating, __ATOMIC_RELAXED); i++) {
        local = tenure_alloc(self, cell_class);
        tenure_store(tenure_slot(array, i * 131 % LARGE_LENGTH), local);
        if (i % 64 == 0)
            tenure_add_finalizer(local, count_finalized, NULL);
        if (i % 8192 == 0)
            tenure_collect(self, i % 16384 ? TENURE_FINISH_MARKING : TENURE_START_MARKING);
    }
    tenure_remove_root(&local);
    tenure_detach(self);
    return NULL;
}

/* Every collection verifies the heap, and each step needs a thread that the fork did not copy. */
static int use_the_heap_in_a_child(void)
{
    int ends[2];
    alarm(120);
    if (pipe(ends) || tenure_heap.roots.count != 1 || tenure_heap.threads->tid != gettid())
        return 1;
    tenure_add_finalizer(new_cell(0, NULL), count_finalized, &ends[1]);
    collect(TENURE_MINOR);
    collect(TENURE_START_MARKING);
    tenure_await_marker(thread);
    collect(TENURE_FINISH_MARKING);
    if (!tenure_call_blocking(thread, read_byte, &ends[0]))
        return 2;
    end_heap(NULL);
    return 0;
}

static void *await_child(void *status)
{
    wait(status);
    return NULL;
}

static void *join(void *other)
{
    pthread_join(*(pthread_t *)other, NULL);
    return NULL;
}

static void a_child_uses_the_heap_whatever_other_threads_were_doing(void **state)
{
    (void)state;
    start_heap((tenure_options){0});
    roots[0] = tenure_alloc_array(thread, references_class, LARGE_LENGTH);
    stop_mutating = false;
    pthread_t mutator;
    assert_int_equal(pthread_create(&mutator, NULL, mutate, roots[0]), 0);
    int status = 0;
    for (int round = 0; round < 10 && !status; round++) {
        if (!fork())
            _exit(use_the_heap_in_a_child());
        tenure_call_blocking(thread, await_child, &status);
    }
    __atomic_store_n(&stop_mutating, true, __ATOMIC_RELAXED);
    tenure_call_blocking(thread, join, &mutator);
    assert_int_equal(status, 0);
}

/* Each wrapper dies young, or only after `lifetime` others. The heap alone would never collect. */
static size_t peak_of_wrappers(size_t lifetime)
{
    size_t peak = 0;
    for (size_t i = 0; i < 1000; i++) {
        roots[i % lifetime] = new_cell(0, NULL);
        assert_true(tenure_set_external_size(thread, roots[i % lifetime], MIB));
        tenure_await_marker(thread);
        if (stats().external_bytes > peak)
            peak = stats().external_bytes;
    }
    return peak;
}

static void external_memory_brings_on_collections(void **state)
{
    (void)state;
    start_heap((tenure_options){0});
    assert_in_range(peak_of_wrappers(1), 4 * MIB, 24 * MIB);
    assert_in_range(peak_of_wrappers(50), 50 * MIB, 150 * MIB);
    assert_true(stats().concurrent_collections > 0);
    collect(TENURE_MAJOR);
    assert_int_equal(stats().external_bytes, 50 * MIB);
    assert_true(tenure_set_external_size(thread, roots[0], 0));
    assert_int_equal(stats().external_bytes, 49 * MIB);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HEAP_TEST(a_suspended_fiber_pins_until_it_is_freed),
        HEAP_TEST(a_fiber_goes_on_and_ends_on_another_thread),
        HEAP_TEST(each_fiber_has_its_own_frames),
        HEAP_TEST(callbacks_and_blocking_calls_nest),
        HEAP_TEST(a_jump_may_leave_a_blocking_call),
        HEAP_TEST(a_jump_may_leave_a_finalizer),
        HEAP_TEST(a_collection_on_an_unknown_stack_names_the_remedy),
        HEAP_TEST(a_child_uses_the_heap_whatever_other_threads_were_doing),
        HEAP_TEST(external_memory_brings_on_collections),
    };
    return run_heap_tests(tests, COUNT(tests));
}
