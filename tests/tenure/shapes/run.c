/*
 * Runs each shape twice, and prints the numbers of those that lost an array. The first run has no
 * collections, and gives the right checksum. In the second every safepoint is a minor collection,
 * and an array that it frees is overwritten at once.
 */
#include <stdio.h>
#include <string.h>

#include "tests/tenure/shapes/shapes.h"

enum {
    MAX_ARRAYS = 4,
    POISON = 0xee,
    /* Between arrays, so that a pointer just outside one does not hold the next. */
    SPACER_SIZE = 4096,
};

tenure_thread *thread;
const tenure_class *bytes_class;
void *old_object;
volatile int yes = 1;

static struct array {
    tenure_handle weak; /* 0 once the array is freed */
    unsigned char *bytes;
    size_t size;
} arrays[MAX_ARRAYS];
static size_t array_count;
static bool collecting;

void watch_array(void *array)
{
    struct array *entry = &arrays[array_count++];
    *entry = (struct array){tenure_handle_new(array, TENURE_WEAK), tenure_elements(array),
                            tenure_length(array)};
    for (size_t i = 0; i < entry->size; i++)
        entry->bytes[i] = (unsigned char)(1 + i % 61);
    tenure_alloc_array(thread, bytes_class, SPACER_SIZE);
}

void *new_array(size_t size)
{
    void *array = tenure_alloc_array(thread, bytes_class, size);
    watch_array(array);
    return array;
}

__attribute__((noinline)) static void poison_freed_arrays(void)
{
    for (struct array *each = arrays; each < arrays + array_count; each++) {
        if (each->weak && !tenure_handle_get(each->weak)) {
            tenure_handle_free(each->weak);
            each->weak = 0;
            memset(each->bytes, POISON, each->size);
        }
    }
}

void safepoint(void)
{
    if (collecting) {
        tenure_collect(thread, TENURE_MINOR);
        poison_freed_arrays();
    }
}

void safepoint_with(long number)
{
    (void)number;
    safepoint();
}

/* Stale pointers would hold the arrays by luck. */
__attribute__((noinline)) static void clear_stack(void)
{
    char stack[4096];
    explicit_bzero(stack, sizeof stack);
}

/* Returns whether no freed array was written to. */
__attribute__((noinline)) static bool forget_arrays(void)
{
    bool intact = true;
    for (struct array *each = arrays; each < arrays + array_count; each++) {
        for (size_t i = 0; !each->weak && i < each->size; i++)
            intact &= each->bytes[i] == POISON;
        tenure_handle_free(each->weak);
    }
    array_count = 0;
    return intact;
}

__attribute__((noinline)) static uint64_t run(const struct shape *shape, bool with_collections)
{
    const long *given = shape->arguments;
    tenure_collect(thread, TENURE_MINOR);
    collecting = with_collections;
    clear_stack();
    return shape->function(given[0], given[1], given[2], given[3], given[4], given[5]);
}

int main(void)
{
    if (!tenure_init(&(tenure_options){.nursery_size = 1 << 18, .pause_threads = 1}))
        return 1;
    thread = tenure_attach("main");
    bytes_class =
        tenure_define_class(&(tenure_class_spec){.name = "Bytes", .element_type = TENURE_UINT8});
    old_object = tenure_alloc_fixed(thread, bytes_class, 0);
    tenure_add_root("old_object", &old_object);

    for (size_t i = 0; i < shape_count; i++) {
        uint64_t right = run(&shapes[i], false);
        forget_arrays();
        uint64_t found = run(&shapes[i], true);
        if (!forget_arrays() || found != right)
            printf("%zu\n", i);
    }
    return 0;
}
