#include "inspector/analysis/leaks/growth.h"

#include "inspector/analysis/spaces/residency.h"

static int compare_growth(const void *a, const void *b)
{
    int64_t left = growth_in_bytes(a), right = growth_in_bytes(b);
    if (left != right)
        return left > right ? -1 : 1;
    return strcmp(((const struct growth *)a)->name, ((const struct growth *)b)->name);
}

void growth_list_sort(growth_list *growth)
{
    size_t kept = 0;
    VECTOR_EACH(entry, growth)
        if (growth_has_changed(entry))
            growth->items[kept++] = *entry;
    growth->count = kept;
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
    return (struct memory_growth){
        .resident = (int64_t)(later->total - earlier->total),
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
