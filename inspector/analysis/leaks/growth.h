// What has grown between two inspections. For whose it is, see holder_growth.h.
#ifndef INSPECTOR_ANALYSIS_LEAKS_GROWTH_H
#define INSPECTOR_ANALYSIS_LEAKS_GROWTH_H

#include "inspector/analysis/blame/blame.h"
#include "inspector/analysis/inspection/inspection.h"

struct growth {
    const char *name; // not owned
    struct tally before, after;
    struct blame blame; // in the later inspection; if there is none, its path has no root

    // The rest is only of a holder, and the first three of an assembly too.
    const char *assembly;       // that most of the change belongs to; may be NULL
    const struct tally *series; // at each inspection, the first and the last included
    uint32_t number;            // of its name
    bool is_passing;            // it is a stack, an async method or the class library's own
    struct {
        const char *name; // of the class that its path leads to
        uint64_t count;
        int64_t gained;
        bool is_users;
    } example;
};

typedef VECTOR(struct growth) growth_list;

static inline int64_t growth_in_count(const struct growth *growth)
{
    return (int64_t)(growth->after.count - growth->before.count);
}

static inline int64_t growth_in_bytes(const struct growth *growth)
{
    return (int64_t)(growth->after.bytes - growth->before.bytes);
}

static inline bool growth_has_changed(const struct growth *growth)
{
    return growth_in_count(growth) || growth_in_bytes(growth);
}

// Whether a holder went on growing up to the last of `count` inspections, unlike a cache that has
// filled. `milliseconds` has the time of each, or is NULL.
bool growth_is_steady(const struct growth *growth, const int64_t *milliseconds, size_t count);

// Drops what did not change, and puts the most growth in bytes first.
void growth_list_sort(growth_list *growth);
// Sorted so.
growth_list growth_by_class(const class_tally_list *before, const class_tally_list *after);
void growth_list_free(growth_list *growth);

struct memory_growth {
    int64_t resident, managed, native, files;
    bool has_files;     // both sides tell; otherwise `files` is 0
    bool mixes_files;   // one side has them in its native rest, so they are in `native`
    bool is_comparable; // a core holds other pages than the kernel counts as resident
};

// Needs PART_AREAS of both.
struct memory_growth growth_of_memory(struct inspection *before, struct inspection *after);

// The sum of the list.
struct growth growth_total(const growth_list *growth);

#endif
