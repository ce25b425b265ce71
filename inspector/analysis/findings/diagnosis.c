#include "inspector/analysis/findings/diagnosis.h"

#include "inspector/analysis/findings/crash_findings.h"
#include "inspector/analysis/findings/hang_findings.h"
#include "inspector/analysis/findings/leak_findings.h"
#include "inspector/analysis/findings/limit_findings.h"
#include "inspector/analysis/findings/memory_findings.h"
#include "inspector/analysis/findings/native_findings.h"
#include "inspector/analysis/findings/processor_findings.h"
#include "inspector/analysis/findings/waste_finding.h"
#include "support/parallel.h"

const struct plan DIAGNOSIS_PLAN = {
    .parts = PARTS_FOR_GRAPH | PART_AREAS | PART_NATIVE | PART_DESCRIPTORS | PART_DOMAINS |
             PART_WAITS | PART_ACTIVITY,
    .extent = EXTENT_GRAPH,
    .prepare = gc_handles_prepare,
    .least_malloc = LEAST_NATIVE_CAUSE,
};

static const struct examiner_row {
    examiner *examine;
    kind_set kinds;
    unsigned needs; // the parts without which it is not run, and its kinds are unchecked
    // Runs on the first of two looks, which has its graph, to call diagnosis_keep. May be NULL.
    examiner *remember;
} EXAMINERS[] = {
    {examine_crashes, .kinds = KIND(CRASH) | KIND(EXCEPTION), .needs = PART_WAITS},
    {examine_hangs, .needs = PART_WAITS,
     .kinds = KIND(DEADLOCK) | KIND(BLOCKED_CONTEXT) | KIND(POSSIBLE_DEADLOCK) |
              KIND(STUCK_COLLECTION) | KIND(STARVED_POOL) | KIND(BLOCKED_FINALIZER) |
              KIND(ASYNC_DEADLOCK) | KIND(STALL) | KIND(BLOCKED_CHILD) | KIND(NO_CONNECTION) |
              KIND(LOST_SIGNAL) | KIND(CONTENTION) | KIND(MAIN_RETURNED) | KIND(AWAITED_SIGNALS)},
    {examine_spins, .kinds = KIND(SPIN), .needs = PART_WAITS},
    {examine_exception_storm, .kinds = KIND(EXCEPTIONS), .needs = PART_WAITS},
    {examine_busy_threads, .kinds = KIND(BUSY), .needs = PART_WAITS},
    {examine_memory_limits, .kinds = KIND(OUT_OF_MEMORY)},
    {examine_descriptors, .kinds = KIND(DESCRIPTORS)},
    {examine_thread_groups, .kinds = KIND(THREADS)},
    {examine_assemblies, .kinds = KIND(ASSEMBLIES), .needs = PART_DOMAINS},
    {examine_leaks, .kinds = KIND(LEAK), .remember = remember_leaks},
    {examine_domains, .kinds = KIND(DOMAINS), .needs = PART_DOMAINS},
    {examine_native_memory, .kinds = KIND(NATIVE), .remember = remember_native_memory},
    {examine_pins, .kinds = KIND(PINS)},
    {examine_waste, .kinds = KIND(WASTE)},
};

const char *finding_kind_name(enum finding_kind kind)
{
    static const char *const NAMES[FINDING_KIND_COUNT] = {
        [FINDING_CRASH] = "crash",
        [FINDING_EXCEPTION] = "exception",
        [FINDING_OUT_OF_MEMORY] = "out-of-memory",
        [FINDING_DEADLOCK] = "deadlock",
        [FINDING_BLOCKED_CONTEXT] = "deadlock",
        [FINDING_ASYNC_DEADLOCK] = "deadlock",
        [FINDING_POSSIBLE_DEADLOCK] = "stall",
        [FINDING_STUCK_COLLECTION] = "stuck-collection",
        [FINDING_SPIN] = "spin",
        [FINDING_DESCRIPTORS] = "descriptors",
        [FINDING_STALL] = "stall",
        [FINDING_BLOCKED_CHILD] = "stall",
        [FINDING_NO_CONNECTION] = "stall",
        [FINDING_LOST_SIGNAL] = "stall",
        [FINDING_STARVED_POOL] = "starved-pool",
        [FINDING_BLOCKED_FINALIZER] = "blocked-finalizer",
        [FINDING_CONTENTION] = "contention",
        [FINDING_EXCEPTIONS] = "exceptions",
        [FINDING_THREADS] = "threads",
        [FINDING_LEAK] = "leak",
        [FINDING_DOMAINS] = "leak",
        [FINDING_ASSEMBLIES] = "assemblies",
        [FINDING_NATIVE] = "native",
        [FINDING_PINS] = "pins",
        [FINDING_WASTE] = "waste",
        [FINDING_BUSY] = "busy",
        [FINDING_MAIN_RETURNED] = "main-returned",
        [FINDING_AWAITED_SIGNALS] = "waiting",
    };
    return NAMES[kind];
}

void diagnosis_add(struct diagnosis *diagnosis, enum finding_kind kind, const void *subject,
                   size_t size)
{
    vector_push(&diagnosis->findings,
                (struct finding){kind, arena_copy(&diagnosis->arena, subject, 1, size),
                                 .number = diagnosis->findings.count});
}

void diagnosis_note(struct diagnosis *diagnosis, enum finding_kind kind, const void *subject,
                    size_t size)
{
    diagnosis_add(diagnosis, kind, subject, size);
    finding_demote(&diagnosis->findings.items[diagnosis->findings.count - 1]);
}

bool diagnosis_has(const struct diagnosis *diagnosis, kind_set kinds)
{
    VECTOR_EACH(finding, &diagnosis->findings)
        if (!finding->is_note && kinds_have(kinds, finding->kind))
            return true;
    return false;
}

void diagnosis_skip(struct diagnosis *diagnosis, kind_set kinds, const char *reason)
{
    vector_push(&diagnosis->unchecked, (struct unchecked){kinds, .reason = reason});
}

void diagnosis_keep(struct diagnosis *diagnosis, enum finding_kind kind, const void *tally,
                    size_t size)
{
    diagnosis->earlier.kept[kind] = arena_copy(&diagnosis->arena, tally, 1, size);
}

bool diagnosis_remember(struct inspection *earlier, struct diagnosis *diagnosis,
                        struct error *error)
{
    diagnosis->inspection = earlier;
    if (!inspection_graph(earlier, error))
        return false;
    for (const struct examiner_row *row = EXAMINERS; row < EXAMINERS + COUNT_OF(EXAMINERS); row++)
        if (row->remember && !(earlier->heap->lacks & row->needs) &&
            !row->remember(diagnosis, error))
            return false;
    diagnosis->earlier.heap = earlier->heap;
    return destroyed_find(earlier, &diagnosis->earlier.destroyed, error) &&
           holder_growth_add(&diagnosis->earlier.growth, earlier, error);
}

// What the runtime does not have cannot go wrong, so it is neither examined nor unchecked.
static bool examine(struct diagnosis *diagnosis, const struct examiner_row *row,
                    struct error *error)
{
    const struct heap *heap = diagnosis->inspection->heap;
    unsigned lacking = heap->lacks & row->needs;
    if (!lacking) {
        diagnosis->examined |= row->kinds;
        return row->examine(diagnosis, error);
    }
    enum heap_part part = lacking & -lacking;
    if (heap_lack_of(heap, part) == LACK_IN_RUNTIME)
        return true;
    VECTOR_EACH(unchecked, &diagnosis->unchecked) {
        if (unchecked->lacking == part) {
            unchecked->kinds |= row->kinds;
            return true;
        }
    }
    vector_push(&diagnosis->unchecked, (struct unchecked){row->kinds, .lacking = part});
    return true;
}

COMPARATOR(compare_findings, struct finding, ASCENDING(kind) || ASCENDING(number))

static void set_notes_apart(struct diagnosis *diagnosis)
{
    finding_list all = diagnosis->findings;
    diagnosis->findings = (finding_list){0};
    vector_sort(&all, compare_findings);
    VECTOR_EACH(finding, &all)
        vector_push(finding->is_note ? &diagnosis->notes : &diagnosis->findings, *finding);
    vector_free(&all);
}

bool diagnosis_make(struct inspection *inspection, struct diagnosis *diagnosis, struct error *error)
{
    diagnosis->inspection = inspection;
    struct earlier_look *earlier = &diagnosis->earlier;
    if (earlier->heap) {
        earlier->interval = interval_between(earlier->heap, inspection->heap);
        if (!holder_growth_finish(&earlier->growth, inspection, error))
            return false;
    }
    progress_set_task("looking for leak suspects");
    bool succeeded = suspects_find(inspection, &diagnosis->suspects, error) &&
                     destroyed_find(inspection, &diagnosis->destroyed, error);
    if (succeeded && earlier->heap)
        destroyed_compare(&diagnosis->destroyed, &earlier->destroyed);
    if (succeeded)
        suspects_add_destroyed(inspection->graph, &diagnosis->destroyed, &diagnosis->suspects);
    progress_set_task("looking for faults");
    if (succeeded)
        diagnosis->pins = pins_find(inspection->heap_bytes);
    for (size_t i = 0; succeeded && i < COUNT_OF(EXAMINERS); i++)
        succeeded = examine(diagnosis, &EXAMINERS[i], error) && progress_advance(0, error);
    progress_set_task(NULL);
    if (!succeeded)
        return false;
    VECTOR_EACH(unchecked, &diagnosis->unchecked)
        diagnosis->examined &= ~unchecked->kinds;
    set_notes_apart(diagnosis);
    return true;
}

void diagnosis_free(struct diagnosis *diagnosis)
{
    vector_free(&diagnosis->findings);
    vector_free(&diagnosis->notes);
    vector_free(&diagnosis->unchecked);
    holder_growth_free(&diagnosis->earlier.growth);
    arena_free(&diagnosis->arena);
    suspects_free(&diagnosis->suspects);
    destroyed_free(&diagnosis->destroyed);
    destroyed_free(&diagnosis->earlier.destroyed);
    pins_free(&diagnosis->pins);
}
