/* Runs two collections, and prints the probes that a tracer should see fire in them. */
#include <stdio.h>

#include "target-runtime/src/layout.h"

enum {
    SMALL = 104,
    LARGE = 20000
};

static const tenure_class *buffer_class, *garbage_class;
static void *conservative[3];
static void *on_stack;

static void expect_pin(void *object, size_t size, bool in_minor)
{
    int generation = tenure_space_of(object) != TENURE_SPACE_NURSERY;
    for (int collection = in_minor ? 1 : 2; collection <= 2; collection++)
        printf("expect %d obj__pinned %lu %zu Buffer %d\n", collection, (uintptr_t)object, size,
               generation);
}

static char *new_array(tenure_thread *thread, const tenure_class *klass, tenure_space space)
{
    size_t length = (space == TENURE_SPACE_LARGE ? LARGE : SMALL) - sizeof(tenure_array);
    return space == TENURE_SPACE_MAJOR ? tenure_alloc_fixed(thread, klass, length)
                                       : tenure_alloc_array(thread, klass, length);
}

static void *allocate(void *unused)
{
    tenure_thread *thread = tenure_attach("allocator");
    for (tenure_space space = TENURE_SPACE_NURSERY; space <= TENURE_SPACE_LARGE; space++) {
        size_t size = space == TENURE_SPACE_LARGE ? LARGE : SMALL;
        char *by_handle = new_array(thread, buffer_class, space);
        char *garbage = new_array(thread, garbage_class, space);
        char *by_word = new_array(thread, buffer_class, space);
        tenure_handle_new(by_handle, TENURE_PINNED);
        tenure_handle_new(by_handle, TENURE_PINNED);
        conservative[space - TENURE_SPACE_NURSERY] = by_word + size - 1;
        expect_pin(by_handle, size, space == TENURE_SPACE_NURSERY);
        expect_pin(by_word, size, space == TENURE_SPACE_NURSERY);
        if (space != TENURE_SPACE_NURSERY)
            printf("expect 2 major__swept %lu %zu Garbage\n", (uintptr_t)garbage, size);
    }
    on_stack = new_array(thread, buffer_class, TENURE_SPACE_NURSERY);
    expect_pin(on_stack, SMALL, true);

    /* The nursery holds: pinned, garbage, pinned, pinned, free. */
    uintptr_t free_start = (uintptr_t)on_stack + SMALL;
    for (int collection = 1; collection <= 2; collection++) {
        printf("expect %d nursery__swept %lu %d\n", collection, free_start - 3 * SMALL, SMALL);
        printf("expect %d nursery__swept %lu %lu\n", collection, free_start,
               tenure_heap.nursery.end - free_start);
        printf("expect %d collection__begin %d %d\n", collection, collection, collection - 1);
        printf("expect %d collection__end %d %d\n", collection, collection, collection - 1);
    }
    tenure_detach(thread);
    return unused;
}

int main(void)
{
    if (!tenure_init(&(tenure_options){.nursery_size = 1 << 20}))
        return 1;
    buffer_class =
        tenure_define_class(&(tenure_class_spec){.name = "Buffer", .element_type = TENURE_UINT8});
    garbage_class =
        tenure_define_class(&(tenure_class_spec){.name = "Garbage", .element_type = TENURE_UINT8});
    tenure_add_range("conservative", conservative, sizeof conservative, TENURE_CONSERVATIVE);
    /* On a thread of its own, so that this stack holds only what is put here. */
    pthread_t allocator;
    if (pthread_create(&allocator, NULL, allocate, NULL) || pthread_join(allocator, NULL))
        return 1;
    fflush(stdout);

    tenure_thread *thread = tenure_attach("main");
    void *local = on_stack;
    tenure_collect(thread, TENURE_MINOR);
    tenure_collect(thread, TENURE_MAJOR);
    tenure_keep_alive(local);
    /* This sweeps the block that the dead small object is in. */
    return !new_array(thread, buffer_class, TENURE_SPACE_MAJOR);
}
