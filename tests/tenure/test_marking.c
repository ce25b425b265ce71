/* Concurrent marking, one step at a time. */
#include "tests/tenure/support.h"

static void mark_until_idle(void)
{
    collect(TENURE_START_MARKING);
    tenure_await_marker(thread);
    assert_int_equal(tenure_heap.phase, TENURE_PHASE_MARKING);
}

static struct cell *new_old_cell(void)
{
    return tenure_alloc_fixed(thread, cell_class, 0);
}

static bool is_marked(const void *object)
{
    size_t bit = ((uintptr_t)object - tenure_heap.major.extent.start) / 8;
    return tenure_heap.major.marks[bit / 64] >> bit % 64 & 1;
}

static void the_worker_marks_what_is_reachable(void **state)
{
    (void)state;
    start_heap((tenure_options){0});
    roots[0] = tenure_alloc_array(thread, references_class, LARGE_LENGTH);
    struct cell *live = new_old_cell();
    struct cell *dead = new_old_cell();
    tenure_store(tenure_slot(roots[0], LARGE_LENGTH - 1), live);
    tenure_handle weak = tenure_handle_new(dead, TENURE_WEAK);
    mark_until_idle();
    assert_true(is_marked(live));
    assert_false(is_marked(dead));
    collect(TENURE_FINISH_MARKING);
    assert_int_equal(tenure_heap.phase, TENURE_PHASE_IDLE);
    assert_null(tenure_handle_get(weak));
    assert_int_equal(stats().concurrent_collections, 1);
    assert_int_equal(stats().major_collections, 1);
}

static void mod_union_cards_keep_stores_that_a_minor_collection_cleans(void **state)
{
    (void)state;
    start_heap((tenure_options){0});
    struct cell *holder = roots[0] = new_old_cell();
    roots[1] = tenure_alloc_array(thread, references_class, LARGE_LENGTH);
    void *slots[] = {&holder->next, tenure_slot(roots[1], 9000)};
    const uint8_t *mod_union[] = {
        &block_containing(holder)
             ->mod_union[(uintptr_t)slots[0] % TENURE_BLOCK_SIZE / TENURE_CARD_SIZE],
        &tenure_heap.large.objects.items[0]
             .mod_union[((char *)slots[1] - (char *)roots[1]) / TENURE_CARD_SIZE],
    };
    tenure_handle weak[2];
    for (size_t i = 0; i < 2; i++)
        weak[i] = tenure_handle_new(new_old_cell(), TENURE_WEAK);
    mark_until_idle();
    for (size_t i = 0; i < 2; i++)
        tenure_store(slots[i], tenure_handle_get(weak[i]));

    collect(TENURE_MINOR);
    for (size_t i = 0; i < 2; i++)
        assert_true(*mod_union[i] && !card_is_dirty(slots[i]) && !is_marked(tenure_load(slots[i])));
    collect(TENURE_FINISH_MARKING);
    for (size_t i = 0; i < 2; i++)
        assert_true(!*mod_union[i] && tenure_handle_get(weak[i]));
}

static void an_old_object_hidden_behind_a_tenured_one_survives(void **state)
{
    (void)state;
    start_heap((tenure_options){0});
    tenure_handle weak = tenure_handle_new(new_old_cell(), TENURE_WEAK);
    mark_until_idle();
    roots[0] = new_cell(0, tenure_handle_get(weak));
    tenure_survivors();
    collect(TENURE_FINISH_MARKING);
    assert_non_null(tenure_handle_get(weak));
}

static void a_major_collection_discards_the_marks_so_far(void **state)
{
    (void)state;
    start_heap((tenure_options){0});
    roots[0] = new_old_cell();
    roots[1] = tenure_alloc_array(thread, references_class, LARGE_LENGTH);
    mark_until_idle();
    roots[0] = roots[1] = NULL;
    collect(TENURE_MAJOR);
    assert_int_equal(tenure_heap.major.blocks.count + tenure_heap.large.objects.count, 0);
    assert_int_equal(stats().concurrent_collections, 0);
}

static void the_final_pause_evacuates_and_updates_slots_that_the_worker_saw(void **state)
{
    (void)state;
    start_heap((tenure_options){0});
    make_sparse_blocks(10);
    void *array = tenure_alloc_array(thread, references_class, ROOT_COUNT);
    for (size_t i = 0; i < ROOT_COUNT; i++) {
        tenure_store(tenure_slot(array, i), roots[i]);
        roots[i] = NULL;
    }
    roots[1] = array;
    mark_until_idle();
    collect(TENURE_FINISH_MARKING);
    assert_int_equal(stats().objects_evacuated, ROOT_COUNT / 10);
    for (size_t i = 0; i < ROOT_COUNT; i += 10)
        assert_int_equal(((struct cell *)tenure_load(tenure_slot(array, i)))->value, i);
}

static void evacuation_is_called_off_for_an_object_referred_to_from_everywhere(void **state)
{
    (void)state;
    enum {
        CARDS = 40000
    };
    start_heap((tenure_options){0});
    make_sparse_blocks(10);
    size_t slots_per_card = TENURE_CARD_SIZE / tenure_reference_size();
    roots[1] = tenure_alloc_array(thread, references_class, CARDS * slots_per_card);
    for (size_t i = 0; i < CARDS; i++)
        tenure_store(tenure_slot(roots[1], i * slots_per_card), roots[0]);
    mark_until_idle();
    assert_int_equal(block_containing(roots[0])->evacuation, TENURE_EVACUATION_PLANNED);
    collect(TENURE_FINISH_MARKING);
    assert_int_equal(stats().objects_evacuated, 0);
}

static void do_nothing(tenure_thread *self, void *object, void *data)
{
    (void)self;
    (void)object;
    (void)data;
}

static void an_evacuee_that_only_a_finalizer_reaches_counts_as_unreachable(void **state)
{
    (void)state;
    start_heap((tenure_options){.flags = TENURE_MANUAL_FINALIZERS});
    make_sparse_blocks(10);
    tenure_handle weak = tenure_handle_new(roots[10], TENURE_WEAK);
    mark_until_idle();
    tenure_add_finalizer(new_cell(0, roots[10]), do_nothing, NULL);
    roots[10] = NULL;
    collect(TENURE_FINISH_MARKING);
    struct cell *finalizable = tenure_heap.finalizers.ready.items[0].object;
    assert_true(block_containing(tenure_load(&finalizable->next))->is_to_space);
    assert_int_equal(((struct cell *)tenure_load(&finalizable->next))->value, 10);
    assert_null(tenure_handle_get(weak));
}

static void allocation_alone_starts_and_finishes_marking(void **state)
{
    (void)state;
    start_heap((tenure_options){.nursery_size = 256 * KIB});
    while (stats().concurrent_collections < 2)
        fill_roots(ROOT_COUNT);
    assert_int_equal(stats().major_collections, stats().concurrent_collections);
    assert_roots_hold_their_index(ROOT_COUNT);
}

static void without_concurrency_marking_is_one_pause(void **state)
{
    (void)state;
    start_heap((tenure_options){.flags = TENURE_NO_CONCURRENT});
    collect(TENURE_START_MARKING);
    tenure_await_marker(thread);
    assert_int_equal(tenure_heap.phase, TENURE_PHASE_IDLE);
    assert_int_equal(stats().major_collections, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HEAP_TEST(the_worker_marks_what_is_reachable),
        HEAP_TEST(mod_union_cards_keep_stores_that_a_minor_collection_cleans),
        HEAP_TEST(an_old_object_hidden_behind_a_tenured_one_survives),
        HEAP_TEST(a_major_collection_discards_the_marks_so_far),
        HEAP_TEST(the_final_pause_evacuates_and_updates_slots_that_the_worker_saw),
        HEAP_TEST(evacuation_is_called_off_for_an_object_referred_to_from_everywhere),
        HEAP_TEST(an_evacuee_that_only_a_finalizer_reaches_counts_as_unreachable),
        HEAP_TEST(allocation_alone_starts_and_finishes_marking),
        HEAP_TEST(without_concurrency_marking_is_one_pause),
    };
    return run_heap_tests(tests, COUNT(tests));
}
