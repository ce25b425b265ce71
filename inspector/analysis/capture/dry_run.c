#include "inspector/analysis/capture/dry_run.h"

#include "support/parallel.h"

enum {
    MIN_DRY_RUN_MS = 10,
    BYTES_COPIED_PER_MS = 10 << 20,
};

bool dry_run_prepare(struct heap_bytes *heap_bytes, void *context, struct error *error)
{
    struct dry_run *run = context;
    if (!target_is_live(heap_bytes->target))
        return true;
    struct values *values = values_create(heap_bytes);
    const uint64_t *committed = heap_bytes->heap->committed;
    values->deadline =
        values_clock() + MIN_DRY_RUN_MS +
        (double)(committed[SPACE_MAJOR] + committed[SPACE_LARGE]) / BYTES_COPIED_PER_MS;
    run->read(values, run->context);
    run->was_too_slow = values->has_given_up;
    run->has_missed_roots = values->has_missed_roots;
    values_destroy(values);
    return progress_advance(0, error);
}

bool dry_run_replan(const struct dry_run *run, struct plan *plan)
{
    if (run->was_too_slow && plan->prepare)
        *plan = (struct plan){.parts = plan->parts, .extent = EXTENT_WHOLE};
    else if (!run->has_missed_roots || plan->parts & PART_ROOTS)
        return false;
    plan->parts |= PART_ROOTS;
    return true;
}
