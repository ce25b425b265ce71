/* Pins, roots, handles, finalizers and threads. */
#include <errno.h>
#include <semaphore.h>
#include <string.h>
#include <unistd.h>

#include "tests/tenure/support.h"

static void interior_pointers_on_the_stack_pin_in_all_three_spaces(void **state)
{
    (void)state;
    start_heap((tenure_options){0});
    make_sparse_blocks(10);
    char *volatile inside[] = {
        (char *)new_cell(7, NULL) + 23,
        (char *)roots[0] + 23,
        (char *)tenure_alloc_array(thread, bytes_class, LARGE_LENGTH) + LARGE_LENGTH,
    };
    roots[0] = NULL;
    tenure_collect(thread, TENURE_MINOR);
    assert_true(in_pin_queue(inside[0] - 23));
    assert_false(in_pin_queue(inside[1] - 23));
    tenure_collect(thread, TENURE_MAJOR);
    assert_true(stats().objects_evacuated > 0);
    assert_true(in_pin_queue(inside[0] - 23));
    assert_true(in_pin_queue(inside[1] - 23));
    assert_true(in_pin_queue(inside[2] - LARGE_LENGTH));
    assert_int_equal(((struct cell *)(inside[0] - 23))->value, 7);
    assert_int_equal(tenure_heap.large.objects.count, 1);
}

static void the_pin_queue_is_sorted_exact_and_without_repeats(void **state)
{
    (void)state;
    static char *words[9];
    start_heap((tenure_options){0});
    make_sparse_blocks(2);
    char *first = (char *)new_cell(0, NULL);
    char *second = (char *)new_cell(0, NULL);
    char *large = tenure_alloc_array(thread, bytes_class, LARGE_LENGTH);
    char *old = roots[100];
    char *pointers[] = {
        large + 9000,
        second + 1,
        old,
        first,
        second + 16,
        second + sizeof(struct cell),                    /* the unused tail of the TLAB */
        old + sizeof(struct cell),                       /* dead, but not yet swept */
        (char *)block_containing(roots[ROOT_COUNT / 2]), /* a header */
        (char *)tenure_heap.major.extent.end + MIB,      /* not mapped */
    };
    memcpy(words, pointers, sizeof words);
    tenure_add_range("words", words, sizeof words, TENURE_CONSERVATIVE);
    collect(TENURE_MAJOR);
    void *expected[] = {first, second, old, large};
    assert_int_equal(tenure_heap.pin_queue.count, COUNT(expected));
    assert_memory_equal(tenure_heap.pin_queue.items, expected, sizeof expected);
}

static void the_nursery_is_reused_around_a_pinned_object(void **state)
{
    (void)state;
    start_heap((tenure_options){0});
    tenure_alloc_array(thread, bytes_class, 4000);
    struct cell *pinned = new_cell(99, new_cell(100, NULL));
    tenure_handle handle = tenure_handle_new(pinned, TENURE_PINNED);
    tenure_survivors();
    assert_int_equal(tenure_heap.nursery.fragments.count, 2);
    assert_int_equal(tenure_heap.nursery.fragments.items[0].end, (uintptr_t)pinned);
    assert_int_equal(tenure_heap.nursery.fragments.items[1].start, (uintptr_t)(pinned + 1));
    while (tenure_heap.collection < 20)
        new_cell(0, NULL);
    assert_int_equal(pinned->value, 99);
    assert_int_equal(((struct cell *)tenure_load(&pinned->next))->value, 100);

    roots[0] = pinned;
    tenure_handle_free(handle);
    collect(TENURE_MINOR);
    assert_int_equal(tenure_space_of(roots[0]), TENURE_SPACE_MAJOR);
}

static void allocation_degrades_while_pins_fill_the_nursery(void **state)
{
    (void)state;
    static tenure_handle handles[ROOT_COUNT];
    start_heap((tenure_options){.nursery_size = 64 * KIB, .tenuring_age = 1});
    size_t count = 0;
    while (!tenure_heap.nursery.degraded) {
        handles[count++] = tenure_handle_new(new_cell(0, NULL), TENURE_PINNED);
        tenure_alloc_array(thread, bytes_class, 200);
    }
    uint64_t collections = tenure_heap.collection;
    for (int i = 0; i < 100; i++)
        assert_int_equal(tenure_space_of(new_cell(0, NULL)), TENURE_SPACE_MAJOR);
    assert_int_equal(tenure_heap.collection, collections);
    assert_true(stats().bytes_degraded >= 100 * sizeof(struct cell));

    while (count)
        tenure_handle_free(handles[--count]);
    collect(TENURE_MINOR);
    assert_false(tenure_heap.nursery.degraded);
    assert_int_equal(tenure_space_of(new_cell(0, NULL)), TENURE_SPACE_NURSERY);
}

static void a_global_keeps_its_object_until_it_is_removed(void **state)
{
    (void)state;
    static struct cell *global;
    start_heap((tenure_options){0});
    assert_true(tenure_add_root("global", &global));
    global = new_cell(5, NULL);
    tenure_handle weak = tenure_handle_new(global, TENURE_WEAK);
    collect(TENURE_MAJOR);
    assert_int_equal(global->value, 5);
    assert_ptr_equal(tenure_handle_get(weak), global);
    assert_true(tenure_remove_root(&global));
    assert_false(tenure_remove_root(&global));
    collect(TENURE_MINOR);
    assert_null(tenure_handle_get(weak));
}

static void weak_handles_to_old_objects_clear_in_a_major_collection(void **state)
{
    (void)state;
    start_heap((tenure_options){0});
    tenure_handle small = tenure_handle_new(tenure_alloc_fixed(thread, cell_class, 0), TENURE_WEAK);
    tenure_handle large =
        tenure_handle_new(tenure_alloc_array(thread, bytes_class, LARGE_LENGTH), TENURE_WEAK);
    collect(TENURE_MINOR);
    assert_true(tenure_handle_get(small) && tenure_handle_get(large));
    collect(TENURE_MAJOR);
    assert_false(tenure_handle_get(small) || tenure_handle_get(large));
}

static void strong_handles_follow_their_objects_and_are_reused(void **state)
{
    (void)state;
    static tenure_handle handles[5000];
    start_heap((tenure_options){0});
    for (size_t i = 0; i < COUNT(handles); i++)
        handles[i] = tenure_handle_new(new_cell(-1, NULL), TENURE_STRONG);
    for (size_t i = 0; i < COUNT(handles); i += 2)
        tenure_handle_free(handles[i]);
    for (size_t i = 0; i < COUNT(handles); i++) {
        if (i % 2 == 0)
            handles[i] = tenure_handle_new(NULL, TENURE_STRONG);
        tenure_handle_set(handles[i], new_cell((int64_t)i, NULL));
    }
    tenure_survivors();
    assert_int_equal(tenure_heap.handles[TENURE_STRONG].slots.count, COUNT(handles));
    for (size_t i = 0; i < COUNT(handles); i++)
        assert_int_equal(((struct cell *)tenure_handle_get(handles[i]))->value, i);
}

static void an_old_handle_that_is_set_to_a_young_object_is_scanned_again(void **state)
{
    (void)state;
    start_heap((tenure_options){0});
    tenure_handle set = tenure_handle_new(NULL, TENURE_STRONG);
    tenure_handle_free(tenure_handle_new(NULL, TENURE_WEAK));
    collect(TENURE_MINOR);
    /* Checked directly, because verifying the heap brings old_count up to date. */
    assert_int_equal(tenure_heap.handles[TENURE_STRONG].old_count, 1);
    tenure_handle_set(set, new_cell(3, NULL));
    tenure_handle reused = tenure_handle_new(tenure_handle_get(set), TENURE_WEAK);
    assert_int_equal(tenure_heap.handles[TENURE_STRONG].old_count, 0);
    assert_int_equal(tenure_heap.handles[TENURE_WEAK].old_count, 0);
    tenure_survivors();
    assert_int_equal(tenure_space_of(tenure_handle_get(set)), TENURE_SPACE_MAJOR);
    assert_ptr_equal(tenure_handle_get(reused), tenure_handle_get(set));
}

static void resurrect(tenure_thread *self, void *object, void *root)
{
    tenure_collect(self, TENURE_MAJOR);
    *(void **)root = object;
}

static void a_finalizer_runs_once_with_its_object_whole(void **state)
{
    (void)state;
    start_heap((tenure_options){.flags = TENURE_MANUAL_FINALIZERS});
    roots[0] = new_cell(1, new_cell(2, NULL));
    tenure_handle weak = tenure_handle_new(roots[0], TENURE_WEAK);
    assert_true(tenure_add_finalizer(roots[0], resurrect, &roots[1]));
    assert_false(tenure_add_finalizer(roots, resurrect, NULL));
    tenure_survivors();
    roots[0] = NULL;
    collect(TENURE_MINOR);
    assert_int_equal(tenure_run_finalizers(thread), 0);

    collect(TENURE_MAJOR);
    collect(TENURE_MAJOR);
    assert_null(tenure_handle_get(weak));
    assert_int_equal(tenure_run_finalizers(thread), 1);
    assert_int_equal(((struct cell *)tenure_load(&((struct cell *)roots[1])->next))->value, 2);
    roots[1] = NULL;
    collect(TENURE_MAJOR);
    assert_int_equal(tenure_run_finalizers(thread), 0);
    assert_int_equal(stats().finalizers_run, 1);
}

static sem_t signalled;
static sem_t released;

static void *await(void *semaphore)
{
    while (sem_wait(semaphore))
        continue;
    return NULL;
}

static void note_thread(tenure_thread *self, void *object, void *tid)
{
    (void)self;
    (void)object;
    *(pid_t *)tid = gettid();
    sem_post(&signalled);
}

static void the_finalizer_thread_finalizes_the_young_after_a_minor_collection(void **state)
{
    (void)state;
    static pid_t tid;
    start_heap((tenure_options){0});
    tenure_add_finalizer(new_cell(0, NULL), note_thread, &tid);
    collect(TENURE_MINOR);
    tenure_call_blocking(thread, await, &signalled);
    assert_int_equal(tid, tenure_heap.finalizers.thread->tid);
    assert_int_not_equal(tid, gettid());
}

static void *signal_and_wait(void *cell)
{
    sem_post(&signalled);
    await(&released);
    errno = EDOM;
    return (void *)((struct cell *)cell)->value;
}

/* It ends without detaching, which the library then does for it. */
static void *block_holding_a_cell(void *unused)
{
    (void)unused;
    tenure_thread *self = tenure_attach("blocked");
    struct cell *cell = roots[0] = tenure_alloc(self, cell_class);
    cell->value = 77;
    void *value = tenure_call_blocking(self, signal_and_wait, cell);
    return errno == EDOM ? value : NULL;
}

static void a_blocked_thread_pins_but_does_not_hold_up_a_collection(void **state)
{
    (void)state;
    start_heap((tenure_options){0});
    assert_null(tenure_attach("twice"));
    pthread_t other;
    pthread_create(&other, NULL, block_holding_a_cell, NULL);
    await(&signalled);
    assert_string_equal(tenure_heap.threads->name, "blocked");
    assert_int_equal(tenure_heap.threads->state, TENURE_THREAD_BLOCKING);
    void *cell = roots[0];
    collect(TENURE_MAJOR);
    assert_true(in_pin_queue(cell));

    void *value;
    sem_post(&released);
    pthread_join(other, &value);
    assert_int_equal((uintptr_t)value, 77);
    assert_null(tenure_heap.threads->next);
    collect(TENURE_MAJOR);
    assert_ptr_not_equal(roots[0], cell);
}

static void *spin_at_safepoints(void *stop)
{
    tenure_thread *self = tenure_attach("spinning");
    void *cell = roots[0] = tenure_alloc(self, cell_class);
    sem_post(&signalled);
    while (!__atomic_load_n((bool *)stop, __ATOMIC_RELAXED))
        tenure_safepoint(self);
    tenure_keep_alive(cell);
    tenure_detach(self);
    return cell;
}

static void a_computing_thread_stops_at_a_safepoint(void **state)
{
    (void)state;
    bool stop = false;
    start_heap((tenure_options){0});
    pthread_t other;
    pthread_create(&other, NULL, spin_at_safepoints, &stop);
    await(&signalled);
    tenure_survivors();
    __atomic_store_n(&stop, true, __ATOMIC_RELAXED);
    void *cell;
    pthread_join(other, &cell);
    assert_ptr_equal(roots[0], cell);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HEAP_TEST(interior_pointers_on_the_stack_pin_in_all_three_spaces),
        HEAP_TEST(the_pin_queue_is_sorted_exact_and_without_repeats),
        HEAP_TEST(the_nursery_is_reused_around_a_pinned_object),
        HEAP_TEST(allocation_degrades_while_pins_fill_the_nursery),
        HEAP_TEST(a_global_keeps_its_object_until_it_is_removed),
        HEAP_TEST(weak_handles_to_old_objects_clear_in_a_major_collection),
        HEAP_TEST(strong_handles_follow_their_objects_and_are_reused),
        HEAP_TEST(an_old_handle_that_is_set_to_a_young_object_is_scanned_again),
        HEAP_TEST(a_finalizer_runs_once_with_its_object_whole),
        HEAP_TEST(the_finalizer_thread_finalizes_the_young_after_a_minor_collection),
        HEAP_TEST(a_blocked_thread_pins_but_does_not_hold_up_a_collection),
        HEAP_TEST(a_computing_thread_stops_at_a_safepoint),
    };
    sem_init(&signalled, 0, 0);
    sem_init(&released, 0, 0);
    return run_heap_tests(tests, COUNT(tests));
}
