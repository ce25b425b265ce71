#include "target-runtime/src/collect/tracing.h"

struct tracing tenure_tracing;

static void leave_to_cards(uintptr_t item)
{
    char *address = (char *)(item & ~(uintptr_t)WORK_KIND_MASK);
    if ((item & WORK_KIND_MASK) == WORK_STRIPS) {
        for (struct strip_set set = strip_set_of(item); set.members;)
            dirty_strip(take_first_strip(&set));
    } else if (!is_young(address)) {
        dirty_cards(address,
                    address + ((item & WORK_KIND_MASK) == WORK_OBJECT ? size_of(address) : 1));
    }
}

void tenure_push_slowly(struct tracer *tracer, uintptr_t item)
{
    if (!__atomic_load_n(&tenure_tracing.overflowed, __ATOMIC_RELAXED) &&
        TABLE_HAS_ROOM(tracer->work)) {
        tracer->work.items[tracer->work.count++] = item;
        return;
    }
    leave_to_cards(item);
    __atomic_store_n(&tenure_tracing.overflowed, true, __ATOMIC_RELAXED);
}
