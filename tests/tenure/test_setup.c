/* Options, class definitions, and what misuse is told. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/tenure/support.h"

static void assert_error(const char *part)
{
    if (!strstr(tenure_error(), part))
        fail_msg("expected '%s' in '%s'", part, tenure_error());
}

static void bad_options_are_refused_and_leave_no_heap(void **state)
{
    (void)state;
    static const struct {
        tenure_options options;
        const char *error;
    } cases[] = {
        {{.nursery_size = 4096}, "nursery's size"},
        {{.nursery_size = 8 * MIB, .max_heap_size = 8 * MIB}, "nursery's size"},
        {{.max_heap_size = 1}, "heap's limit"},
        {{.max_heap_size = 40960 * MIB, .flags = TENURE_COMPRESSED}, "heap's limit"},
        {{.tenuring_age = 16}, "tenuring age"},
        {{.flags = 1 << 30}, "newer libtenure"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_false(tenure_init(&cases[i].options));
        assert_error(cases[i].error);
    }
    assert_null(tenure_attach("early"));
    assert_error("tenure_init()");
    assert_true(tenure_init(NULL));
    assert_false(tenure_init(NULL));
    assert_error("already has a heap");
}

static void options_of_other_releases_are_understood(void **state)
{
    (void)state;
    struct {
        tenure_options known;
        uint64_t future;
    } options = {{.nursery_size = MIB, .tenuring_age = 5}, 1};
    assert_false(tenure_init_sized(&options.known, sizeof options, 0));
    assert_error("newer libtenure");
    options.future = 0;
    assert_true(tenure_init_sized(&options.known, sizeof options, 0));
    assert_int_equal(tenure_heap.nursery.tenuring_age, 5);
    tenure_shutdown();
    assert_true(tenure_init_sized(&options.known, offsetof(tenure_options, tenuring_age), 32));
    assert_int_equal(tenure_heap.nursery.tenuring_age, 2);
    assert_int_equal(tenure_reference_size(), 4);
}

static void the_environment_overrides_the_host(void **state)
{
    (void)state;
    setenv("TENURE_OPTIONS", " nursery=2m, max-heap=1G,,concurrent\tno-evacuation trace=7\r\n", 1);
    start_heap((tenure_options){.flags = TENURE_NO_CONCURRENT});
    assert_int_equal(tenure_heap.nursery.end - tenure_heap.nursery.start, 2 * MIB);
    assert_int_equal(tenure_heap.max_heap_size, 1024 * MIB);
    assert_true(tenure_heap.concurrent);
    assert_false(tenure_heap.evacuation);
    assert_int_equal(tenure_heap.records.traced.items[0].number, 7);
}

static void a_bad_environment_names_its_fault(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"nursury=1M", "unknown option 'nursury'"},
        {"nursery", "nursery=NUMBER"},
        {"nursery=-1", "nursery=NUMBER"},
        {"nursery=1MB", "nursery=NUMBER"},
        {"max-heap=99999999999999G", "max-heap=NUMBER"},
        {"verify=0", "takes no value"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        setenv("TENURE_OPTIONS", cases[i][0], 1);
        assert_false(tenure_init(NULL));
        assert_error(cases[i][1]);
    }
}

static void bad_classes_are_refused(void **state)
{
    (void)state;
    static const tenure_field in_header = {"f", TENURE_INT32, 4};
    static const tenure_field past_end = {"f", TENURE_INT64, 12};
    static const tenure_field misaligned = {"f", TENURE_REFERENCE, 10};
    static const tenure_field text = {"f", TENURE_UTF8, 8};
    static const tenure_field reference = {"f", TENURE_REFERENCE, 0};
    static const struct {
        tenure_class_spec spec;
        const char *error;
    } cases[] = {
        {{.size = 16}, "needs a name"},
        {{.name = "C", .element_type = TENURE_VALUE, .element_named_by = "key"}, "element of C"},
        {{.name = "C", .size = 4}, "size of C"},
        {{.name = "C", .size = 16, .field_count = 1}, "no fields"},
        {{.name = "C", .size = 16, .fields = &in_header, .field_count = 1}, "outside"},
        {{.name = "C", .size = 16, .fields = &past_end, .field_count = 1}, "outside"},
        {{.name = "C", .size = 32, .fields = &misaligned, .field_count = 1}, "multiple"},
        {{.name = "C", .size = 16, .fields = &text, .field_count = 1}, "type"},
        {{.name = "C", .element_type = TENURE_STRUCT}, "elements of C"},
        {{.name = "C",
          .element_type = TENURE_STRUCT,
          .element_size = 10,
          .element_fields = &reference,
          .element_field_count = 1},
         "not aligned"},
    };
    start_heap((tenure_options){0});
    size_t defined = tenure_heap.classes.count;
    for (size_t i = 0; i < COUNT(cases); i++) {
        assert_null(tenure_define_class(&cases[i].spec));
        assert_error(cases[i].error);
    }
    assert_int_equal(tenure_heap.classes.count, defined);
}

static void a_class_outlives_its_spec(void **state)
{
    start_heap((tenure_options){0});
    char name[] = "Unit";
    const tenure_class *unit =
        tenure_define_class(&(tenure_class_spec){.name = name, .data = state});
    name[0] = 0;
    roots[0] = tenure_alloc(thread, unit);
    tenure_survivors();
    assert_ptr_equal(tenure_class_of(roots[0]), unit);
    assert_true(tenure_is(roots[0], unit));
    assert_false(tenure_is(roots[0], cell_class));
    assert_string_equal(unit->name, "Unit");
    assert_ptr_equal(unit->data, state);
}

struct string {
    tenure_array header;
    uint32_t hash;
    char characters[];
};

static void a_flexible_array_starts_at_its_offset_and_may_end_in_nul(void **state)
{
    (void)state;
    static const char text[] = "twelve bytes";
    start_heap((tenure_options){0});
    assert_true(sizeof(struct string) > offsetof(struct string, characters));
    const tenure_class *string_class =
        tenure_define_class(&(tenure_class_spec){.name = "String",
                                                 .size = offsetof(struct string, characters),
                                                 .element_type = TENURE_UTF8});
    /* Without room for the NUL, the next object follows at once. */
    char *unterminated = tenure_alloc_array(thread, string_class, strlen(text));
    struct string *string = roots[0] = tenure_alloc_array(thread, string_class, strlen(text) + 1);
    assert_ptr_equal(unterminated + offsetof(struct string, characters) + strlen(text), string);
    memcpy(string->characters, text, strlen(text));
    tenure_survivors();
    string = roots[0];
    assert_string_equal(string->characters, text);
    assert_int_equal(tenure_length(string), sizeof text);
}

static void a_pointer_into_its_own_object_lasts_only_if_that_is_fixed(void **state)
{
    (void)state;
    struct upvalue {
        tenure_object header;
        int64_t *location, closed;
    } * upvalue;
    static const tenure_field location = TENURE_FIELD(struct upvalue, location, TENURE_POINTER);
    start_heap((tenure_options){0});
    const tenure_class *upvalue_class = tenure_define_class(&(tenure_class_spec){
        .name = "Upvalue", .size = sizeof *upvalue, .fields = &location, .field_count = 1});
    for (int fixed = 0; fixed < 2; fixed++) {
        upvalue = roots[0] = fixed ? tenure_alloc_fixed(thread, upvalue_class, 0)
                                   : tenure_alloc(thread, upvalue_class);
        upvalue->location = &upvalue->closed;
        collect(TENURE_MAJOR);
        upvalue = roots[0];
        assert_int_equal(upvalue->location == &upvalue->closed, fixed);
    }
}

static void store_without_barrier(void)
{
    struct cell *old = roots[0] = tenure_alloc_fixed(thread, cell_class, 0);
    struct cell *young = new_cell(0, new_cell(1, NULL));
    old->next = young->next;
    tenure_collect(thread, TENURE_MINOR);
}

static void store_interior_pointer(void)
{
    roots[0] = new_cell(0, &new_cell(1, NULL)->value);
    tenure_collect(thread, TENURE_MINOR);
}

static void use_freed_handle(void)
{
    tenure_handle handle = tenure_handle_new(NULL, TENURE_STRONG);
    tenure_handle_free(handle);
    tenure_handle_get(handle);
}

static void *collect_now(void *unused)
{
    tenure_collect(thread, TENURE_MINOR);
    return unused;
}

static void collect_while_blocking(void)
{
    tenure_call_blocking(thread, collect_now, NULL);
}

static void misuse_aborts_with_its_cause(void **state)
{
    (void)state;
    start_heap((tenure_options){0});
    assert_aborts(store_without_barrier, "offset 8, refers to the nursery but its card is clean");
    assert_aborts(store_interior_pointer, "which is not an object");
    assert_aborts(use_freed_handle, "has been freed");
    assert_aborts(collect_while_blocking, "inside tenure_call_blocking");
    assert_aborts(tenure_shutdown, "thread test is still attached");
}

static bool asks_for_huge_pages(void)
{
    FILE *maps = fopen("/proc/self/smaps", "r");
    assert_non_null(maps);
    bool is_nursery = false;
    bool asks = false;
    for (char line[512]; fgets(line, sizeof line, maps);) {
        is_nursery |= strtoul(line, NULL, 16) == tenure_heap.nursery.start;
        if (is_nursery && strstr(line, "VmFlags:")) {
            asks = strstr(line, " hg");
            break;
        }
    }
    fclose(maps);
    assert_true(is_nursery);
    return asks;
}

static void huge_pages_are_asked_for_only_without_a_pause_goal(void **state)
{
    start_heap((tenure_options){.pause_goal_us = 10000});
    assert_false(asks_for_huge_pages());
    end_heap(state);
    start_heap((tenure_options){0});
    assert_int_equal(asks_for_huge_pages(), !access("/sys/kernel/mm/transparent_hugepage", F_OK));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HEAP_TEST(bad_options_are_refused_and_leave_no_heap),
        HEAP_TEST(options_of_other_releases_are_understood),
        HEAP_TEST(the_environment_overrides_the_host),
        HEAP_TEST(a_bad_environment_names_its_fault),
        HEAP_TEST(bad_classes_are_refused),
        HEAP_TEST(a_class_outlives_its_spec),
        HEAP_TEST(a_flexible_array_starts_at_its_offset_and_may_end_in_nul),
        HEAP_TEST(a_pointer_into_its_own_object_lasts_only_if_that_is_fixed),
        HEAP_TEST(misuse_aborts_with_its_cause),
        HEAP_TEST(huge_pages_are_asked_for_only_without_a_pause_goal),
    };
    return run_heap_tests(tests, COUNT(tests));
}
