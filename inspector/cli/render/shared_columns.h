// Columns that several commands have, each named after the struct that is its row.
#ifndef INSPECTOR_CLI_RENDER_SHARED_COLUMNS_H
#define INSPECTOR_CLI_RENDER_SHARED_COLUMNS_H

#include "inspector/analysis/roots/pins.h"
#include "inspector/cli/render/columns.h"
#include "inspector/cli/render/describe.h"

extern const struct column OBJECT_COLUMNS[];
extern const struct column PINNED_OBJECT_COLUMNS[]; // of a struct object, with its generation
extern const struct column PIN_CAUSE_COLUMNS[];

// An object's address and class, as one cell of text.
struct cell object_cell(const struct object *object, struct cell_context *context);

// A table of class_tally rows, with each one's share of their sum.
void render_classes(const struct call *call, const char *key, const class_tally_list *classes);
// In JSON, {count, bytes} under `key`.
void render_tally(const struct call *call, const char *key, struct tally tally);

#endif
