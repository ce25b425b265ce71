// Aligned columns of text.
#ifndef INSPECTOR_CLI_RENDER_TABLE_H
#define INSPECTOR_CLI_RENDER_TABLE_H

#include "inspector/cli/output/output.h"
#include "support/text.h"

enum {
    MAX_COLUMNS = 12
};

struct table {
    const struct output *output;
    uint64_t rows;
    bool has_heading; // among the pending lines
    text_buffer pending;
    size_t widths[MAX_COLUMNS];
    bool is_right_aligned[MAX_COLUMNS];
};

// `headings` are separated by tabs; one that starts with '>' is aligned to the right. If they are
// all empty, the table has no heading.
struct table table_begin(const struct output *output, const char *headings);
// Cells are separated by tabs, which names from the target never hold.
void table_row(struct table *table, const char *format, ...) PRINTF_LIKE(2);
// Writes the table unless it is empty, and says how many of `total` rows were left out.
void table_end(struct table *table, uint64_t total);

#endif
