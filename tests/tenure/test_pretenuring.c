/* Objects are born in blocks while most survive, and only then. */
#include "tests/tenure/support.h"

#define GOAL ((tenure_options){.pause_goal_us = 2500}) /* for windows of 2 MiB */

static void grow_list(size_t bytes)
{
    for (size_t i = 0; i < bytes / sizeof(struct cell); i++) {
        const struct cell *last = roots[0];
        roots[0] = new_cell(last ? last->value + 1 : 0, roots[0]);
    }
}

static void check_list(void)
{
    const struct cell *cell = roots[0];
    for (int64_t value = cell->value; value >= 0; value--, cell = tenure_load(&cell->next))
        if (cell->value != value)
            fail_msg("cell %ld holds %ld", value, cell->value);
    assert_null(cell);
}

static void make_garbage(size_t bytes)
{
    for (size_t i = 0; i < bytes / 1024; i++)
        tenure_alloc_array(thread, bytes_class, 1000);
}

/* Returns the first cell that is born old. */
static struct cell *start_pretenuring(void)
{
    tenure_heap.nursery.bytes_to_pretenure = SIZE_MAX;
    struct cell *cell;
    do
        cell = new_cell(0, NULL);
    while (tenure_space_of(cell) == TENURE_SPACE_NURSERY);
    return cell;
}

static void it_starts_when_all_survive_and_ends_when_they_no_longer_do(void **state)
{
    (void)state;
    start_heap(GOAL);
    make_garbage(8 * MIB);
    assert_int_equal(stats().bytes_pretenured, 0);
    grow_list(12 * MIB);
    assert_in_range(stats().bytes_pretenured, 2 * MIB, 12 * MIB);
    make_garbage(6 * MIB);
    uint64_t pretenured = stats().bytes_pretenured;
    make_garbage(8 * MIB);
    assert_int_equal(stats().bytes_pretenured, pretenured);
    assert_int_equal(stats().bytes_degraded, 0);
    check_list();
}

static void it_needs_a_pause_goal(void **state)
{
    (void)state;
    start_heap((tenure_options){.nursery_size = 2 * MIB});
    grow_list(8 * MIB);
    collect(TENURE_MINOR);
    assert_int_equal(stats().bytes_pretenured, 0);
}

static void slots_of_the_dead_are_zeroed_and_survivors_are_not(void **state)
{
    (void)state;
    start_heap(GOAL);
    make_sparse_blocks(3);
    uint64_t blocks = stats().blocks_allocated;
    start_pretenuring();
    for (size_t i = 0; i < ROOT_COUNT / 2; i++) {
        const struct cell *cell = tenure_alloc(thread, cell_class);
        assert_int_equal(tenure_space_of(cell), TENURE_SPACE_MAJOR);
        assert_int_equal(cell->next.bits | (uint64_t)cell->value, 0);
    }
    assert_int_equal(stats().blocks_allocated, blocks);
    for (size_t i = 0; i < ROOT_COUNT; i += 3)
        assert_int_equal(((struct cell *)roots[i])->value, i);
    collect(TENURE_MINOR);
    assert_int_equal(stats().bytes_pretenured, (ROOT_COUNT / 2 + 1) * sizeof(struct cell));
}

/* The marker never scans such an object whole, and the slots after it were marked in advance. */
static void one_born_while_marking_keeps_what_it_is_given(void **state)
{
    (void)state;
    start_heap(GOAL);
    tenure_handle weak = tenure_handle_new(tenure_alloc_fixed(thread, cell_class, 0), TENURE_WEAK);
    collect(TENURE_START_MARKING);
    tenure_await_marker(thread);
    struct cell *holder = roots[0] = start_pretenuring();
    tenure_store(&holder->next, tenure_handle_get(weak));
    collect(TENURE_FINISH_MARKING);
    assert_int_equal(stats().concurrent_collections, 1);
    assert_non_null(tenure_handle_get(weak));
    assert_int_equal(block_containing(holder)->used_slots, 1);
    roots[0] = NULL;
    collect(TENURE_MAJOR);
    assert_null(tenure_handle_get(weak));
}

static void bad_and_large_requests_are_treated_as_ever(void **state)
{
    (void)state;
    start_heap(GOAL);
    start_pretenuring();
    assert_null(tenure_alloc_array(thread, cell_class, 1));
    assert_null(tenure_alloc_array(thread, references_class, SIZE_MAX / 4 + 1));
    assert_int_equal(tenure_space_of(tenure_alloc_array(thread, bytes_class, LARGE_LENGTH)),
                     TENURE_SPACE_LARGE);
    assert_true(block_containing(tenure_alloc_fixed(thread, cell_class, 0))->pinned);
}

static void *allocate_anyway(void *unused)
{
    new_cell(0, NULL);
    return unused;
}

static void allocate_in_a_blocking_call(void)
{
    start_pretenuring();
    tenure_call_blocking(thread, allocate_anyway, NULL);
}

static void allocating_in_a_blocking_call_is_still_caught(void **state)
{
    (void)state;
    start_heap(GOAL);
    assert_aborts(allocate_in_a_blocking_call, "inside tenure_call_blocking()");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HEAP_TEST(it_starts_when_all_survive_and_ends_when_they_no_longer_do),
        HEAP_TEST(it_needs_a_pause_goal),
        HEAP_TEST(slots_of_the_dead_are_zeroed_and_survivors_are_not),
        HEAP_TEST(one_born_while_marking_keeps_what_it_is_given),
        HEAP_TEST(bad_and_large_requests_are_treated_as_ever),
        HEAP_TEST(allocating_in_a_blocking_call_is_still_caught),
    };
    return run_heap_tests(tests, COUNT(tests));
}
