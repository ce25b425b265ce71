/* Loops that stay inside their array, but that optimisers like to run on a pointer outside it. */
#include "tests/tenure/hosts/host.h"

struct numbers {
    tenure_array header;
    int64_t items[];
};

static const tenure_class *numbers_class;

NOINLINE static struct numbers *range(long low, long high)
{
    struct numbers *numbers = tenure_alloc_array(thread, numbers_class, (size_t)(high - low));
    for (long i = low; i < high; i++)
        numbers->items[i - low] = i;
    return numbers;
}

static volatile long latest;

NOINLINE static void work(long step)
{
    latest = step;
    churn();
}

NOINLINE static long offset_index(long low, long high)
{
    struct numbers *numbers = range(low, high);
    long wrong = 0;
    for (long i = low; i < high; i++) {
        work(i);
        wrong += numbers->items[i - low] != i;
    }
    return wrong;
}

NOINLINE static long late_start(long low, long high)
{
    struct numbers *numbers = range(low, high);
    long wrong = 0;
    for (long i = 0; i < high; i++) {
        work(i);
        if (i >= low)
            wrong += numbers->items[i - low] != i;
    }
    return wrong;
}

NOINLINE static long backwards(long low, long high)
{
    struct numbers *numbers = range(low, high);
    long wrong = 0;
    for (long i = high; i > low; i--) {
        work(i);
        wrong += numbers->items[high - i] != low + high - i;
    }
    return wrong;
}

NOINLINE static long two_arrays(long low, long high)
{
    struct numbers *first = range(low, high);
    struct numbers *second = range(low + 1, high + 1);
    long wrong = 0;
    for (long i = 0; i < high - low; i++) {
        work(0);
        wrong += first->items[i] + 1 != second->items[i];
    }
    return wrong;
}

int main(int argc, char **argv)
{
    (void)argv;
    start_heap(0, 65536);
    numbers_class =
        tenure_define_class(&(tenure_class_spec){.name = "Numbers", .element_type = TENURE_INT64});
    long low = 40L * argc;
    long high = low + 16L * argc;
    CHECK(!offset_index(low, high));
    CHECK(!late_start(low, high));
    CHECK(!backwards(low, high));
    CHECK(!two_arrays(low, high));
    return 0;
}
