// GC handles with the objects that they name, one by one and by kind.
#ifndef INSPECTOR_ANALYSIS_ROOTS_HANDLE_SURVEY_H
#define INSPECTOR_ANALYSIS_ROOTS_HANDLE_SURVEY_H

#include "inspector/analysis/walk/census.h"

struct surveyed_handle {
    struct handle handle;
    struct object object; // its type is NULL if the handle names none
};

struct handle_group {
    enum handle_kind kind;
    uint64_t count, empty;
    class_tally_list classes;
};

struct handle_survey {
    VECTOR(struct surveyed_handle) handles;
    VECTOR(struct handle_group) kinds; // those that have handles, strongest first
};

// Lists the first `most` handles, and sums them all. Needs PART_ROOTS and PART_PINNING_ROOTS.
struct handle_survey handle_survey_take(struct heap_bytes *heap_bytes, uint64_t most);
void handle_survey_free(struct handle_survey *survey);

#endif
