#include "inspector/cli/findings/looks.h"

#include "inspector/cli/live.h"
#include "support/clock.h"
#include "support/parallel.h"

// An interrupt only ends the wait early.
static void wait_until(uint64_t deadline)
{
    struct interrupt_handlers handlers = live_catch_interrupts();
    for (uint64_t now; !progress_is_cancelled() && (now = clock_nanoseconds()) < deadline;)
        clock_sleep((long)min_u64(deadline - now, NANOSECONDS_PER_SECOND / 10));
    live_release_interrupts(&handlers);
}

static bool look_twice(struct call *call, struct plan plan, struct diagnosis *diagnosis)
{
    struct session *session = call->session;
    if (session->settings.core) {
        error_usage(call->error, "--seconds needs a running process");
        return error_remedy(call->error, "name an earlier snapshot or core with --baseline");
    }
    if (!call_inspect(call, DIAGNOSIS_PLAN))
        return false;
    uint64_t deadline =
        clock_nanoseconds() + call_number(call, "seconds", 0) * NANOSECONDS_PER_SECOND;
    struct inspection *first = call->inspection;
    if (!diagnosis_remember(first, diagnosis, call->error))
        return false;
    // The shell keeps both copies, for `diff`.
    if (!session->keeps_copy)
        inspection_drop_objects(first);
    wait_until(deadline);
    if (session->keeps_copy) {
        if (!session_refresh(session, call->error))
            return false;
        shortcuts_free(session->shortcuts);
    }
    call->compared = first;
    values_destroy(call->values);
    call->values = NULL;
    return call_inspect(call, plan);
}

static bool look(struct call *call, struct diagnosis *diagnosis)
{
    struct plan plan = DIAGNOSIS_PLAN;
    plan.needs |= PART_WAITS;
    const char *baseline = call_text(call, "baseline");
    if (baseline && call_has(call, "seconds"))
        return error_usage(call->error, "give either --seconds or --baseline, not both");
    if (call_has(call, "seconds"))
        return look_twice(call, plan, diagnosis);
    if (!baseline)
        return call_inspect(call, plan);
    return call_baseline(call, baseline, DIAGNOSIS_PLAN) &&
           diagnosis_remember(call->compared, diagnosis, call->error) && call_inspect(call, plan) &&
           interval_require(call->compared->heap, call->inspection->heap, call->error);
}

bool call_diagnose(struct call *call, struct diagnosis *diagnosis)
{
    *diagnosis = (struct diagnosis){0};
    return look(call, diagnosis) && diagnosis_make(call->inspection, diagnosis, call->error);
}
