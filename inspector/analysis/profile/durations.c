#include "inspector/analysis/profile/durations.h"

#include "support/sort.h"

enum {
    FIRST_BOUND_NS = 10000
};

// The shortest duration that `percent` of them do not exceed.
static uint64_t percentile(const duration_list *sorted, unsigned percent)
{
    return sorted->items[(sorted->count * percent + 99) / 100 - 1];
}

// The bound after `bound`, which is the `step`th in the series 1, 2, 5, 10, 20, 50.
static uint64_t next_bound(uint64_t bound, unsigned step)
{
    if (bound > UINT64_MAX / 3)
        return UINT64_MAX;
    return step % 3 == 1 ? bound / 2 * 5 : bound * 2;
}

struct duration_summary durations_summarize(duration_list *durations)
{
    if (!durations->count)
        return (struct duration_summary){0};
    vector_sort(durations, compare_leading_address);
    struct duration_summary summary = {
        .count = durations->count,
        .median_ns = percentile(durations, 50),
        .p90_ns = percentile(durations, 90),
        .p99_ns = percentile(durations, 99),
        .longest_ns = percentile(durations, 100),
    };
    uint64_t bound = FIRST_BOUND_NS;
    for (size_t next = 0, step = 0; next < durations->count; bound = next_bound(bound, step++)) {
        struct duration_bucket bucket = {.below_ns = bound};
        for (; next < durations->count && (durations->items[next] < bound || bound == UINT64_MAX);
             next++) {
            bucket.count++;
            bucket.total_ns += durations->items[next];
        }
        if (next)
            vector_push(&summary.buckets, bucket);
        summary.total_ns += bucket.total_ns;
        summary.fullest_bucket = max_u64(summary.fullest_bucket, bucket.count);
    }
    return summary;
}
