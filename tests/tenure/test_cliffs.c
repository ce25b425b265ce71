/* Heaps that could cost far more than they should: a pinned hub, a dropped peak, finalizers. */
#include <semaphore.h>

#include "tests/tenure/support.h"

enum {
    MANY = 5000,
    FEW = 50
};

struct hub {
    struct cell *address;
    tenure_handle pin;
};

/* The first `referrers` roots become old cells that refer to a pinned young one. */
static struct hub make_hub(size_t referrers)
{
    struct hub hub = {.address = new_cell(42, NULL)};
    hub.pin = tenure_handle_new(hub.address, TENURE_PINNED);
    for (size_t i = 0; i < referrers; i++)
        roots[i] = new_cell((int64_t)i, hub.address);
    tenure_survivors();
    collect(TENURE_MINOR);
    return hub;
}

static void *slot_of(size_t referrer)
{
    return &((struct cell *)roots[referrer])->next;
}

static size_t dirty_referrers(size_t referrers)
{
    size_t dirty = 0;
    for (size_t i = 0; i < referrers; i++)
        dirty += card_is_dirty(slot_of(i));
    return dirty;
}

static bool is_cemented(const void *object)
{
    return tenure_heap.nursery.cemented.count == 1 &&
           tenure_heap.nursery.cemented.items[0] == object;
}

/* Returns the hub's present address. */
static struct cell *assert_all_refer_to_the_hub(size_t referrers)
{
    struct cell *hub = tenure_load(slot_of(0));
    assert_int_equal(hub->value, 42);
    for (size_t i = 0; i < referrers; i++)
        assert_ptr_equal(tenure_load(slot_of(i)), hub);
    return hub;
}

static void mark_concurrently(void)
{
    collect(TENURE_START_MARKING);
    tenure_await_marker(thread);
    collect(TENURE_MINOR);
    collect(TENURE_FINISH_MARKING);
}

static void a_pinned_hub_is_cemented_and_its_cards_come_clean(void **state)
{
    (void)state;
    start_heap((tenure_options){0});
    struct hub hub = make_hub(MANY);
    assert_true(is_cemented(hub.address));
    assert_int_equal(dirty_referrers(MANY), 0);
    collect(TENURE_MAJOR);
    collect(TENURE_MINOR);
    assert_true(is_cemented(hub.address));
    assert_int_equal(dirty_referrers(MANY), 0);
}

static void a_few_referrers_cement_nothing(void **state)
{
    (void)state;
    start_heap((tenure_options){0});
    make_hub(FEW);
    for (int i = 0; i < 10; i++)
        collect(TENURE_MINOR);
    assert_int_equal(tenure_heap.nursery.cemented.count, 0);
    assert_int_equal(dirty_referrers(FEW), FEW);
}

static void cement_outlasts_the_pin_until_a_full_collection(void **state)
{
    (void)state;
    start_heap((tenure_options){0});
    struct hub hub = make_hub(MANY);
    tenure_handle_free(hub.pin);
    collect(TENURE_MINOR);
    assert_true(in_pin_queue(hub.address));
    assert_ptr_equal(assert_all_refer_to_the_hub(MANY), hub.address);
    collect(TENURE_MAJOR);
    assert_int_equal(tenure_heap.nursery.cemented.count, 0);
    assert_int_equal(tenure_space_of(assert_all_refer_to_the_hub(MANY)), TENURE_SPACE_MAJOR);
}

static void concurrent_marking_frees_a_hub_only_once_few_refer_to_it(void **state)
{
    (void)state;
    start_heap((tenure_options){0});
    struct hub hub = make_hub(MANY);
    tenure_handle_free(hub.pin);
    mark_concurrently();
    assert_true(is_cemented(hub.address));
    assert_ptr_equal(assert_all_refer_to_the_hub(MANY), hub.address);

    for (size_t i = FEW; i < MANY; i++)
        roots[i] = NULL;
    collect(TENURE_MINOR);
    mark_concurrently();
    assert_int_equal(tenure_heap.nursery.cemented.count, 0);
    assert_int_equal(tenure_space_of(assert_all_refer_to_the_hub(FEW)), TENURE_SPACE_MAJOR);
}

static void cement_does_not_keep_the_dead(void **state)
{
    (void)state;
    start_heap((tenure_options){0});
    struct hub hub = make_hub(MANY);
    tenure_handle weak = tenure_handle_new(hub.address, TENURE_WEAK);
    tenure_handle_free(hub.pin);
    for (size_t i = 0; i < MANY; i++)
        roots[i] = NULL;
    mark_concurrently();
    assert_null(tenure_handle_get(weak));
}

static void count_call(tenure_thread *self, void *object, void *calls)
{
    (void)self;
    (void)object;
    ++*(int *)calls;
}

/* The garbage dies young, so the old generation never grows. */
static void a_dropped_peak_is_collected_and_returned(void **state)
{
    (void)state;
    enum {
        ARRAYS = 2000,
        LENGTH = 7000,
        PEAK = ARRAYS * LENGTH,
        MAX_GARBAGE = 30 /* times the peak, in garbage */
    };
    start_heap((tenure_options){.flags = TENURE_MANUAL_FINALIZERS});
    int finalized = 0;
    for (size_t i = 0; i < ARRAYS; i++) {
        roots[i] = tenure_alloc_array(thread, bytes_class, LENGTH);
        tenure_add_finalizer(roots[i], count_call, &finalized);
    }
    tenure_survivors();
    collect(TENURE_MAJOR);
    assert_true(stats().committed_bytes > PEAK);
    for (size_t i = 0; i < ARRAYS; i++)
        roots[i] = NULL;

    uint64_t majors = stats().major_collections;
    for (size_t i = 0; i < MAX_GARBAGE * ARRAYS && stats().major_collections == majors; i++) {
        tenure_alloc_array(thread, bytes_class, LENGTH);
        tenure_await_marker(thread);
    }
    tenure_run_finalizers(thread);
    assert_in_range(finalized, ARRAYS - 10, ARRAYS); /* our stack may hold a few */
    for (size_t i = 0; i < MAX_GARBAGE * ARRAYS && stats().committed_bytes > PEAK / 4; i++) {
        tenure_alloc_array(thread, bytes_class, LENGTH);
        tenure_await_marker(thread);
    }
    assert_in_range(stats().committed_bytes, MIB, PEAK / 4);
}

/* They stay in the nursery even if they were alive in one collection. */
static void short_lived_finalizers_keep_their_tables_and_the_heap_small(void **state)
{
    (void)state;
    enum {
        OBJECTS = 100000,
        ALIVE = 1000
    };
    start_heap((tenure_options){.flags = TENURE_MANUAL_FINALIZERS, .pause_goal_us = 1000000});
    int finalized = 0;
    for (int i = 0; i < OBJECTS; i++) {
        assert_true(
            tenure_add_finalizer(roots[i % ALIVE] = new_cell(i, NULL), count_call, &finalized));
        tenure_run_finalizers(thread);
    }
    assert_in_range(finalized, OBJECTS * 9 / 10, OBJECTS - ALIVE);
    assert_in_range(tenure_heap.finalizers.registered.capacity, ALIVE, OBJECTS / 5);
    assert_in_range(stats().bytes_tenured, 0, ALIVE * sizeof(struct cell));
}

static void *await_post(void *semaphore)
{
    sem_wait(semaphore);
    sem_post(semaphore);
    return NULL;
}

static void wait_for_the_test(tenure_thread *self, void *object, void *semaphore)
{
    (void)object;
    tenure_call_blocking(self, await_post, semaphore);
}

/* Threads wait for the queue to shorten, which must not become a deadlock. */
static void a_stuck_finalizer_does_not_stop_those_who_add_more(void **state)
{
    (void)state;
    enum {
        OBJECTS = 30000
    };
    static sem_t gate;
    sem_init(&gate, 0, 0);
    start_heap((tenure_options){.pause_goal_us = 10000});
    for (int i = 0; i < OBJECTS; i++)
        assert_true(tenure_add_finalizer(new_cell(i, NULL), wait_for_the_test, &gate));
    assert_int_equal(stats().finalizers_run, 0);
    assert_true(__atomic_load_n(&tenure_heap.finalizers.ready.count, __ATOMIC_RELAXED) >
                OBJECTS / 2);
    sem_post(&gate);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HEAP_TEST(a_pinned_hub_is_cemented_and_its_cards_come_clean),
        HEAP_TEST(a_few_referrers_cement_nothing),
        HEAP_TEST(cement_outlasts_the_pin_until_a_full_collection),
        HEAP_TEST(concurrent_marking_frees_a_hub_only_once_few_refer_to_it),
        HEAP_TEST(cement_does_not_keep_the_dead),
        HEAP_TEST(a_dropped_peak_is_collected_and_returned),
        HEAP_TEST(short_lived_finalizers_keep_their_tables_and_the_heap_small),
        HEAP_TEST(a_stuck_finalizer_does_not_stop_those_who_add_more),
    };
    return run_heap_tests(tests, COUNT(tests));
}
