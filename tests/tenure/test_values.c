/* Tagged values, static objects, weak slots, ephemerons and hashes, one rule at a time. */
#include <string.h>

#include "tests/tenure/support.h"

#define BOXED UINT64_C(0xfffc000000000000)
#define TOMBSTONE UINT64_C(0x7ffc000000000001)

static const tenure_tag nan_boxing[] = {
    {"object", TENURE_REFERENCE, BOXED, BOXED, ~BOXED, 0},
    {"number", TENURE_DOUBLE, 0, 0, UINT64_MAX, 0},
};

static void start_boxing_heap(void)
{
    start_heap((tenure_options){.flags = TENURE_MANUAL_FINALIZERS});
    assert_true(tenure_define_tags(nan_boxing, COUNT(nan_boxing), TOMBSTONE));
}

static tenure_value box(const void *object)
{
    return (uintptr_t)object | BOXED;
}

static struct cell *unbox(tenure_value value)
{
    assert_int_equal(value & BOXED, BOXED);
    return (struct cell *)(value & ~BOXED);
}

static void *new_array(tenure_type element_type, size_t length)
{
    const tenure_class *klass =
        tenure_define_class(&(tenure_class_spec){.name = "Array", .element_type = element_type});
    return tenure_alloc_array(thread, klass, length);
}

static void assert_refused(bool succeeded, const char *message)
{
    assert_false(succeeded);
    if (!strstr(tenure_error(), message))
        fail_msg("expected '%s' in '%s'", message, tenure_error());
}

static void tags_that_make_no_sense_are_refused(void **state)
{
    (void)state;
    static const struct {
        tenure_tag tags[2];
        const char *message;
    } cases[] = {
        {{{"a", TENURE_INT64, 1, 1, ~UINT64_C(1), 0}, {"b", TENURE_NONE, 0, 0, 0, 0}},
         "no tag has"},
        {{{"a", TENURE_REFERENCE, 1, 3, ~UINT64_C(7), 0}}, "outside its mask"},
        {{{"a", TENURE_REFERENCE, 1, 1, UINT64_MAX, 0}}, "to the address alone"},
        {{{"a", TENURE_REFERENCE, 0, 0, UINT32_MAX, 0}}, "to the address alone"},
        {{{"a", TENURE_DOUBLE, 0, 0, 0, 0}}, "no payload"},
        {{{"a", TENURE_UTF8, 0, 0, 1, 0}}, "no tag can have"},
        {{{"a", TENURE_REFERENCE, 3, 1, ~UINT64_C(3), 0},
          {"b", TENURE_REFERENCE, 7, 2, ~UINT64_C(7), 0}},
         "another payload"},
    };
    start_heap((tenure_options){0});
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_refused(tenure_define_tags(cases[i].tags, 2, 0), cases[i].message);
    new_cell(0, NULL);
    assert_refused(tenure_define_tags(nan_boxing, COUNT(nan_boxing), 0), "before the first");
}

static void a_value_keeps_its_tag_and_a_number_its_bits(void **state)
{
    (void)state;
    start_boxing_heap();
    tenure_value *values = tenure_elements(roots[0] = new_array(TENURE_VALUE, LARGE_LENGTH));
    struct cell *cell = new_cell(7, NULL);
    tenure_store_value(&values[0], box(cell));
    tenure_store_value(&values[1], (uintptr_t)cell);
    tenure_survivors();
    assert_int_equal(tenure_space_of(unbox(values[0])), TENURE_SPACE_MAJOR);
    assert_int_equal(unbox(values[0])->value, 7);
    assert_int_equal(values[1], (uintptr_t)cell);
}

static void a_boxed_word_pins(void **state)
{
    (void)state;
    static tenure_value word;
    start_boxing_heap();
    word = box(new_cell(7, NULL));
    assert_true(tenure_add_range("word", &word, sizeof word, TENURE_CONSERVATIVE));
    collect(TENURE_MINOR);
    assert_true(in_pin_queue(unbox(word)));
}

static void a_static_object_holds_and_is_held(void **state)
{
    (void)state;
    static struct cell fixed;
    static const char unregistered[] = "any address outside the heap";
    start_heap((tenure_options){0});
    assert_true(tenure_add_static("fixed", &fixed, cell_class, 0));
    assert_true(tenure_is(&fixed, cell_class));
    tenure_store(&fixed.next, new_cell(7, NULL));
    tenure_value *values = tenure_elements(roots[0] = new_array(TENURE_VALUE, LARGE_LENGTH));
    tenure_store_value(&values[0], (uintptr_t)&fixed);
    tenure_store_value(&values[1], (uintptr_t)unregistered);
    roots[1] = &fixed;
    tenure_handle weak = tenure_handle_new(&fixed, TENURE_WEAK);
    collect(TENURE_MAJOR);
    assert_int_equal(((struct cell *)tenure_load(&fixed.next))->value, 7);
    assert_ptr_equal(values[0], &fixed);
    assert_ptr_equal(values[1], unregistered);
    assert_ptr_equal(roots[1], &fixed);
    assert_ptr_equal(tenure_handle_get(weak), &fixed);
    assert_refused(tenure_add_static("bad", roots[0], cell_class, 0), "outside the heap");
    assert_refused(
        tenure_add_static("bad", &fixed, tenure_class_of(new_array(TENURE_WEAK_VALUE, 0)), 0),
        "weak slots");
}

static void a_stack_holds_only_what_is_below_its_top(void **state)
{
    (void)state;
    static void *slots[2];
    static void **bottom = slots, **top = slots + 1;
    start_heap((tenure_options){0});
    assert_true(tenure_add_stack("stack", &bottom, &top, TENURE_PRECISE));
    tenure_handle below = tenure_handle_new(slots[0] = new_cell(0, NULL), TENURE_WEAK);
    tenure_handle above = tenure_handle_new(slots[1] = new_cell(1, NULL), TENURE_WEAK);
    collect(TENURE_MINOR);
    assert_ptr_equal(tenure_handle_get(below), slots[0]);
    assert_null(tenure_handle_get(above));
    assert_true(tenure_remove_root(&bottom));
    collect(TENURE_MAJOR);
    assert_null(tenure_handle_get(below));
}

/* Oldest first, which a search from the end of the table would take minutes over. */
static void many_roots_are_removed_in_any_order(void **state)
{
    (void)state;
    static void *variables[400000];
    start_heap((tenure_options){0});
    for (size_t i = 0; i < COUNT(variables); i++)
        assert_true(tenure_add_root("variable", &variables[i]));
    assert_true(tenure_add_root("again", &variables[7]));
    for (size_t i = 0; i < COUNT(variables); i++)
        assert_true(tenure_remove_root(&variables[i]));
    assert_int_equal(tenure_heap.roots.count, 2);
    assert_true(tenure_remove_root(&variables[7]));
    assert_false(tenure_remove_root(&variables[7]));
    assert_string_equal(tenure_heap.roots.items[0].name, "roots");
}

static void resurrect(tenure_thread *self, void *object, void *unused)
{
    (void)self;
    (void)unused;
    roots[2] = object;
}

static void a_finalizable_object_loses_weak_slots_but_keeps_its_entries(void **state)
{
    (void)state;
    start_boxing_heap();
    tenure_value *weak = tenure_elements(roots[0] = new_array(TENURE_WEAK_VALUE, LARGE_LENGTH));
    tenure_ephemeron *entry = tenure_elements(roots[1] = new_array(TENURE_EPHEMERON, LARGE_LENGTH));
    struct cell *key = new_cell(1, NULL);
    tenure_add_finalizer(key, resurrect, NULL);
    tenure_store_value(weak, box(key));
    tenure_store_value(&entry->key, box(key));
    tenure_store_value(&entry->value, box(new_cell(2, key)));
    collect(TENURE_MAJOR);
    assert_int_equal(tenure_run_finalizers(thread), 1);
    assert_int_equal(*weak, TOMBSTONE);
    assert_ptr_equal(unbox(entry->key), roots[2]);
    assert_int_equal(unbox(entry->value)->value, 2);
    roots[2] = NULL;
    collect(TENURE_MAJOR);
    assert_int_equal(entry->key, TOMBSTONE);
    assert_int_equal(entry->value, TOMBSTONE);
}

/* Scattered, so that each pass over the table would find only a few more links. */
static void a_long_chain_of_ephemerons_lives_and_dies_with_its_head(void **state)
{
    (void)state;
    enum {
        LINKS = 100000,
        STRIDE = 49999
    };
    start_boxing_heap();
    tenure_ephemeron *entries = tenure_elements(roots[0] = new_array(TENURE_EPHEMERON, LINKS));
    roots[1] = roots[2] = new_cell(0, NULL);
    for (size_t i = 0; i < LINKS; i++) {
        struct cell *next = new_cell((int64_t)i + 1, NULL);
        tenure_store_value(&entries[i * STRIDE % LINKS].key, box(roots[2]));
        tenure_store_value(&entries[i * STRIDE % LINKS].value, box(roots[2] = next));
    }
    roots[2] = NULL;
    collect(TENURE_START_MARKING);
    tenure_await_marker(thread);
    collect(TENURE_FINISH_MARKING);
    collect(TENURE_MAJOR);
    for (size_t i = 0; i < LINKS; i++)
        assert_int_equal(unbox(entries[i * STRIDE % LINKS].value)->value, i + 1);
    roots[1] = NULL;
    collect(TENURE_MAJOR);
    for (size_t i = 0; i < LINKS; i++)
        assert_int_equal(entries[i].value, TOMBSTONE);
}

static void concurrent_marking_clears_weak_slots_and_follows_evacuation(void **state)
{
    (void)state;
    enum {
        STRIDE = 10
    };
    start_heap((tenure_options){0});
    make_sparse_blocks(STRIDE);
    void *weak = roots[1] = new_array(TENURE_WEAK_REFERENCE, ROOT_COUNT);
    for (size_t i = 0; i < ROOT_COUNT; i += STRIDE) {
        tenure_store(tenure_slot(weak, i), roots[i]);
        if (i / STRIDE % 2)
            roots[i] = NULL;
    }
    collect(TENURE_START_MARKING);
    tenure_await_marker(thread);
    collect(TENURE_FINISH_MARKING);
    assert_true(stats().objects_evacuated > 0);
    for (size_t i = 0; i < ROOT_COUNT; i += STRIDE)
        assert_ptr_equal(tenure_load(tenure_slot(weak, i)), roots[i]);
}

/* Long enough for the threads to share it. A key may come back to life after the marker's visit. */
static void the_end_of_marking_decides_a_large_table_that_the_marker_could_not(void **state)
{
    (void)state;
    enum {
        ENTRIES = 10 * ROOT_COUNT
    };
    start_heap((tenure_options){.pause_threads = 3});
    void *table = new_array(TENURE_EPHEMERON, ENTRIES);
    tenure_handle holder = tenure_handle_new(table, TENURE_STRONG);
    tenure_ephemeron *entries = tenure_elements(table);
    fill_roots(ROOT_COUNT);
    for (size_t i = 0; i < ENTRIES; i++) {
        tenure_store_value(&entries[i].value, (uintptr_t)new_cell((int64_t)i, NULL));
        tenure_store_value(&entries[i].key, (uintptr_t)roots[i % ROOT_COUNT]);
    }
    tenure_survivors();
    collect(TENURE_MAJOR); /* which ends any marking that has begun by itself */
    memset(roots, 0, sizeof roots);
    collect(TENURE_START_MARKING);
    tenure_await_marker(thread);
    for (size_t i = 0; i < ROOT_COUNT; i += 100)
        roots[i] = (void *)entries[i].key;
    collect(TENURE_FINISH_MARKING);
    for (size_t i = 0; i < ENTRIES; i++) {
        assert_ptr_equal(entries[i].key, roots[i % ROOT_COUNT]);
        assert_int_equal(entries[i].value ? ((struct cell *)entries[i].value)->value : -1,
                         i % 100 ? -1 : (int64_t)i);
    }
    tenure_handle_free(holder);
}

static void hashes_outlast_every_move_and_fill_their_buckets_evenly(void **state)
{
    (void)state;
    static uint32_t hashes[ROOT_COUNT];
    size_t buckets[64] = {0};
    start_heap((tenure_options){0});
    fill_roots(ROOT_COUNT);
    for (size_t i = 0; i < ROOT_COUNT; i++)
        buckets[(hashes[i] = tenure_hash(roots[i])) % COUNT(buckets)]++;
    for (size_t i = 0; i < COUNT(buckets); i++)
        assert_in_range(buckets[i], ROOT_COUNT / 64 * 3 / 4, ROOT_COUNT / 64 * 5 / 4);
    tenure_survivors();
    for (size_t i = 0; i < ROOT_COUNT; i++)
        roots[i] = i % 10 ? NULL : roots[i];
    collect(TENURE_MAJOR);
    collect(TENURE_MAJOR);
    assert_true(stats().objects_evacuated > 0);
    for (size_t i = 0; i < ROOT_COUNT; i += 10)
        assert_int_equal(tenure_hash(roots[i]), hashes[i]);
}

/* The largest has no room left in the slots of any other object. */
static void a_hash_stays_through_a_pin_and_harms_no_neighbour(void **state)
{
    (void)state;
    enum {
        LARGEST = TENURE_MAX_SMALL_SIZE - sizeof(tenure_array),
        OBJECTS = 40
    };
    static uint32_t hashes[OBJECTS];
    start_heap((tenure_options){0});
    for (size_t i = 0; i < OBJECTS; i++) {
        roots[i] = tenure_alloc_array(thread, bytes_class, i % 2 ? LARGEST : i);
        memset(tenure_elements(roots[i]), (int)i, tenure_length(roots[i]));
        hashes[i] = tenure_hash(roots[i]);
    }
    tenure_handle pin = tenure_handle_new(roots[2], TENURE_PINNED);
    collect(TENURE_MINOR);
    collect(TENURE_MINOR);
    assert_int_equal(tenure_space_of(roots[2]), TENURE_SPACE_NURSERY);
    assert_int_equal(tenure_hash(roots[2]), hashes[2]);
    tenure_handle_free(pin);
    collect(TENURE_MAJOR);
    for (size_t i = 0; i < OBJECTS; i++) {
        assert_int_equal(tenure_space_of(roots[i]), TENURE_SPACE_MAJOR);
        assert_int_equal(tenure_hash(roots[i]), hashes[i]);
        for (size_t j = 0; j < tenure_length(roots[i]); j++)
            assert_int_equal(((uint8_t *)tenure_elements(roots[i]))[j], i);
    }
}

static void a_hash_taken_in_old_age_outlasts_evacuation(void **state)
{
    (void)state;
    enum {
        STRIDE = 10
    };
    static uint32_t hashes[ROOT_COUNT];
    start_heap((tenure_options){0});
    make_sparse_blocks(STRIDE);
    for (size_t i = 0; i < ROOT_COUNT; i += STRIDE)
        hashes[i] = tenure_hash(roots[i]);
    collect(TENURE_MAJOR);
    assert_true(stats().objects_evacuated > 0);
    for (size_t i = 0; i < ROOT_COUNT; i += STRIDE)
        assert_int_equal(tenure_hash(roots[i]), hashes[i]);
}

static void objects_born_at_one_address_get_different_hashes(void **state)
{
    (void)state;
    start_heap((tenure_options){0});
    uintptr_t address = (uintptr_t)new_cell(0, NULL);
    uint32_t hash = tenure_hash((void *)address);
    collect(TENURE_MINOR);
    assert_ptr_equal(new_cell(1, NULL), address);
    assert_int_not_equal(tenure_hash((void *)address), hash);
}

static void a_class_inherits_its_bases_references(void **state)
{
    (void)state;
    start_heap((tenure_options){0});
    tenure_class_spec spec = {.name = "Derived", .base = cell_class, .named_by = "next.name"};
    struct cell *cell = roots[0] = tenure_alloc(thread, tenure_define_class(&spec));
    tenure_store(&cell->next, new_cell(7, NULL));
    collect(TENURE_MAJOR);
    cell = roots[0];
    assert_int_equal(((struct cell *)tenure_load(&cell->next))->value, 7);
    spec.named_by = "value";
    assert_refused(tenure_define_class(&spec), "does not start with a reference");
    spec.size = sizeof(tenure_object);
    assert_refused(tenure_define_class(&spec), "its base");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HEAP_TEST(tags_that_make_no_sense_are_refused),
        HEAP_TEST(a_value_keeps_its_tag_and_a_number_its_bits),
        HEAP_TEST(a_boxed_word_pins),
        HEAP_TEST(a_static_object_holds_and_is_held),
        HEAP_TEST(a_stack_holds_only_what_is_below_its_top),
        HEAP_TEST(many_roots_are_removed_in_any_order),
        HEAP_TEST(a_finalizable_object_loses_weak_slots_but_keeps_its_entries),
        HEAP_TEST(a_long_chain_of_ephemerons_lives_and_dies_with_its_head),
        HEAP_TEST(concurrent_marking_clears_weak_slots_and_follows_evacuation),
        HEAP_TEST(the_end_of_marking_decides_a_large_table_that_the_marker_could_not),
        HEAP_TEST(hashes_outlast_every_move_and_fill_their_buckets_evenly),
        HEAP_TEST(a_hash_stays_through_a_pin_and_harms_no_neighbour),
        HEAP_TEST(a_hash_taken_in_old_age_outlasts_evacuation),
        HEAP_TEST(objects_born_at_one_address_get_different_hashes),
        HEAP_TEST(a_class_inherits_its_bases_references),
    };
    return run_heap_tests(tests, COUNT(tests));
}
