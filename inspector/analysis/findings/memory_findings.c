// The thresholds here are stated in pinspect(1).
#include "inspector/analysis/findings/memory_findings.h"

enum {
    PINNED_SHARE = 10, // of the nursery: one part in this many
};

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
