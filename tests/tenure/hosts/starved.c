/*
 * Takes all of the system's memory, and only then makes a collection keep more than its tables can
 * list: objects that are pinned, and objects that the old generation has no room for.
 * usage: starved pinned|held [wait], under a limit on data
 */
#include <string.h>
#include <unistd.h>

#include "tests/tenure/hosts/host.h"

enum {
    CELLS = 100000,
    SCATTER = 7919, /* a prime, so that neighbours in the heap are not so in the roots */
    MOST_GARBAGE = 40
};

static struct cell *cells[CELLS], *addresses[CELLS];

int main(int argc, char **argv)
{
    CHECK(argc >= 2);
    bool is_pinned = strcmp(argv[1], "pinned") == 0;
    start_heap(0, (size_t)64 << 20);
    CHECK(tenure_add_range("cells", cells, sizeof cells,
                           is_pinned ? TENURE_CONSERVATIVE : TENURE_PRECISE));
    for (size_t i = 0; i < CELLS; i++) {
        size_t index = i * SCATTER % CELLS;
        addresses[index] = cells[index] = new_cell((int64_t)index, new_cell(-(int64_t)index, NULL));
        for (size_t j = 0; j < i % MOST_GARBAGE; j++)
            tenure_keep_alive(new_cell(0, NULL));
    }
    take_from_system(SIZE_MAX);

    for (int round = 0; round < 4; round++) {
        tenure_collect(thread, round == 2 ? TENURE_MAJOR : TENURE_MINOR);
        for (int i = 0; i < CELLS; i++)
            tenure_keep_alive(tenure_alloc(thread, cell_class));
        for (int64_t i = 0; i < CELLS; i++) {
            const struct cell *next = tenure_load(&cells[i]->next);
            CHECK(cells[i]->value == i && next->value == -i);
            CHECK(!is_pinned || cells[i] == addresses[i]);
        }
    }
    char reply;
    if (argc > 2)
        CHECK(write(STDOUT_FILENO, "ready\n", 6) == 6 && read(STDIN_FILENO, &reply, 1) >= 0);

    memset(cells, 0, sizeof cells);
    tenure_collect(thread, TENURE_MAJOR);
    for (int i = 0; i < 100 * CELLS; i++)
        CHECK(new_cell(i, NULL));
    return 0;
}
