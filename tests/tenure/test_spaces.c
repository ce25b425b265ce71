/* Allocation, ageing, sweeping, evacuation and the heap's limit. */
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tests/tenure/support.h"

static void objects_are_zeroed_in_reused_memory(void **state)
{
    (void)state;
    static const uint8_t zeros[3 * LARGE_LENGTH];
    start_heap((tenure_options){.flags = TENURE_NO_CONCURRENT});
    for (size_t i = 0; i < 3000; i++) {
        size_t length = i * 37 % (i % 10 ? 9000 : sizeof zeros);
        void *array = i % 3 ? tenure_alloc_array(thread, bytes_class, length)
                            : tenure_alloc_fixed(thread, bytes_class, length);
        assert_int_equal(tenure_length(array), length);
        assert_int_equal(memcmp(tenure_elements(array), zeros, length), 0);
        memset(tenure_elements(array), 0xff, length);
    }
    assert_true(stats().major_collections > 0);
}

static void size_decides_the_space(void **state)
{
    (void)state;
    start_heap((tenure_options){0});
    size_t longest = TENURE_MAX_SMALL_SIZE - sizeof(tenure_array);
    roots[0] = tenure_alloc_array(thread, bytes_class, longest);
    roots[1] = tenure_alloc_array(thread, bytes_class, longest + 1);
    roots[2] = tenure_alloc(
        thread, tenure_define_class(&(tenure_class_spec){.name = "Wide", .size = LARGE_LENGTH}));
    assert_int_equal(tenure_space_of(roots[0]), TENURE_SPACE_NURSERY);
    assert_int_equal(tenure_space_of(roots[1]), TENURE_SPACE_LARGE);
    assert_int_equal(tenure_space_of(roots[2]), TENURE_SPACE_LARGE);
    assert_int_equal(tenure_space_of(roots), TENURE_SPACE_NONE);
    tenure_survivors();
    assert_int_equal(tenure_space_of(roots[0]), TENURE_SPACE_MAJOR);
}

static void impossible_lengths_fail_without_a_collection(void **state)
{
    (void)state;
    start_heap((tenure_options){.max_heap_size = 8 * MIB});
    new_cell(0, NULL);
    assert_null(tenure_alloc_array(thread, references_class, SIZE_MAX / 4 + 2));
    assert_null(tenure_alloc_array(thread, bytes_class, SIZE_MAX));
    assert_null(tenure_alloc_array(thread, bytes_class, 9 * MIB));
    assert_null(tenure_alloc_array(thread, cell_class, 1));
    assert_int_equal(tenure_heap.collection, 0);
}

static void size_classes_grow_by_the_cube_root_of_two(void **state)
{
    (void)state;
    start_heap((tenure_options){0});
    size_t in_four_doublings = 0;
    size_t previous = 0;
    for (size_t size = sizeof(tenure_array); size <= TENURE_MAX_SMALL_SIZE; size += 8) {
        void *array = tenure_alloc_fixed(thread, bytes_class, size - sizeof(tenure_array));
        size_t slot = block_containing(array)->slot_size;
        assert_in_range(slot, size, size * 3 / 2);
        in_four_doublings += slot != previous && size > 72 && size <= 72 << 4;
        previous = slot;
    }
    assert_int_equal(in_four_doublings, 4 * 3);
}

static void survivors_stay_young_until_the_tenuring_age(void **state)
{
    (void)state;
    start_heap((tenure_options){.tenuring_age = 4});
    roots[0] = new_cell(0, NULL);
    for (int age = 1; age <= 4; age++) {
        void *before = roots[0];
        collect(TENURE_MINOR);
        assert_ptr_not_equal(roots[0], before);
        assert_int_equal(tenure_space_of(roots[0]),
                         age < 4 ? TENURE_SPACE_NURSERY : TENURE_SPACE_MAJOR);
    }
    assert_int_equal(stats().bytes_tenured, sizeof(struct cell));
    assert_int_equal(stats().minor_collections, 4);
    assert_in_range(stats().longest_pause_ns, stats().total_pause_ns / 4, stats().total_pause_ns);
}

static void a_card_is_dirty_while_its_slot_points_to_the_nursery(void **state)
{
    (void)state;
    start_heap((tenure_options){0});
    roots[0] = tenure_alloc_array(thread, references_class, LARGE_LENGTH);
    void *slot = tenure_slot(roots[0], 5000);
    tenure_store(slot, roots[0]);
    assert_false(card_is_dirty(slot));
    tenure_store(slot, new_cell(42, NULL));
    assert_true(card_is_dirty(slot));
    assert_false(card_is_dirty((char *)slot + TENURE_CARD_SIZE));
    collect(TENURE_MINOR);
    assert_true(card_is_dirty(slot));
    collect(TENURE_MINOR);
    assert_false(card_is_dirty(slot));
    assert_int_equal(((struct cell *)tenure_load(slot))->value, 42);
}

static size_t unswept_blocks(void)
{
    size_t count = 0;
    for (size_t i = 0; i < tenure_heap.major.blocks.count; i++)
        count += tenure_heap.major.blocks.items[i]->state == TENURE_BLOCK_NEEDS_SWEEPING;
    return count;
}

static void a_block_is_swept_when_it_is_needed(void **state)
{
    (void)state;
    start_heap((tenure_options){0});
    make_sparse_blocks(2);
    size_t blocks = tenure_heap.major.blocks.count;
    assert_int_equal(unswept_blocks(), blocks);
    roots[1] = new_cell(1, NULL);
    tenure_survivors();
    assert_int_equal(unswept_blocks(), blocks - 1);
    assert_int_equal(stats().blocks_lazily_swept, 1);
    assert_int_equal(tenure_heap.major.blocks.count, blocks);
}

static bool is_resident(const void *address)
{
    unsigned char status;
    uintptr_t page = (uintptr_t)address - (uintptr_t)address % sysconf(_SC_PAGESIZE);
    assert_int_equal(mincore((void *)page, 1, &status), 0);
    return status & 1;
}

static void blocks_come_32_at_a_time_and_go_back_when_empty(void **state)
{
    (void)state;
    start_heap((tenure_options){0});
    roots[0] = tenure_alloc_fixed(thread, cell_class, 0);
    assert_int_equal(tenure_heap.major.extent.committed_bytes, 32 * TENURE_BLOCK_SIZE);
    for (size_t i = 1; i <= 2 * 32; i++)
        roots[i] = tenure_alloc_fixed(thread, bytes_class, 7000);
    assert_int_equal(stats().blocks_allocated, 33);
    assert_int_equal(tenure_heap.major.extent.committed_bytes, 64 * TENURE_BLOCK_SIZE);
    void *large = roots[100] = tenure_alloc_array(thread, bytes_class, LARGE_LENGTH);
    void *block = block_containing(roots[30]);
    assert_true(is_resident(block) && is_resident(large));

    memset(roots, 0, sizeof roots);
    collect(TENURE_MAJOR);
    assert_int_equal(stats().blocks_freed, 33);
    assert_int_equal(stats().committed_bytes, MIB);
    assert_false(is_resident(block) || is_resident(large));
}

static void evacuation_packs_a_sparse_class_but_spares_pinned_blocks(void **state)
{
    (void)state;
    start_heap((tenure_options){0});
    make_sparse_blocks(10);
    struct tenure_block *spared = block_containing(roots[0]);
    size_t moving = ROOT_COUNT / 10 - spared->used_slots;
    void *pinned = roots[0];
    tenure_handle_new(pinned, TENURE_PINNED);
    collect(TENURE_MAJOR);
    assert_int_equal(stats().objects_evacuated, moving);
    assert_int_equal(tenure_heap.major.blocks.count, 1 + (moving - 1) / spared->slot_count + 1);
    assert_ptr_equal(roots[0], pinned);
    assert_true(spared->has_pinned && !spared->is_to_space);
    assert_true(block_containing(roots[ROOT_COUNT / 2])->is_to_space);
    assert_roots_hold_their_index(ROOT_COUNT);
}

static void a_class_over_two_thirds_full_is_left_alone(void **state)
{
    (void)state;
    start_heap((tenure_options){0});
    fill_roots(ROOT_COUNT);
    tenure_survivors();
    for (size_t i = 0; i < ROOT_COUNT; i += 4)
        roots[i] = NULL;
    collect(TENURE_MAJOR);
    collect(TENURE_MAJOR);
    assert_int_equal(stats().objects_evacuated, 0);
}

static void evacuation_can_be_turned_off(void **state)
{
    (void)state;
    start_heap((tenure_options){.flags = TENURE_NO_EVACUATION});
    make_sparse_blocks(10);
    collect(TENURE_MAJOR);
    assert_int_equal(stats().objects_evacuated, 0);
}

static void fixed_objects_never_move(void **state)
{
    (void)state;
    static void *addresses[ROOT_COUNT];
    start_heap((tenure_options){0});
    for (size_t i = 0; i < ROOT_COUNT; i++)
        addresses[i / 100] = roots[i / 100] = tenure_alloc_fixed(thread, cell_class, 0);
    collect(TENURE_MAJOR);
    collect(TENURE_MAJOR);
    assert_memory_equal(roots, addresses, sizeof roots);
    assert_true(block_containing(roots[0])->pinned);
}

static void running_out_returns_null_with_the_heap_intact(void **state)
{
    (void)state;
    start_heap((tenure_options){.nursery_size = 256 * KIB, .max_heap_size = 2 * MIB});
    for (int round = 0; round < 2; round++) {
        int64_t count = 0;
        for (struct cell *cell; (cell = new_cell(count, roots[0])); count++)
            roots[0] = cell;
        assert_non_null(strstr(tenure_error(), "out of memory"));
        assert_in_range(count * sizeof(struct cell), 2 * MIB * 9 / 10, 2 * MIB);
        assert_null(tenure_alloc_array(thread, bytes_class, LARGE_LENGTH));
        assert_null(tenure_alloc_fixed(thread, cell_class, 0));
        for (struct cell *cell = roots[0], *next; cell; cell = next) {
            assert_int_equal(cell->value, --count);
            next = tenure_load(&cell->next);
            tenure_store(&cell->next, NULL);
        }
        assert_int_equal(count, 0);
        roots[0] = NULL;
    }
    assert_non_null(tenure_alloc_array(thread, bytes_class, MIB));
}

static void a_limit_on_address_space_becomes_the_heap_limit(void **state)
{
    (void)state;
    struct rlimit saved;
    getrlimit(RLIMIT_AS, &saved);
    assert_int_equal(setrlimit(RLIMIT_AS, &(struct rlimit){4096 * MIB, saved.rlim_max}), 0);
    start_heap((tenure_options){0});
    setrlimit(RLIMIT_AS, &saved);
    assert_in_range(tenure_heap.max_heap_size, 512 * MIB, 2048 * MIB);
}

static void large_garbage_alone_starts_collections(void **state)
{
    (void)state;
    start_heap((tenure_options){0});
    for (int i = 0; i < 200; i++) {
        assert_non_null(tenure_alloc_array(thread, bytes_class, MIB));
        assert_in_range(stats().committed_bytes, MIB, 48 * MIB);
    }
}

static void a_pause_goal_that_cannot_be_met_shrinks_the_window(void **state)
{
    (void)state;
    start_heap((tenure_options){.nursery_size = 16 * MIB, .pause_goal_us = 1});
    /* With nothing to copy, even this goal is sometimes met. */
    struct cell *kept = NULL;
    for (size_t i = 0; tenure_heap.collection < 3; i++) {
        struct cell *cell = new_cell(0, kept);
        kept = i % 20 ? kept : cell;
    }
    assert_in_range(tenure_heap.nursery.survivor_reserve, 14 * MIB, 15 * MIB);
}

static void an_easy_pause_goal_opens_the_whole_nursery(void **state)
{
    (void)state;
    start_heap((tenure_options){.nursery_size = 8 * MIB, .pause_goal_us = 60000000});
    while (tenure_heap.collection < 3)
        new_cell(0, NULL);
    assert_in_range(tenure_heap.nursery.survivor_reserve, MIB / 2, MIB);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HEAP_TEST(objects_are_zeroed_in_reused_memory),
        HEAP_TEST(size_decides_the_space),
        HEAP_TEST(impossible_lengths_fail_without_a_collection),
        HEAP_TEST(size_classes_grow_by_the_cube_root_of_two),
        HEAP_TEST(survivors_stay_young_until_the_tenuring_age),
        HEAP_TEST(a_card_is_dirty_while_its_slot_points_to_the_nursery),
        HEAP_TEST(a_block_is_swept_when_it_is_needed),
        HEAP_TEST(blocks_come_32_at_a_time_and_go_back_when_empty),
        HEAP_TEST(evacuation_packs_a_sparse_class_but_spares_pinned_blocks),
        HEAP_TEST(a_class_over_two_thirds_full_is_left_alone),
        HEAP_TEST(evacuation_can_be_turned_off),
        HEAP_TEST(fixed_objects_never_move),
        HEAP_TEST(running_out_returns_null_with_the_heap_intact),
        HEAP_TEST(a_limit_on_address_space_becomes_the_heap_limit),
        HEAP_TEST(large_garbage_alone_starts_collections),
        HEAP_TEST(a_pause_goal_that_cannot_be_met_shrinks_the_window),
        HEAP_TEST(an_easy_pause_goal_opens_the_whole_nursery),
    };
    return run_heap_tests(tests, COUNT(tests));
}
