#include "inspector/analysis/findings/diagnosis.h"

#include "inspector/analysis/findings/crash_findings.h"
#include "inspector/analysis/findings/hang_findings.h"
#include "inspector/analysis/findings/memory_findings.h"
#include "inspector/analysis/findings/waste_finding.h"

const struct plan DIAGNOSIS_PLAN = {
    .parts = PARTS_FOR_GRAPH | PART_AREAS | PART_DOMAINS | PART_WAITS,
    .extent = EXTENT_GRAPH,
};

static examiner *const EXAMINERS[] = {
    examine_crashes,       examine_hangs, examine_leaks, examine_domains,
    examine_native_memory, examine_pins,  examine_waste,
};

void diagnosis_add(struct diagnosis *diagnosis, enum finding_kind kind, const void *subject,
                   size_t size)
{
    vector_push(&diagnosis->findings,
                (struct finding){kind, arena_copy(&diagnosis->arena, subject, 1, size),
                                 diagnosis->findings.count});
}

static int compare_findings(const void *a, const void *b)
{
    const struct finding *left = a, *right = b;
    int order = compare_u64(left->kind, right->kind);
    return order ? order : compare_u64(left->number, right->number);
}

bool diagnosis_make(struct inspection *inspection, struct diagnosis *diagnosis, struct error *error)
{
    *diagnosis = (struct diagnosis){.inspection = inspection};
    if (!suspects_find(inspection, &diagnosis->suspects, error))
        return false;
    diagnosis->pins = pins_find(inspection->heap_bytes);
    for (size_t i = 0; i < COUNT_OF(EXAMINERS); i++)
        if (!EXAMINERS[i](diagnosis, error))
            return false;
    vector_sort(&diagnosis->findings, compare_findings);
    return true;
}

void diagnosis_free(struct diagnosis *diagnosis)
{
    vector_free(&diagnosis->findings);
    arena_free(&diagnosis->arena);
    suspects_free(&diagnosis->suspects);
    pins_free(&diagnosis->pins);
}
