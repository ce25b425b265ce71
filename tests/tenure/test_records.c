/* The promotion, site and trace records, against what each test did. */
#include "tests/tenure/support.h"

#define records (tenure_heap.records)

static const struct tenure_promotion_sum *sum_of(const tenure_class *klass, uint32_t age)
{
    for (size_t i = 0; i < records.promotion_sums.count; i++) {
        const struct tenure_promotion_sum *sum = &records.promotion_sums.items[i];
        if (&sum->descriptor->api == klass && sum->age == age)
            return sum;
    }
    fail_msg("no promotions of %s at age %u", klass->name, age);
    return NULL;
}

static uint64_t objects_at(const tenure_class *klass, const tenure_method *method, bool compiling)
{
    for (size_t i = 0; i < records.sites.count; i++) {
        const struct tenure_site *site = &records.sites.items[i];
        if (&site->descriptor->api == klass && site->method == method &&
            site->compiling == compiling)
            return site->objects;
    }
    return 0;
}

static void records_are_off_by_default(void **state)
{
    (void)state;
    start_heap((tenure_options){0});
    tenure_method_enter(thread, tenure_define_method("main"));
    assert_int_equal(tenure_heap.threads->frame_count, 0);
    assert_false(tenure_trace(1));
    fill_roots(10);
    tenure_survivors();
    assert_int_equal(records.promotions.count + records.sites.count + tenure_allocation_count(), 0);
}

static void promotions_tell_age_and_buffer(void **state)
{
    (void)state;
    enum {
        CELLS = 1000,
        BIG = 4000
    };
    start_heap((tenure_options){.flags = TENURE_RECORD_PROMOTIONS});
    fill_roots(1 + CELLS);
    roots[0] = tenure_alloc_array(thread, bytes_class, BIG);
    tenure_survivors();
    assert_int_equal(records.promotions.count, 2 * (CELLS + 1));
    assert_int_equal(records.promotions.items[1].placement, TENURE_IN_NEW_PLAB);
    assert_int_equal(records.promotions.items[1].plab_size, tenure_heap.nursery.plab_size);
    assert_int_equal(records.promotions.items[2].placement, TENURE_IN_PLAB);
    assert_int_equal(records.promotions.items[0].placement, TENURE_OUTSIDE_PLAB);
    assert_int_equal(records.promotions.items[0].size, sizeof(tenure_array) + BIG);
    assert_int_equal(records.promotions.items[CELLS + 1].collection, 2);

    const struct tenure_promotion_sum *young = sum_of(cell_class, 1);
    const struct tenure_promotion_sum *old = sum_of(cell_class, 2);
    assert_true(!young->tenured && old->tenured);
    assert_int_equal(young->objects, CELLS);
    assert_int_equal(old->bytes, CELLS * sizeof(struct cell));
    assert_int_equal(young->new_plabs, 2);
    assert_int_equal(old->new_plab_bytes,
                     2 * sizeof(struct cell) * block_containing(roots[1])->slot_count);
    assert_int_equal(sum_of(bytes_class, 1)->outside_plab, 1);
}

static void full_tables_count_what_they_drop(void **state)
{
    (void)state;
    start_heap((tenure_options){.flags = TENURE_RECORD_PROMOTIONS | TENURE_RECORD_SITES,
                                .record_capacity = 2});
    fill_roots(10);
    roots[10] = tenure_alloc_array(thread, bytes_class, 1);
    roots[11] = tenure_alloc_array(thread, references_class, 1);
    new_cell(0, NULL);
    collect(TENURE_MINOR);
    assert_int_equal(objects_at(cell_class, NULL, false), 11);
    assert_int_equal(records.sites_dropped, 1);
    assert_int_equal(records.promotions.count, 2);
    assert_int_equal(records.promotions_dropped, 10);
    assert_ptr_equal(&records.promotions.items[10 % 2].descriptor->api, bytes_class);
    assert_int_equal(sum_of(cell_class, 1)->objects, 10);
    assert_int_equal(records.promotion_sums_dropped, 1);
}

static void allocations_are_charged_to_the_top_frame(void **state)
{
    (void)state;
    start_heap((tenure_options){.flags = TENURE_RECORD_SITES});
    tenure_method *outer = tenure_define_method("outer");
    tenure_method *inner = tenure_define_method("inner");
    tenure_method_enter(thread, outer);
    tenure_compile_begin(thread, inner);
    fill_roots(3);
    assert_true(tenure_heap.threads->frames[1].compiling);
    tenure_compile_end(thread, inner);
    tenure_method_enter(thread, inner);
    fill_roots(5);
    tenure_method_exit(thread, inner);
    tenure_alloc_fixed(thread, cell_class, 0);
    tenure_alloc_array(thread, bytes_class, LARGE_LENGTH);

    assert_int_equal(objects_at(cell_class, inner, true), 3);
    assert_int_equal(objects_at(cell_class, inner, false), 5);
    assert_int_equal(objects_at(cell_class, outer, false), 1);
    assert_int_equal(records.sites.items[3].bytes, sizeof(tenure_array) + LARGE_LENGTH);
    assert_true(inner->calls == 1 && inner->compilations == 1 && inner->compile_ns > 0);
    assert_true(outer->calls == 1 && outer->compilations == 0 && outer->compile_ns == 0);
}

static void an_exit_pops_up_to_its_match(void **state)
{
    (void)state;
    start_heap((tenure_options){.flags = TENURE_RECORD_SITES});
    tenure_method *catcher = tenure_define_method("catcher");
    tenure_method *thrower = tenure_define_method("thrower");
    tenure_method_enter(thread, catcher);
    tenure_method_enter(thread, catcher);
    for (int i = 0; i < 500; i++)
        tenure_method_enter(thread, thrower);
    tenure_compile_begin(thread, catcher);
    tenure_method_exit(thread, tenure_define_method("stranger"));
    assert_int_equal(tenure_heap.threads->frame_count, 503);
    tenure_method_exit(thread, catcher);
    assert_int_equal(tenure_heap.threads->frame_count, 1);
    assert_true(catcher->compile_ns > 0);
}

static void a_call_stack_past_the_limit_drops_frames_and_recovers(void **state)
{
    (void)state;
    enum {
        DEPTH = 70000
    };
    start_heap((tenure_options){.flags = TENURE_RECORD_SITES});
    tenure_method *method = tenure_define_method("recurse");
    for (int i = 0; i < DEPTH; i++)
        tenure_method_enter(thread, method);
    new_cell(0, NULL);
    assert_int_equal(records.sites_dropped, 1);
    assert_int_equal(tenure_heap.threads->frame_count + tenure_heap.threads->frames_dropped, DEPTH);
    for (int i = 1; i < DEPTH; i++)
        tenure_method_exit(thread, method);
    assert_int_equal(tenure_heap.threads->frame_count, 1);
}

static void assert_event(size_t index, enum tenure_trace_kind kind, const void *address)
{
    const struct tenure_traced *traced = &records.traced.items[0];
    assert_int_equal(traced->event_count, index + 1);
    assert_int_equal(traced->events[index].kind, kind);
    assert_int_equal(traced->events[index].address, (uintptr_t)address);
    assert_int_equal(traced->events[index].space, tenure_space_of(address));
    assert_int_equal(traced->events[index].collection, tenure_heap.collection);
}

static void a_trace_follows_an_object_from_birth_to_death(void **state)
{
    (void)state;
    start_heap(
        (tenure_options){.flags = TENURE_RECORD_TRACE, .tenuring_age = 3, .nursery_size = 8 * MIB});
    assert_true(tenure_trace(11));
    fill_roots(ROOT_COUNT);
    assert_int_equal(tenure_allocation_count(), ROOT_COUNT);
    assert_false(tenure_trace(12));
    assert_event(0, TENURE_TRACE_ALLOCATED, roots[10]);
    collect(TENURE_MINOR);
    assert_event(1, TENURE_TRACE_MOVED, roots[10]);
    tenure_handle pin = tenure_handle_new(roots[10], TENURE_PINNED);
    collect(TENURE_MINOR);
    assert_event(2, TENURE_TRACE_PINNED, roots[10]);
    tenure_handle_free(pin);
    collect(TENURE_MINOR);
    assert_event(3, TENURE_TRACE_TENURED, roots[10]);
    for (size_t i = 0; i < ROOT_COUNT; i++)
        roots[i] = i % 10 ? NULL : roots[i];
    collect(TENURE_MAJOR);
    collect(TENURE_MAJOR);
    assert_event(4, TENURE_TRACE_EVACUATED, roots[10]);

    void *traced_cell = roots[10];
    struct cell *referrers[] = {new_cell(0, traced_cell), roots[20],
                                tenure_alloc_array(thread, references_class, LARGE_LENGTH)};
    tenure_store(&referrers[1]->next, traced_cell);
    tenure_store(tenure_slot(referrers[2], 100), traced_cell);
    roots[10] = roots[20] = NULL;
    collect(TENURE_MAJOR);
    assert_event(5, TENURE_TRACE_DIED, traced_cell);
    const struct tenure_traced *traced = &records.traced.items[0];
    assert_int_equal(traced->died_in, 6);
    assert_null(traced->object);
    assert_int_equal(traced->referrer_count, 3);
    for (size_t i = 0; i < 3; i++)
        assert_int_equal(traced->referrers[i].address, (uintptr_t)referrers[i]);
    assert_int_equal(traced->referrers[0].offset, offsetof(struct cell, next));
    assert_ptr_equal(&traced->referrers[2].descriptor->api, references_class);
}

static void a_trace_is_bounded(void **state)
{
    (void)state;
    start_heap((tenure_options){.flags = TENURE_RECORD_TRACE, .record_capacity = 1});
    for (uint64_t number = 1; number <= 20; number++)
        assert_int_equal(tenure_trace(number * 1000 - 999), number <= 16);
    assert_int_equal(records.traced_dropped, 4);
    void *cell = new_cell(0, NULL);
    tenure_handle pin = tenure_handle_new(cell, TENURE_PINNED);
    for (int i = 0; i < TENURE_TRACE_EVENTS; i++)
        collect(TENURE_MINOR);
    for (int i = 0; i < TENURE_TRACE_REFERRERS + 5; i++)
        new_cell(0, cell);
    tenure_handle_free(pin);
    collect(TENURE_MINOR);
    assert_event(TENURE_TRACE_EVENTS - 1, TENURE_TRACE_DIED, cell);
    assert_int_equal(records.traced.items[0].events_dropped, 2);
    assert_int_equal(records.traced.items[0].referrers_dropped, 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HEAP_TEST(records_are_off_by_default),
        HEAP_TEST(promotions_tell_age_and_buffer),
        HEAP_TEST(full_tables_count_what_they_drop),
        HEAP_TEST(allocations_are_charged_to_the_top_frame),
        HEAP_TEST(an_exit_pops_up_to_its_match),
        HEAP_TEST(a_call_stack_past_the_limit_drops_frames_and_recovers),
        HEAP_TEST(a_trace_follows_an_object_from_birth_to_death),
        HEAP_TEST(a_trace_is_bounded),
    };
    return run_heap_tests(tests, COUNT(tests));
}
