// Budgets as conditions to wait for, and the rationing of the pauses that they take.
#ifndef INSPECTOR_ANALYSIS_MONITOR_TRIGGERS_H
#define INSPECTOR_ANALYSIS_MONITOR_TRIGGERS_H

#include "inspector/analysis/findings/checks.h"
#include "inspector/analysis/monitor/samples.h"

struct trigger {
    const char *text;
    struct budget budget;
    bool is_true, was_ever_false;
    bool is_pending; // it has become true, and that is not saved yet
    bool was_tried;  // a save was, at some time
    int64_t value;   // when it last became true
};

typedef VECTOR(struct trigger) trigger_list;

bool trigger_needs_pause(const struct trigger *trigger);
// Updates those that need no pause. An estimate that would fire one is confirmed first.
void triggers_see_sample(trigger_list *triggers, struct sample_source *source,
                         struct sample *sample);
// For the others. False if there are none.
bool triggers_plan(const trigger_list *triggers, struct plan *plan);
bool trigger_see_heap(struct trigger *trigger, struct class_pattern classes,
                      struct inspection *inspection, struct error *error);

// Whether the stacks of a process that is exiting show a crash. Needs PART_WAITS.
bool is_exit_a_crash(const struct heap *heap);

// Keeps the target's time paused under 1%. Zero-initialise.
struct pause_ration {
    double free_at_ms;
};

void pause_ration_spend(struct pause_ration *ration, double pause_ms);
bool pause_ration_allows(const struct pause_ration *ration);

#endif
