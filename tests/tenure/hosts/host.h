/* What the small hosts in this folder share. Each exits with 0 only if all was well. */
#ifndef TESTS_TENURE_HOST_H
#define TESTS_TENURE_HOST_H

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <tenure.h>

#define NOINLINE __attribute__((noinline))

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: %s is false\n", __FILE__, __LINE__, #condition);               \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

struct cell {
    tenure_object header;
    tenure_ref next;
    int64_t value;
};

static tenure_thread *thread;
static const tenure_class *cell_class;

/* A nursery size of 0 is the default. */
static inline void start_heap(uint64_t flags, size_t nursery_size)
{
    static const tenure_field fields[] = {TENURE_FIELD(struct cell, next, TENURE_REFERENCE)};
    static tenure_options options;
    static tenure_class_spec spec;
    options.flags = flags;
    options.nursery_size = nursery_size;
    spec.name = "Cell";
    spec.size = sizeof(struct cell);
    spec.fields = fields;
    spec.field_count = 1;
    CHECK(tenure_init(&options));
    thread = tenure_attach("main");
    cell_class = tenure_define_class(&spec);
}

static inline struct cell *new_cell(int64_t value, void *next)
{
    struct cell *cell = (struct cell *)tenure_alloc(thread, cell_class);
    if (cell) {
        cell->value = value;
        tenure_store(&cell->next, next);
    }
    return cell;
}

/* Uses up the limit on data, in ever smaller pieces, or `most` bytes of it. */
static inline void take_from_system(size_t most)
{
    for (size_t piece = 1 << 20; piece >= 4096; piece /= 2)
        while (most >= piece && mmap(NULL, piece, PROT_READ | PROT_WRITE,
                                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED)
            most -= piece;
}

/* Overwrites all that is dead in a nursery of 64 KiB. */
NOINLINE __attribute__((unused)) static void churn(void)
{
    for (int i = 0; i < 10000; i++)
        tenure_keep_alive(new_cell(-1, NULL));
}

#endif
