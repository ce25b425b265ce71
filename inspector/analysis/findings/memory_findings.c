// The thresholds here are stated in pinspect(1).
#include "inspector/analysis/findings/memory_findings.h"

#include "inspector/analysis/findings/native_owners.h"
#include "inspector/analysis/spaces/residency.h"

enum {
    MIB = 1 << 20,
    LEAST_NATIVE_WITH_OWNERS = 64 * MIB,
    LEAST_NATIVE = 192 * MIB,
    PINNED_SHARE = 10, // of the nursery: one part in this many
};

bool examine_native_memory(struct diagnosis *diagnosis, struct error *error)
{
    const struct residency *residency = residency_measure(diagnosis->inspection->heap);
    struct native_excess excess = {residency_native(residency), .resident = residency->total};
    // Files come and go with the kernel's cache, and must neither raise the alarm nor hide it.
    uint64_t anonymous = residency->total - min_u64(residency->total, residency->files);
    if (excess.native < LEAST_NATIVE_WITH_OWNERS || 3 * excess.native < 2 * anonymous)
        return true;
    if (!native_owners_find(diagnosis->inspection, excess.native, &excess.owners, error))
        return false;
    if (excess.owners.name || excess.native >= LEAST_NATIVE)
        diagnosis_add(diagnosis, FINDING_NATIVE, &excess, sizeof excess);
    return true;
}

bool examine_pins(struct diagnosis *diagnosis, struct error *error)
{
    (void)error;
    const struct heap *heap = diagnosis->inspection->heap;
    struct pin_pressure pressure = {.fragmentation = pins_fragmentation(heap, &diagnosis->pins)};
    VECTOR_EACH(cause, &diagnosis->pins.causes)
        if (cause->young > (pressure.cause ? pressure.cause->young : 0))
            pressure.cause = cause;
    uint64_t lost = pressure.fragmentation.pinned.bytes + pressure.fragmentation.unusable.bytes;
    if (pressure.cause &&
        (heap->nursery.is_degraded || lost > range_size(heap->nursery.range) / PINNED_SHARE))
        diagnosis_add(diagnosis, FINDING_PINS, &pressure, sizeof pressure);
    return true;
}
