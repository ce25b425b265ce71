/*
 * Cells that are held only by a local array, which sanitizers move off the stack. It also ends
 * with malloc memory that only the heap points at, which LeakSanitizer must not report.
 */
#include "tests/tenure/hosts/host.h"

enum {
    CELLS = 8
};

NOINLINE static void fill(struct cell **cells)
{
    for (int i = 0; i < CELLS; i++)
        cells[i] = new_cell(i, NULL);
}

static void *churn_in_callback(tenure_thread *self, void *unused)
{
    (void)self;
    churn();
    return unused;
}

static void *call_back(void *unused)
{
    return tenure_call_back(thread, churn_in_callback, unused);
}

static void free_nothing(tenure_thread *self, void *object, void *data)
{
    (void)self;
    (void)object;
    (void)data;
}

NOINLINE static void use_every_table(void)
{
    static struct cell *owner;
    static char stack[4096];
    CHECK(tenure_add_root("owner", &owner));
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): only the heap may refer to the block
    owner = new_cell((intptr_t)malloc(100), NULL);
    CHECK(tenure_add_finalizer(owner, free_nothing, malloc(100)));
    CHECK(tenure_hash(owner) && tenure_set_external_size(thread, owner, 100));
    CHECK(tenure_define_method("method"));
    printf("fibers: %s\n", tenure_fiber_new("fiber", stack, sizeof stack) ? "yes" : tenure_error());
}

int main(void)
{
    start_heap(0, 65536);
    use_every_table();
    struct cell *cells[CELLS];
    fill(cells);
    churn();
    tenure_call_blocking(thread, call_back, NULL);
    for (int i = 0; i < CELLS; i++)
        CHECK(cells[i]->value == i);
    cell_class = NULL;
    return 0;
}
