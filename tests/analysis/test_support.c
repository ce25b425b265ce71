#include "support/allowance.h"
#include "support/map.h"
#include "support/pages.h"
#include "support/sort.h"
#include "support/text.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void only_a_star_is_special_in_a_pattern(void **state)
{
    (void)state;
    assert_true(text_matches("System.Byte[]", "System.Byte[]"));
    assert_true(text_matches("*List<*>", "System.List<A.B<C>>"));
    assert_true(text_matches("a**b*", "ab"));
    assert_false(text_matches("Shop.Order", "Shop.Order[]"));
    assert_false(text_matches("Shop.?rder", "Shop.Order"));
    assert_false(text_matches("", "a"));
}

static void names_come_out_as_valid_printable_text(void **state)
{
    (void)state;
    struct arena arena = {0};
    const char escape[] = "a\033[2J\tb\xc2\x9b\xe2\x80\xae\xc3\xa9";
    assert_string_equal(text_name(&arena, escape, strlen(escape), 1),
                        "a\\u001b[2J\\tb\\u009b\\u202E\xc3\xa9");
    assert_string_equal(text_name(&arena, "x\xff\xe2\x82", 4, 1),
                        "x\xef\xbf\xbd\xef\xbf\xbd\xef\xbf\xbd");
    const uint16_t wide[] = {0xd83d, 0xde00, 0, 0xd800};
    assert_string_equal(text_name(&arena, wide, 4, 2), "\xf0\x9f\x98\x80\\u0000\xef\xbf\xbd");
    assert_string_equal(text_name(&arena, "", 0, 1), "");
    const uint16_t unseen[] = {0x200b, 0x206a, 0xad, 0x3164, 0x2003, 0xe000, 0xdb40, 0xdc41, ' '};
    const char shown[] = "\\u200B\\u206A\\u00AD\\u3164\\u2003\\uE000\\U000E0041 ";
    assert_string_equal(text_name(&arena, unseen, COUNT_OF(unseen), 2), shown);
    assert_string_equal(text_typed_name(&arena, shown), shown);
    assert_string_equal(
        text_typed_name(&arena, "\xe2\x80\x8b\\u206a\\u00e9\\udb40\\udc41\\ud800\\u1"),
        "\\u200B\\u206A\xc3\xa9\\U000E0041\\ud800\\u1");
    arena_free(&arena);
}

static void addresses_sort_like_qsort_without_repeats(void **state)
{
    (void)state;
    unsigned seed = 1;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        address_list addresses = {0};
        struct map distinct = {0};
        // A long list is sorted in piles.
        for (int i = 0; i < (shift % 3 ? 2000 : 300000); i++) {
            address_t address = (uint64_t)(rand_r(&seed) % 500) << shift | rand_r(&seed) % 50;
            vector_push(&addresses, address);
            map_add(&distinct, address);
        }
        addresses_sort_unique(&addresses);
        assert_int_equal(addresses.count, distinct.count);
        for (size_t i = 0; i < addresses.count; i++) {
            assert_non_null(map_find(&distinct, addresses.items[i]));
            assert_int_equal(vector_count_starting_by(&addresses, addresses.items[i]), i + 1);
        }
        vector_free(&addresses);
        map_free(&distinct);
    }
}

static void any_sorted_start_is_merged_with_the_rest(void **state)
{
    (void)state;
    unsigned seed = 2;
    // A long rest is sorted by its digits, and a short one by comparison.
    for (size_t sorted = 0; sorted <= 200; sorted++) {
        struct range items[200], expected[200];
        for (size_t i = 0; i < COUNT_OF(items); i++) {
            address_t start =
                i < sorted ? 3 * i : (address_t)rand_r(&seed) % (sorted % 2 ? 650 : 65000);
            items[i] = expected[i] = (struct range){start, 7 * start};
        }
        sort_by_address(items, COUNT_OF(items), sizeof *items);
        qsort(expected, COUNT_OF(expected), sizeof *expected, compare_leading_address);
        assert_memory_equal(items, expected, sizeof expected);
    }
}

static void holes_may_overlap_and_stick_out(void **state)
{
    (void)state;
    const struct range given[] = {{90, 200}, {0, 20}, {40, 50}, {45, 60}, {70, 70}, {80, 75}};
    const struct range expected[] = {{20, 40}, {60, 90}};
    range_list holes = {0}, rest = {0};
    for (size_t i = 0; i < COUNT_OF(given); i++)
        vector_push(&holes, given[i]);
    ranges_subtract((struct range){10, 100}, &holes, &rest);
    assert_int_equal(rest.count, COUNT_OF(expected));
    assert_memory_equal(rest.items, expected, sizeof expected);
    vector_free(&holes);
    vector_free(&rest);
}

struct keyed {
    uint64_t key, place;
};

COMPARATOR(compare_keys, struct keyed, ASCENDING(key))

static void a_vector_that_does_not_fit_grows_and_sorts_in_a_file(void **state)
{
    (void)state;
    const uint64_t count = 100003, keys = 997;
    VECTOR(struct keyed) list = {0};
    for (uint64_t i = 0; i < count; i++) {
        if (i == count / 2)
            memory_set_allowance(1);
        vector_push(&list, (struct keyed){i * 7919 % keys, i});
    }
    assert_true(pages_are_in_file(list.items));
    pages_trim();
    vector_sort(&list, compare_keys);
    for (size_t i = 0; i < count; i++) {
        const struct keyed *item = &list.items[i];
        assert_int_equal(item->key, item->place * 7919 % keys);
        assert_true(!i || item[-1].key < item->key ||
                    (item[-1].key == item->key && item[-1].place < item->place));
    }
    vector_free(&list);
    memory_set_allowance(UINT64_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_star_is_special_in_a_pattern),
        cmocka_unit_test(names_come_out_as_valid_printable_text),
        cmocka_unit_test(addresses_sort_like_qsort_without_repeats),
        cmocka_unit_test(any_sorted_start_is_merged_with_the_rest),
        cmocka_unit_test(holes_may_overlap_and_stick_out),
        cmocka_unit_test(a_vector_that_does_not_fit_grows_and_sorts_in_a_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
