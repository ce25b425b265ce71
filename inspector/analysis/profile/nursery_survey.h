// How many bytes of each kind of object go into the nursery, found by reading it as it fills.
//
// Probes alone cannot tell. A hit takes ten times longer than a fast thread needs to fill a buffer,
// which hides its rate; and in a loop with a fixed pattern, the same object ends every buffer.
#ifndef INSPECTOR_ANALYSIS_PROFILE_NURSERY_SURVEY_H
#define INSPECTOR_ANALYSIS_PROFILE_NURSERY_SURVEY_H

#include "inspector/analysis/profile/site_table.h"

struct nursery_survey;

// NULL for a collector that needs none.
struct nursery_survey *nursery_survey_start(struct heap *heap, struct site_table *table);
// To be called every few milliseconds, with the reader's cache just dropped. True if collections
// come so fast that the next call should come sooner.
bool nursery_survey_poll(struct nursery_survey *survey);
// Completes `surveyed` in the table's kinds, and frees the survey.
void nursery_survey_finish(struct nursery_survey *survey);

#endif
