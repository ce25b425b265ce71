// What is wrong with a process. A wrong accusation costs the reader more than a missed one, so each
// examiner speaks only when the evidence is strong. What a healthy program may show too is a note.
#ifndef INSPECTOR_ANALYSIS_FINDINGS_DIAGNOSIS_H
#define INSPECTOR_ANALYSIS_FINDINGS_DIAGNOSIS_H

#include "inspector/analysis/capture/capture.h"
#include "inspector/analysis/leaks/holder_growth.h"
#include "inspector/analysis/leaks/interval.h"
#include "inspector/analysis/leaks/suspects.h"
#include "inspector/analysis/roots/pins.h"

// Worst first. The examiner of each kind declares the struct that is its subject.
enum finding_kind {
    FINDING_CRASH,
    FINDING_EXCEPTION,
    FINDING_OUT_OF_MEMORY,
    FINDING_DEADLOCK,
    FINDING_BLOCKED_CONTEXT,
    FINDING_ASYNC_DEADLOCK,
    FINDING_POSSIBLE_DEADLOCK,
    FINDING_STUCK_COLLECTION,
    FINDING_SPIN,
    FINDING_DESCRIPTORS,
    FINDING_STALL,
    FINDING_BLOCKED_CHILD,
    FINDING_NO_CONNECTION,
    FINDING_LOST_SIGNAL,
    FINDING_STARVED_POOL,
    FINDING_BLOCKED_FINALIZER,
    FINDING_CONTENTION,
    FINDING_EXCEPTIONS,
    FINDING_THREADS,
    FINDING_LEAK,
    FINDING_DOMAINS,
    FINDING_ASSEMBLIES,
    FINDING_NATIVE,
    FINDING_PINS,
    FINDING_WASTE,
    // These are only ever notes.
    FINDING_BUSY,
    FINDING_MAIN_RETURNED,
    FINDING_AWAITED_SIGNALS,
    FINDING_KIND_COUNT,
};

// As in JSON and in budgets. Several kinds may have one name.
const char *finding_kind_name(enum finding_kind kind);

typedef uint64_t kind_set;
#define KIND(name) ((kind_set)1 << FINDING_##name)

static inline bool kinds_have(kind_set kinds, enum finding_kind kind)
{
    return kinds >> kind & 1;
}

struct finding {
    enum finding_kind kind;
    const void *subject;
    size_t number; // in the order of finding
    bool is_note;
};

typedef VECTOR(struct finding) finding_list;

// Kinds of trouble that the target may have without a finding to say so.
struct unchecked {
    kind_set kinds;
    enum heap_part lacking; // the reason, or else 0
    const char *reason;     // "a core does not show processor time"
};

// What is left of the first of two looks. Its objects are gone before the second is taken.
struct earlier_look {
    const struct heap *heap;  // NULL if there is one look; all but the objects' bytes can be read
    struct interval interval; // to the later look, which is of the same run
    struct holder_growth growth;
    struct destroyed destroyed;           // only its counts can be read
    const void *kept[FINDING_KIND_COUNT]; // see diagnosis_keep
};

// Zero-initialise, and free it even if making it fails.
struct diagnosis {
    struct inspection *inspection;
    struct earlier_look earlier;

    finding_list findings, notes; // by kind
    VECTOR(struct unchecked) unchecked;
    kind_set examined;
    struct arena arena; // for the subjects

    // Worked out before any examiner runs, as are the inspection's graph and retention.
    struct destroyed destroyed;
    suspect_list suspects;
    struct pins pins;
};

extern const struct plan DIAGNOSIS_PLAN;

// Takes what the examiners need from the first of two looks, and drops its graph. Its heap must
// outlive the diagnosis.
bool diagnosis_remember(struct inspection *earlier, struct diagnosis *diagnosis,
                        struct error *error);
bool diagnosis_make(struct inspection *inspection, struct diagnosis *diagnosis,
                    struct error *error);
void diagnosis_free(struct diagnosis *diagnosis);

// An examiner adds what it finds, worst first. They run in the order of their table.
typedef bool examiner(struct diagnosis *diagnosis, struct error *error);

// Both copy `size` bytes of the subject.
void diagnosis_add(struct diagnosis *diagnosis, enum finding_kind kind, const void *subject,
                   size_t size);
void diagnosis_note(struct diagnosis *diagnosis, enum finding_kind kind, const void *subject,
                    size_t size);
// Makes a note of a finding that another explains. It stays in `findings` until all have run.
static inline void finding_demote(struct finding *finding)
{
    finding->is_note = true;
}
// Whether an examiner that ran before has a finding of one of the kinds.
bool diagnosis_has(const struct diagnosis *diagnosis, kind_set kinds);
// `reason` must outlive the diagnosis.
void diagnosis_skip(struct diagnosis *diagnosis, kind_set kinds, const char *reason);

// Copies `size` bytes to `earlier.kept[kind]`. What they point to belongs in the diagnosis's arena.
void diagnosis_keep(struct diagnosis *diagnosis, enum finding_kind kind, const void *tally,
                    size_t size);

#endif
