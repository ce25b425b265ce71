/*
 * Fills the heap until an allocation fails, prints why, and shows that the heap is intact.
 * usage: exhaust list|wide [hog]. With `hog`, the host first takes 100 MiB, and
 * all the rest once the heap is full.
 */
#include <string.h>

#include "tests/tenure/hosts/host.h"

enum {
    WIDTH = 1 << 21
};

static void *list, *array;

static void ignore(tenure_thread *self, void *object, void *data)
{
    (void)self;
    (void)object;
    (void)data;
}

/* A wide array puts all of its cells on a collector's work list at once. */
static int64_t fill(void)
{
    for (int64_t count = 0;; count++) {
        void *slot = array ? tenure_slot(array, (size_t)count % WIDTH) : NULL;
        struct cell *cell = new_cell(count, slot ? tenure_load(slot) : list);
        if (!cell)
            return count;
        if (slot)
            tenure_store(slot, cell);
        else
            list = cell;
        if (count % 100 == 0)
            tenure_add_finalizer(cell, ignore, NULL);
    }
}

static int64_t length_of(struct cell *cell)
{
    int64_t length = 0;
    for (; cell; cell = tenure_load(&cell->next))
        length++;
    return length;
}

int main(int argc, char **argv)
{
    CHECK(argc >= 2);
    setvbuf(stdout, NULL, _IONBF, 0);
    start_heap(TENURE_MANUAL_FINALIZERS, 0);
    CHECK(tenure_add_root("list", &list) && tenure_add_root("array", &array));
    const tenure_class *array_class = tenure_define_class(
        &(tenure_class_spec){.name = "Array", .element_type = TENURE_REFERENCE});
    if (strcmp(argv[1], "wide") == 0)
        CHECK((array = tenure_alloc_array(thread, array_class, WIDTH)));
    if (argc > 2)
        take_from_system((size_t)100 << 20);
    int64_t count = fill();
    tenure_stats stats;
    tenure_get_stats(&stats);
    printf("%s\n%lu major collections\n", tenure_error(), stats.major_collections);
    if (argc > 2)
        take_from_system(SIZE_MAX);
    tenure_collect(thread, TENURE_MAJOR);

    int64_t found = length_of(list);
    for (size_t i = 0; array && i < WIDTH; i++)
        found += length_of(tenure_load(tenure_slot(array, i)));
    CHECK(found == count && count > 100000);

    /* Once the host lets go, allocation works again. A stale word may hold a little. */
    for (struct cell *cell = list, *next; cell; cell = next) {
        next = tenure_load(&cell->next);
        tenure_store(&cell->next, NULL);
    }
    for (size_t i = 0; array && i < WIDTH; i++)
        tenure_store(tenure_slot(array, i), NULL);
    list = array = NULL;
    tenure_collect(thread, TENURE_MAJOR);
    tenure_run_finalizers(thread);
    for (int i = 0; i < 100000; i++)
        CHECK((list = new_cell(i, list)));
    return 0;
}
