#include "inspector/analysis/leaks/growth.h"

#include "inspector/analysis/spaces/residency.h"
#include "support/sort.h"

// The mean alone would be set by one doubling of an array, and the median by a cache's noise.
static bool keeps_pace(double *gains, size_t count)
{
    double last = gains[count - 1], sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += gains[i];
    qsort(gains, count, sizeof *gains, compare_doubles);
    double median = (gains[(count - 1) / 2] + gains[count / 2]) / 2;
    return 2 * last >= median && 8 * last * (double)count >= sum;
}

// A program leaks by the hour or by the request, so either pace will do.
bool growth_is_steady(const struct growth *growth, const int64_t *milliseconds, size_t count)
{
    double *gains = memory_new(2 * count, sizeof *gains), *rates = gains + count;
    size_t intervals = 0, rises = 0;
    bool has_risen = false;
    for (size_t i = 1; i < count; i++) {
        struct growth step = {.before = growth->series[i - 1], .after = growth->series[i]};
        int64_t bytes = growth_in_bytes(&step),
                time = milliseconds ? milliseconds[i] - milliseconds[i - 1] : 1;
        // A pattern of file names often takes in the target too.
        if (!time && !growth_has_changed(&step))
            continue;
        // The entries of a full cache are replaced by larger and smaller ones.
        has_risen =
            bytes > 0 && (growth_in_count(&step) > 0 || (uint64_t)bytes > step.before.bytes / 20);
        rises += has_risen;
        gains[intervals] = (double)bytes;
        rates[intervals++] = (double)bytes / (double)(time > 0 ? time : 1);
    }
    bool is_steady = has_risen && 4 * rises >= 3 * intervals && growth_in_bytes(growth) > 0 &&
                     (keeps_pace(gains, intervals) || keeps_pace(rates, intervals));
    free(gains);
    return is_steady;
}

static int compare_growth(const void *a, const void *b)
{
    int64_t left = growth_in_bytes(a), right = growth_in_bytes(b);
    if (left != right)
        return left > right ? -1 : 1;
    return strcmp(((const struct growth *)a)->name, ((const struct growth *)b)->name);
}

void growth_list_sort(growth_list *growth)
{
    vector_filter(entry, growth, growth_has_changed(entry));
    vector_sort(growth, compare_growth);
}

growth_list growth_by_class(const class_tally_list *before, const class_tally_list *after)
{
    growth_list all = {0};
    struct name_set names = {0};
    VECTOR_EACH(entry, before) {
        name_set_add(&names, entry->name);
        vector_push(&all, (struct growth){.name = entry->name, .before = entry->tally});
    }
    VECTOR_EACH(entry, after) {
        size_t index = name_set_add(&names, entry->name);
        if (index >= all.count)
            vector_push(&all, (struct growth){.name = entry->name, .after = entry->tally});
        else
            all.items[index].after = entry->tally;
    }
    growth_list_sort(&all);
    name_set_free(&names);
    return all;
}

struct memory_growth growth_of_memory(struct inspection *before, struct inspection *after)
{
    const struct residency *earlier = residency_measure(before->heap),
                           *later = residency_measure(after->heap);
    bool has_files = earlier->has_files && later->has_files;
    // Files that only one side counts are no change.
    uint64_t one_sided =
        earlier->is_from_core == later->is_from_core ? 0 : later->files - earlier->files;
    return (struct memory_growth){
        .resident = (int64_t)(later->total - earlier->total - one_sided),
        .managed = (int64_t)(residency_managed(later) - residency_managed(earlier)),
        .native = (int64_t)(residency_native_like(later, earlier) -
                            residency_native_like(earlier, later)),
        .files = has_files ? (int64_t)(later->files - earlier->files) : 0,
        .has_files = has_files,
        .mixes_files = residency_mixes_files(earlier) || residency_mixes_files(later),
        .is_comparable = earlier->is_from_core == later->is_from_core,
    };
}

void growth_list_free(growth_list *growth)
{
    VECTOR_EACH(entry, growth)
        vector_free(&entry->blame.path.steps);
    vector_free(growth);
}

struct growth growth_total(const growth_list *growth)
{
    struct growth total = {0};
    VECTOR_EACH(entry, growth) {
        tally_add(&total.before, entry->before);
        tally_add(&total.after, entry->after);
    }
    return total;
}
