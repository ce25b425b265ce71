// The thresholds here are stated in pinspect(1).
#include "inspector/analysis/findings/native_findings.h"

#include "inspector/analysis/spaces/residency.h"

enum {
    MIB = 1 << 20,
    NOTABLE = 64 * MIB,
    LARGE = 128 * MIB,
    HUGE = 192 * MIB,
    LEAST_OWNERS = 10,
    LEAST_ALIKE = 100, // blocks of one size
    LEAST_SHARE = 8,   // of the memory, mapped files aside: one part in this many
};

// One look cannot tell a leak from a cache, so the weaker the pattern, the more it takes.
static bool is_excessive(const struct native_cause *cause, uint64_t anonymous)
{
    const struct native_owner *owner = &cause->owner;
    const struct native_tally *alike = &cause->commonest.tally;
    // No size is too much for an engine's scenes and assets.
    if (cause->kind == CAUSE_ENGINE || cause->resident < anonymous / LEAST_SHARE)
        return false;
    // A few large buffers are a design; what collects behind one handle may not be.
    if (cause->kind == CAUSE_OWNER)
        return owner->count >= LEAST_OWNERS || owner->state == OWNER_FINALIZABLE ||
               (cause->resident >= HUGE && owner->indirect >= owner->bytes / 2);
    if (cause->kind == CAUSE_UNOWNED)
        return cause->resident >= LARGE ||
               (cause->resident >= NOTABLE && alike->count >= LEAST_ALIKE &&
                alike->resident >= cause->resident / 2);
    return cause->resident >= HUGE && cause->resident >= anonymous / 2;
}

static bool is_finding(const struct diagnosis *diagnosis, const struct native_cause *cause,
                       uint64_t anonymous)
{
    // Each assembly also has tables from malloc that are in no pool.
    const struct native_memory *native = &diagnosis->inspection->heap->native;
    bool may_be_runtime =
        cause->kind == CAUSE_RUNTIME || cause->kind == CAUSE_UNKNOWN ||
        ((cause->kind == CAUSE_UNOWNED || cause->kind == CAUSE_ENGINE) &&
         native_kind(native, USE_POOLS).resident >= cause->resident / LEAST_SHARE);
    if (may_be_runtime && diagnosis_has(diagnosis, KIND(DOMAINS) | KIND(ASSEMBLIES)))
        return false;
    if (!cause->is_compared)
        return is_excessive(cause, anonymous);
    // The runtime's own memory grows in any program that is warming up.
    return cause->grown >= MIB && (is_excessive(cause, anonymous) ||
                                   (cause->grown >= LEAST_NATIVE_GROWTH &&
                                    cause->kind != CAUSE_RUNTIME && cause->kind != CAUSE_FREE));
}

static uint64_t native_bytes(const struct diagnosis *diagnosis)
{
    return residency_native(residency_measure(diagnosis->inspection->heap));
}

bool remember_native_memory(struct diagnosis *diagnosis, struct error *error)
{
    struct native_causes causes;
    if (!native_causes_find(diagnosis->inspection, &causes, error))
        return false;
    diagnosis_keep(diagnosis, FINDING_NATIVE, &causes, sizeof causes);
    return true;
}

bool examine_native_memory(struct diagnosis *diagnosis, struct error *error)
{
    struct native_causes causes;
    if (native_bytes(diagnosis) < LEAST_NATIVE_CAUSE)
        return true;
    if (!native_causes_find(diagnosis->inspection, &causes, error))
        return false;
    if (diagnosis->earlier.kept[FINDING_NATIVE])
        native_causes_compare(&causes, diagnosis->earlier.kept[FINDING_NATIVE]);
    // Files come and go with the kernel's cache, and must neither raise the alarm nor hide it.
    const struct residency *residency = &causes.heap->residency;
    uint64_t anonymous = excess(residency->total, residency->files);
    for (struct native_cause *cause = causes.items; cause < causes.items + causes.count; cause++) {
        if (cause->resident >= LEAST_NATIVE_CAUSE && is_finding(diagnosis, cause, anonymous))
            diagnosis_add(diagnosis, FINDING_NATIVE, cause, sizeof *cause);
        else if (cause->resident >= (cause->kind == CAUSE_ENGINE ? LEAST_NATIVE_CAUSE : NOTABLE))
            diagnosis_note(diagnosis, FINDING_NATIVE, cause, sizeof *cause);
    }
    return true;
}
