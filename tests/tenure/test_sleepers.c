/* Many stacks: fibers that sleep, pins that last, and threads that allocate little. */
#include "tests/tenure/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

enum {
    FIBERS = 200,
    HELD = 20,
    STACK_SIZE = 32 * 1024
};

static char stacks[FIBERS][STACK_SIZE] __attribute__((aligned(4096)));
static tenure_fiber *fibers[FIBERS];
static struct cell *volatile *locals[FIBERS];
static ucontext_t home_context, context;
static tenure_fiber *home;

static void enter(void *unused)
{
    (void)unused;
    swapcontext(&home_context, &context);
}

static void leave(void *unused)
{
    (void)unused;
    swapcontext(&context, &home_context);
}

static void hold_cells(int index)
{
    struct cell *volatile cells[HELD] = {0};
    locals[index] = cells;
    for (int i = 0; i < HELD; i++)
        cells[i] = new_cell(index * HELD + i, NULL);
    tenure_fiber_switch(home, leave, NULL);
}

static void start_sleepers(tenure_options options)
{
    start_heap(options);
    home = tenure_fiber_current(thread);
    for (int i = 0; i < FIBERS; i++) {
        getcontext(&context);
        context.uc_stack = (stack_t){.ss_sp = stacks[i], .ss_size = STACK_SIZE};
        makecontext(&context, (void (*)(void))hold_cells, 1, i);
        fibers[i] = tenure_fiber_new("sleeper", stacks[i], STACK_SIZE);
        tenure_fiber_switch(fibers[i], enter, NULL);
    }
    for (int i = 0; i < 3; i++)
        collect(TENURE_MINOR);
}

static void churn(void)
{
    for (int i = 0; i < 3; i++) {
        collect(TENURE_MINOR);
        for (int j = 0; j < 2000; j++)
            new_cell(-1, NULL);
    }
}

static void pins_that_last_cost_a_minor_collection_nothing(void **state)
{
    (void)state;
    for (int watches = 0; watches < 2; watches++) {
        start_sleepers((tenure_options){.flags = watches ? 0 : TENURE_NO_WRITE_WATCH});
        uint64_t pinned = stats().objects_pinned;
        churn();
        assert_int_equal(stats().objects_pinned, pinned);
        collect(TENURE_MAJOR);
        churn();
        for (int i = 0; i < FIBERS * HELD; i++)
            assert_int_equal(locals[i / HELD][i % HELD]->value, i);
        end_heap(NULL);
    }
}

__attribute__((noinline)) static void give_new_cells_to(int fiber)
{
    locals[fiber][0] = new_cell(-7, NULL);
    tenure_store(&locals[fiber + 50][1]->next, new_cell(-8, NULL));
}

static void assert_a_write_is_seen(int fiber, void (*collect_some)(void))
{
    give_new_cells_to(fiber);
    collect_some();
    assert_int_equal(locals[fiber][0]->value, -7);
    assert_int_equal(((struct cell *)tenure_load(&locals[fiber + 50][1]->next))->value, -8);
}

static void writes_to_a_sleeping_stack_and_to_its_objects_are_seen(void **state)
{
    (void)state;
    start_sleepers((tenure_options){0});
    assert_a_write_is_seen(10, churn);

    /* The kernel writes too, and must not fail. */
    int ends[2];
    struct cell *cell = new_cell(-9, NULL);
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], &cell, sizeof(void *)), sizeof(void *));
    assert_int_equal(read(ends[0], (void *)&locals[100][0], sizeof(void *)), sizeof(void *));
    close(ends[0]);
    close(ends[1]);
    churn();
    assert_int_equal(locals[100][0]->value, -9);
}

/* With no other thread and no page fault, a collection asks the kernel next to nothing. */
static void collect_on_this_thread(void)
{
    for (int i = 0; i < 30; i++) {
        tenure_collect(thread, TENURE_MINOR);
        for (int j = 0; j < 200; j++)
            new_cell(-1, NULL);
    }
}

static void writes_are_seen_after_a_time_without_page_faults(void **state)
{
    (void)state;
    start_sleepers((tenure_options){0});
    collect_on_this_thread();
    assert_a_write_is_seen(10, collect_on_this_thread);
    assert_a_write_is_seen(100, collect_on_this_thread);
    /* Once this file is closed, writes take no faults. */
    for (int file = 3; file < 100; file++) {
        char path[32], target[32] = "";
        snprintf(path, sizeof path, "/proc/self/fd/%d", file);
        if (readlink(path, target, sizeof target - 1) > 0 && strstr(target, "userfaultfd"))
            close(file);
    }
    assert_a_write_is_seen(30, collect_on_this_thread);
}

static void writes_are_seen_in_a_child_and_after_all_files_are_closed(void **state)
{
    (void)state;
    start_sleepers((tenure_options){0});
    pid_t child = fork();
    if (!child) {
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        assert_a_write_is_seen(20, churn);
        for (int i = 0; i < 20; i++)
            collect(TENURE_MINOR);
        for (int file = 3; file < 100; file++)
            close(file);
        assert_a_write_is_seen(30, churn);
        _exit(0);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_a_write_is_seen(40, churn);
}

static void what_freed_fibers_held_dies(void **state)
{
    (void)state;
    start_sleepers((tenure_options){0});
    tenure_handle first = tenure_handle_new(locals[0][0], TENURE_WEAK);
    tenure_handle last = tenure_handle_new(locals[FIBERS - 1][0], TENURE_WEAK);
    tenure_fiber_free(fibers[0]);
    collect(TENURE_MAJOR);
    assert_null(tenure_handle_get(first));
    assert_non_null(tenure_handle_get(last));
    for (int i = 1; i < FIBERS; i++)
        tenure_fiber_free(fibers[i]);
    collect(TENURE_MINOR);
    assert_null(tenure_handle_get(last));
}

static void a_dormant_hub_is_cemented(void **state)
{
    (void)state;
    start_sleepers((tenure_options){0});
    for (size_t i = 0; i < 1000; i++)
        roots[i] = new_cell((int64_t)i, locals[5][5]);
    churn();
    collect(TENURE_MINOR);
    assert_false(card_is_dirty(&((struct cell *)roots[500])->next));
    tenure_fiber_free(fibers[5]);
    collect(TENURE_MAJOR);
    struct cell *hub = tenure_load(&((struct cell *)roots[500])->next);
    assert_int_equal(tenure_space_of(hub), TENURE_SPACE_MAJOR);
    assert_int_equal(hub->value, 5 * HELD + 5);
}

static void the_default_nursery_grows_by_its_pins_and_gives_the_room_back(void **state)
{
    (void)state;
    start_sleepers((tenure_options){.max_heap_size = 640 * KIB, .pause_goal_us = 10000});
    assert_true((size_t)FIBERS * HELD * sizeof(struct cell) > tenure_heap.nursery.size);
    churn();
    assert_int_equal(stats().bytes_degraded, 0);
    for (int i = 0; i < FIBERS; i++)
        tenure_fiber_free(fibers[i]);
    assert_non_null(tenure_alloc_array(thread, bytes_class, 540 * KIB));
}

static pthread_barrier_t barrier;

static void *wait_for_all(void *unused)
{
    pthread_barrier_wait(&barrier);
    return unused;
}

static void *allocate_between_waits(void *unused)
{
    tenure_thread *self = tenure_attach("idle");
    tenure_call_blocking(self, wait_for_all, NULL);
    tenure_call_blocking(self, wait_for_all, NULL);
    tenure_alloc(self, cell_class);
    tenure_call_blocking(self, wait_for_all, NULL);
    return unused;
}

static void threads_that_allocate_little_do_not_use_up_the_nursery(void **state)
{
    (void)state;
    enum {
        THREADS = 64
    };
    start_heap((tenure_options){.max_heap_size = 4 * MIB, .pause_goal_us = 10000});
    pthread_t threads[THREADS];
    pthread_barrier_init(&barrier, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, allocate_between_waits, NULL), 0);
    tenure_call_blocking(thread, wait_for_all, NULL);
    collect(TENURE_MINOR);
    tenure_call_blocking(thread, wait_for_all, NULL);
    tenure_call_blocking(thread, wait_for_all, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(stats().minor_collections, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HEAP_TEST(pins_that_last_cost_a_minor_collection_nothing),
        HEAP_TEST(writes_to_a_sleeping_stack_and_to_its_objects_are_seen),
        HEAP_TEST(writes_are_seen_after_a_time_without_page_faults),
        HEAP_TEST(writes_are_seen_in_a_child_and_after_all_files_are_closed),
        HEAP_TEST(what_freed_fibers_held_dies),
        HEAP_TEST(a_dormant_hub_is_cemented),
        HEAP_TEST(the_default_nursery_grows_by_its_pins_and_gives_the_room_back),
        HEAP_TEST(threads_that_allocate_little_do_not_use_up_the_nursery),
    };
    return run_heap_tests(tests, COUNT(tests));
}
