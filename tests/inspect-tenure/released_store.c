// Stores a young object in an old one with the barrier of release 1.0.0, and then waits.
#include "tests/tenure/hosts/released/tenure.h"

#include "tests/tenure/hosts/host.h"

int main(void)
{
    start_heap(0, 0);
    struct cell *old = tenure_alloc_fixed(thread, cell_class, 0);
    tenure_store(&old->next, new_cell(1, NULL));
    printf("\"%p\"\n", tenure_load(&old->next));
    fflush(stdout);
    getchar();
    return 0;
}
