#include "inspector/analysis/monitor/triggers.h"

#include "support/clock.h"

enum {
    RUN_PER_PAUSE = 200 // leaves room for a pause that is longer than the one before
};

static bool read_sample(const struct sample *sample, enum measure measure, uint64_t *value)
{
    const struct {
        enum measure measure;
        uint64_t value;
    } figures[] = {
        {MEASURE_RESIDENT, sample->resident}, {MEASURE_MANAGED, sample->managed},
        {MEASURE_NATIVE, sample->native},     {MEASURE_FILES, sample->files},
        {MEASURE_THREADS, sample->threads},   {MEASURE_DESCRIPTORS, sample->descriptors},
    };
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        *value = figures[i].value;
        if (figures[i].measure == measure)
            return true;
    }
    return false;
}

bool trigger_needs_pause(const struct trigger *trigger)
{
    return !read_sample(&(struct sample){0}, trigger->budget.measure, &(uint64_t){0});
}

static bool would_fire(const struct trigger *trigger, int64_t value)
{
    return !trigger->is_true && budget_allows(&trigger->budget, value);
}

static void see_value(struct trigger *trigger, int64_t value)
{
    if (would_fire(trigger, value)) {
        trigger->is_pending = true;
        trigger->value = value;
    }
    trigger->is_true = budget_allows(&trigger->budget, value);
    trigger->was_ever_false |= !trigger->is_true;
}

void triggers_see_sample(trigger_list *triggers, struct sample_source *source,
                         struct sample *sample)
{
    uint64_t value;
    VECTOR_EACH(trigger, triggers) {
        enum measure measure = trigger->budget.measure;
        if ((measure == MEASURE_MANAGED || measure == MEASURE_NATIVE) && !trigger->is_pending &&
            read_sample(sample, measure, &value) && would_fire(trigger, (int64_t)value))
            samples_confirm(source, sample);
    }
    VECTOR_EACH(trigger, triggers)
        if (read_sample(sample, trigger->budget.measure, &value))
            see_value(trigger, (int64_t)value);
}

bool triggers_plan(const trigger_list *triggers, struct plan *plan)
{
    bool is_needed = false;
    VECTOR_EACH(trigger, triggers) {
        if (!trigger_needs_pause(trigger))
            continue;
        is_needed = true;
        // Unlike a check, a trigger names no holders, and so can count without a copy.
        if (trigger->budget.measure != MEASURE_COUNT && trigger->budget.measure != MEASURE_BYTES)
            check_plan(&trigger->budget, false, plan);
        else if (plan->extent < EXTENT_CENSUS)
            plan->extent = EXTENT_CENSUS;
    }
    return is_needed;
}

bool trigger_see_heap(struct trigger *trigger, struct class_pattern classes,
                      struct inspection *inspection, struct error *error)
{
    // A check that every value meets only measures.
    struct check check = {.budget = trigger->budget, .classes = classes};
    check.budget.pattern = memory_format("%s", trigger->budget.pattern);
    check.budget.comparison = IS_LESS | IS_EQUAL | IS_GREATER;
    bool is_measured = checks_evaluate(&check, 1, inspection, NULL, error);
    if (is_measured)
        see_value(trigger, check.value);
    check_free(&check);
    return is_measured;
}

bool is_exit_a_crash(const struct heap *heap)
{
    VECTOR_EACH(thread, &heap->threads) {
        if (thread->fault.signal)
            return true;
        VECTOR_EACH(frame, &thread->frames)
            if (frame->role == FRAME_ROLE_REPORTS_UNHANDLED)
                return true;
    }
    return false;
}

void pause_ration_spend(struct pause_ration *ration, double pause_ms)
{
    double now = clock_milliseconds();
    ration->free_at_ms =
        (ration->free_at_ms > now ? ration->free_at_ms : now) + pause_ms * RUN_PER_PAUSE;
}

bool pause_ration_allows(const struct pause_ration *ration)
{
    return clock_milliseconds() >= ration->free_at_ms;
}
