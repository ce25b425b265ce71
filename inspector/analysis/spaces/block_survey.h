// The major heap's blocks, one by one and summed by slot size, and the large objects.
#ifndef INSPECTOR_ANALYSIS_SPACES_BLOCK_SURVEY_H
#define INSPECTOR_ANALYSIS_SPACES_BLOCK_SURVEY_H

#include "inspector/analysis/walk/census.h"

struct size_class {
    uint64_t slot_size, blocks, slots, used;
    uint64_t pinned, unswept; // blocks
};

struct surveyed_block {
    address_t address;
    uint32_t slot_size, slots, used;
    bool is_pinned, has_references, has_pinned, is_to_space, is_swept;
};

struct block_survey {
    VECTOR(struct size_class) size_classes; // most blocks first
    VECTOR(struct surveyed_block) blocks;   // by address, without the damaged ones
    object_list large;                      // largest first
};

struct block_survey block_survey_take(const struct heap *heap, const struct census *census);
void block_survey_free(struct block_survey *survey);

#endif
