/* Uses every inline function of the header beside it, an unchanging copy of release 1.0.0's. */
#include "tenure.h"

#include "tests/tenure/hosts/host.h"

enum {
    SLOTS = 3000
};

static void *table;

int main(void)
{
    start_heap(TENURE_VERIFY, 65536);
    const tenure_class *table_class = tenure_define_class(
        &(tenure_class_spec){.name = "Table", .element_type = TENURE_REFERENCE});
    CHECK(tenure_add_root("table", &table));
    table = tenure_alloc_array(thread, table_class, SLOTS);
    for (int64_t i = 0; i < 20 * SLOTS; i++) {
        void *wrapper = tenure_alloc_array(thread, table_class, 2);
        tenure_store(tenure_elements(wrapper), new_cell(i, NULL));
        tenure_store(tenure_slot(table, (size_t)i * 7 % SLOTS), wrapper);
        /* Moves of old objects, which the barrier must record only while marking. */
        void *first = tenure_load(tenure_slot(table, 0));
        tenure_store(tenure_slot(table, 0), NULL);
        if (i % 5000 == 0)
            tenure_collect(thread, i % 10000 ? TENURE_FINISH_MARKING : TENURE_START_MARKING);
        tenure_store(tenure_slot(table, 0), first);
        tenure_safepoint(thread);
    }
    for (int64_t i = 19 * SLOTS; i < 20 * SLOTS; i++) {
        void *wrapper = tenure_load(tenure_slot(table, (size_t)i * 7 % SLOTS));
        struct cell *cell = tenure_load(tenure_slot(wrapper, 0));
        CHECK(tenure_length(wrapper) == 2 && tenure_is(cell, cell_class) && cell->value == i);
    }
    struct {
        tenure_stats stats;
        uint64_t guard;
    } counters = {.guard = 1};
    tenure_get_stats(&counters.stats);
    CHECK(counters.guard == 1 && counters.stats.concurrent_collections &&
          counters.stats.committed_bytes);
    printf("%zu\n", sizeof tenure_inline_state);
    return 0;
}
