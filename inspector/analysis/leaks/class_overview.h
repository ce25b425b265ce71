// Every class with its garbage, its live objects, what they retain, and how most of them are held.
#ifndef INSPECTOR_ANALYSIS_LEAKS_CLASS_OVERVIEW_H
#define INSPECTOR_ANALYSIS_LEAKS_CLASS_OVERVIEW_H

#include "inspector/analysis/blame/path_tree.h"
#include "inspector/analysis/inspection/inspection.h"

enum {
    SHAPES_OF_CLASS = 3
};

struct class_overview_row {
    const char *name;
    struct tally all, live;
    uint64_t retained;
    uint32_t shapes[SHAPES_OF_CLASS]; // in `owners`, those with the most bytes; then NO_SHAPE
};

struct class_overview {
    VECTOR(struct class_overview_row) rows; // the weightiest first, by own or by retained bytes
    struct class_overview_row total;
    struct path_tree owners; // of the whole live heap
};

// The caller frees it even if this fails.
bool class_overview_make(struct inspection *inspection, struct class_overview *overview,
                         struct error *error);
void class_overview_free(struct class_overview *overview);

#endif
