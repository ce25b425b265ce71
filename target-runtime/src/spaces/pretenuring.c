#include "target-runtime/src/spaces/pretenuring.h"

#include "target-runtime/src/spaces/nursery.h"

/* Any further threads go on in the nursery. */
#define MOST_THREADS 64

/* They outlast a thread that detaches, since only a pause may close them. */
static struct tenure_cursors all_cursors[MOST_THREADS];
static size_t in_use;

void tenure_pretenuring_init(void)
{
    for (; in_use; in_use--)
        all_cursors[in_use - 1] = (struct tenure_cursors){0};
}

void tenure_pretenuring_start(struct tenure_mutator *mutator)
{
    if (in_use == MOST_THREADS)
        return;
    mutator->cursors = &all_cursors[in_use++];
    mutator->api.limit = 0;
}

/* Returns the bytes of its objects. */
static size_t end_round(struct tenure_cursors *cursors)
{
    size_t placed = cursors->round_size - cursors->left_of_round;
    cursors->in_earlier_rounds += placed;
    cursors->round_size = cursors->left_of_round = 0;
    return placed;
}

void tenure_pretenuring_next_round(struct tenure_mutator *mutator, size_t size)
{
    struct tenure_cursors *cursors = mutator->cursors;
    size_t next = tenure_nursery_vary(tenure_heap.nursery.tlab_size, cursors->left_of_round,
                                      &cursors->random);
    mutator->retired_tlab_bytes += end_round(cursors);
    cursors->round_size = cursors->left_of_round = max_size(next, size);
}

void tenure_pretenuring_leave(struct tenure_mutator *mutator)
{
    if (mutator->cursors)
        mutator->retired_tlab_bytes += end_round(mutator->cursors);
    mutator->cursors = NULL;
}

void tenure_pretenuring_stop(bool mark)
{
    for (struct tenure_mutator *mutator = tenure_heap.threads; mutator; mutator = mutator->next)
        tenure_pretenuring_leave(mutator);
    for (; in_use; in_use--) {
        struct tenure_cursors *cursors = &all_cursors[in_use - 1];
        end_round(cursors);
        tenure_heap.stats.bytes_pretenured += cursors->in_earlier_rounds;
        cursors->in_earlier_rounds = 0;
        for (size_t i = 0; i < BINS; i++)
            tenure_major_close(&cursors->of_bin[i], mark);
    }
}
