// The thresholds here are stated in pinspect(1).
#include "inspector/analysis/findings/memory_findings.h"

#include "inspector/analysis/findings/native_owners.h"
#include "inspector/analysis/spaces/residency.h"
#include "support/group.h"

enum {
    MIB = 1 << 20,
    LEAST_OBJECTS = 10,
    LEAST_REGISTRATIONS = 100,
    LEAST_DOMAINS = 8,
    LEAST_NATIVE_WITH_OWNERS = 64 * MIB,
    LEAST_NATIVE = 192 * MIB,
    PINNED_SHARE = 10, // of the nursery: one part in this many
};

static bool is_huge_object(const struct suspect *suspect)
{
    return suspect->objects < LEAST_OBJECTS && suspect->retained >= 32 * MIB;
}

// One look cannot tell a leak from a big cache, so the weaker the pattern, the more it must hold.
// `huge` is the size of all huge objects together.
static bool looks_like_leak(const struct suspect *suspect, uint64_t live, uint64_t huge)
{
    bool is_most = 2 * (is_huge_object(suspect) ? huge : suspect->retained) >= live;
    switch (suspect->blame.pattern) {
    case PATTERN_EVENT:
    case PATTERN_TIMERS:
    case PATTERN_CANCELLATION:
    case PATTERN_HANDLES:
        if (suspect->retained >= MIB && suspect->objects >= LEAST_REGISTRATIONS)
            return true;
        break;
    case PATTERN_THREAD:
        return is_most && suspect->retained >= 16 * MIB;
    case PATTERN_UNKNOWN:
        return is_most && suspect->retained >= 32 * MIB;
    default:
        break;
    }
    return (suspect->objects >= LEAST_OBJECTS || suspect->blame.pattern == PATTERN_COLLECTION) &&
           suspect->retained >= 4 * MIB;
}

bool examine_leaks(struct diagnosis *diagnosis, struct error *error)
{
    (void)error;
    uint64_t live = retained_bytes(diagnosis->inspection->retention, 0);
    // A blocked finalizer thread is the cause of its backlog, and has been reported already.
    bool is_backlog_explained = false;
    VECTOR_EACH(finding, &diagnosis->findings)
        is_backlog_explained |= finding->kind == FINDING_BLOCKED_FINALIZER;
    uint64_t huge = 0;
    VECTOR_EACH(suspect, &diagnosis->suspects)
        huge += is_huge_object(suspect) ? suspect->retained : 0;
    VECTOR_EACH(suspect, &diagnosis->suspects)
        if (looks_like_leak(suspect, live, huge) &&
            !(is_backlog_explained && suspect->blame.pattern == PATTERN_FINALIZERS))
            diagnosis_add(diagnosis, FINDING_LEAK, suspect, sizeof *suspect);
    return true;
}

// A host of many applications has many domains too, but each has loaded something else.
bool examine_domains(struct diagnosis *diagnosis, struct error *error)
{
    (void)error;
    VECTOR(struct domain_pile) piles = {0};
    struct map numbers = {0};
    VECTOR_EACH(domain, &diagnosis->inspection->heap->domains) {
        uint64_t key = 0;
        for (uint32_t i = 0; i < domain->assembly_count; i++)
            key += domain->assemblies[i].name ? hash_text(domain->assemblies[i].name) : 0;
        struct domain_pile *pile = vector_group(&piles, &numbers, key);
        *pile = (struct domain_pile){pile->count + 1, domain};
    }
    VECTOR_EACH(pile, &piles)
        if (pile->count >= LEAST_DOMAINS)
            diagnosis_add(diagnosis, FINDING_DOMAINS, pile, sizeof *pile);
    vector_free(&piles);
    map_free(&numbers);
    return true;
}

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
