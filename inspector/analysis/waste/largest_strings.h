// The live strings that take the most memory, equal ones together.
#ifndef INSPECTOR_ANALYSIS_WASTE_LARGEST_STRINGS_H
#define INSPECTOR_ANALYSIS_WASTE_LARGEST_STRINGS_H

#include "inspector/analysis/inspection/inspection.h"

struct string_copies {
    uint64_t hash, bytes;
    uint32_t count;
    node_t node;
};

typedef VECTOR(struct string_copies) string_copies_list;

// Most bytes first. The caller frees the list even if this fails. Needs EXTENT_WHOLE.
bool largest_strings_find(struct inspection *inspection, string_copies_list *strings,
                          struct error *error);

#endif
