/* Stores into old objects of many sizes. */
#include <stdlib.h>

#include "tests/tenure/support.h"

enum {
    PAIRS = 12000, /* in all holders together */
    STORES = 500   /* between two collections, so most strips stay clean */
};

/* A holder is a header and some of these. The number is made to look like a young reference. */
struct pair {
    tenure_ref reference;
    uint64_t number;
};

static struct model {
    size_t pairs_each;
    int64_t values[PAIRS]; /* 0 for NULL */
    uint64_t numbers[PAIRS];
    int64_t last_value;
    unsigned random;
} model;

static struct pair *pair_at(size_t index)
{
    char *holder = roots[index / model.pairs_each];
    return (struct pair *)(holder + sizeof(tenure_object)) + index % model.pairs_each;
}

static void make_old_holders(size_t pairs_each)
{
    static tenure_field fields[PAIRS];
    for (size_t i = 0; i < pairs_each; i++)
        fields[i] = (tenure_field){"reference", TENURE_REFERENCE,
                                   sizeof(tenure_object) + i * sizeof(struct pair)};
    const tenure_class *holder_class = tenure_define_class(
        &(tenure_class_spec){.name = "Holder",
                             .size = sizeof(tenure_object) + pairs_each * sizeof(struct pair),
                             .fields = fields,
                             .field_count = pairs_each});
    assert_non_null(holder_class);
    model = (struct model){.pairs_each = pairs_each, .random = pairs_each};
    for (size_t i = 0; i * pairs_each < PAIRS; i++)
        roots[i] = tenure_alloc(thread, holder_class);
    tenure_survivors();
}

/* An object that is born old is unmarked, so while marking is open only a card can save it. */
static void store_at_random(bool old_ones_too)
{
    for (size_t i = 0; i < STORES; i++) {
        struct cell *cell = old_ones_too && i % 2 ? tenure_alloc_fixed(thread, cell_class, 0)
                                                  : tenure_alloc(thread, cell_class);
        size_t index = (size_t)rand_r(&model.random) % PAIRS;
        struct pair *pair = pair_at(index);
        model.values[index] = cell->value = ++model.last_value;
        tenure_store(&pair->reference, cell);
        model.numbers[index] = pair->number = pair->reference.bits;
    }
}

static void collect_and_compare(tenure_collection kind)
{
    collect(kind);
    for (size_t i = 0; i < PAIRS; i++) {
        const struct cell *cell = tenure_load(&pair_at(i)->reference);
        assert_int_equal(cell ? cell->value : 0, model.values[i]);
        assert_int_equal(pair_at(i)->number, model.numbers[i]);
    }
}

static void every_store_is_found_and_no_number_changes(void **state)
{
    /* Around a strip, the largest class with a map of its slots, a card, and a large object. */
    static const size_t sizes[] = {1, 2, 7, 8, 15, 16, 33, 300, 600};
    static const tenure_collection kinds[] = {
        TENURE_MINOR, TENURE_MINOR, TENURE_START_MARKING,  TENURE_MINOR, TENURE_MINOR,
        TENURE_MINOR, TENURE_MINOR, TENURE_FINISH_MARKING, TENURE_MINOR, TENURE_MAJOR};
    for (size_t size = 0; size < COUNT(sizes); size++) {
        if (size)
            end_heap(state);
        start_heap((tenure_options){0});
        make_old_holders(sizes[size]);
        for (size_t i = 0; i < COUNT(kinds); i++) {
            if (i % 2)
                tenure_await_marker(thread);
            store_at_random(tenure_heap.phase == TENURE_PHASE_MARKING);
            collect_and_compare(kinds[i]);
        }
    }
}

static size_t dirty_strips_on_card_of(const void *slot)
{
    const struct tenure_cards *cards = &tenure_heap.cards;
    size_t start = ((uintptr_t)slot - cards->origin) / TENURE_CARD_SIZE * TENURE_CARD_SIZE;
    size_t count = 0;
    for (size_t offset = start; offset < start + TENURE_CARD_SIZE; offset += TENURE_STRIP_SIZE)
        count += cards->young_strips[offset / TENURE_STRIP_SIZE];
    return count;
}

static void a_store_costs_one_strip_while_its_object_is_young(void **state)
{
    (void)state;
    start_heap((tenure_options){0});
    roots[0] = tenure_alloc_array(thread, references_class, LARGE_LENGTH);
    void *slot = tenure_slot(roots[0], 5000);
    tenure_store(slot, new_cell(1, NULL));
    assert_int_equal(dirty_strips_on_card_of(slot), 1);
    collect(TENURE_MINOR);
    assert_int_equal(dirty_strips_on_card_of(slot), 1);
    collect(TENURE_MINOR);
    assert_int_equal(dirty_strips_on_card_of(slot), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        HEAP_TEST(every_store_is_found_and_no_number_changes),
        HEAP_TEST(a_store_costs_one_strip_while_its_object_is_young),
    };
    return run_heap_tests(tests, COUNT(tests));
}
