#include "target-runtime/src/collect/filter.h"

TENURE_INLINE struct slot_group filter_weak(struct slot_run run, tenure_type type,
                                            enum slot_filter filter)
{
    if (type == TENURE_WEAK_REFERENCE)
        return tenure_heap.compressed ? filter_group(run, TENURE_REFERENCE, true, filter)
                                      : filter_group(run, TENURE_REFERENCE, false, filter);
    struct slot_group group = filter_group(run, TENURE_VALUE, false, filter);
    if (type == TENURE_EPHEMERON) {
        run.first += offsetof(tenure_ephemeron, value);
        run.end += offsetof(tenure_ephemeron, value);
        group.members |= filter_group(run, TENURE_VALUE, false, filter).members;
    }
    return group;
}

struct slot_group tenure_filter_weak(struct slot_run run, tenure_type type, enum slot_filter filter)
{
    if (filter == FILTER_YOUNG)
        return filter_weak(run, type, FILTER_YOUNG);
    return filter == FILTER_UNMARKED ? filter_weak(run, type, FILTER_UNMARKED)
                                     : filter_weak(run, type, FILTER_UNMARKED_OR_MOVING);
}
