// What has grown between two inspections, and whose it is.
#ifndef INSPECTOR_ANALYSIS_BLAME_GROWTH_H
#define INSPECTOR_ANALYSIS_BLAME_GROWTH_H

#include "inspector/analysis/blame/blame.h"
#include "inspector/analysis/capture/inspection.h"

struct growth {
    const char *name; // belongs to one of the inspections
    struct tally before, after;
    struct blame blame; // of a root among the first few that grew; otherwise its path has no root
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

// Both leave out what did not change, and put the most growth in bytes first. The caller frees
// the list even if they fail.
bool growth_by_class(struct inspection *before, struct inspection *after, bool only_live,
                     growth_list *growth, struct error *error);
// Each live object is charged to the root of its owner's path; see ownership.h.
bool growth_by_root(struct inspection *before, struct inspection *after, growth_list *growth,
                    struct error *error);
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
