#include "inspector/cli/render/table.h"

#include <stdarg.h>

enum {
    // A long table is written in pieces, so that it takes no memory to speak of.
    ROWS_PER_PIECE = 4096,
    // A longer cell pushes its own row out of line rather than all the others.
    MAX_COLUMN_WIDTH = 64,
};

static void add_line(struct table *table, const char *line)
{
    const char *cell = line;
    for (size_t column = 0; column < MAX_COLUMNS && cell[0]; column++) {
        size_t length = strcspn(cell, "\t"), width = text_width(cell, length);
        if (width <= MAX_COLUMN_WIDTH)
            table->widths[column] = max_u64(table->widths[column], width);
        cell += length + (cell[length] != '\0');
    }
    text_append(&table->pending, line, strlen(line) + 1);
}

static void write_line(const struct table *table, const char *cell, enum style style)
{
    text_buffer line = {0};
    for (size_t column = 0; column < MAX_COLUMNS && cell[0]; column++) {
        size_t length = strcspn(cell, "\t");
        int padding = excess(table->widths[column], text_width(cell, length));
        bool is_right = table->is_right_aligned[column];
        text_format(&line, "%*s%.*s%*s", is_right ? padding : 0, "", (int)length, cell,
                    (is_right ? 0 : padding) + 2, "");
        cell += length + (cell[length] != '\0');
    }
    while (line.count && line.items[line.count - 1] == ' ')
        line.items[--line.count] = '\0';
    output_row(table->output, style, "%s", text_string(&line));
    vector_free(&line);
}

static void write_pending(struct table *table)
{
    for (size_t at = 0; at < table->pending.count; at += strlen(table->pending.items + at) + 1) {
        write_line(table, table->pending.items + at,
                   table->has_heading ? STYLE_HEADING : STYLE_PLAIN);
        table->has_heading = false;
    }
    table->pending.count = 0;
}

struct table table_begin(const struct output *output, const char *headings)
{
    struct table table = {.output = output, .has_heading = headings[strspn(headings, ">\t")]};
    text_buffer line = {0};
    bool is_first = true; // of a heading's characters
    for (size_t column = 0; *headings && column < MAX_COLUMNS; headings++) {
        if (is_first && *headings == '>')
            table.is_right_aligned[column] = true;
        else
            text_append(&line, headings, 1);
        is_first = *headings == '\t';
        column += is_first;
    }
    if (table.has_heading)
        add_line(&table, text_string(&line));
    vector_free(&line);
    return table;
}

void table_row(struct table *table, const char *format, ...)
{
    text_buffer line = {0};
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&line, format, arguments);
    va_end(arguments);
    add_line(table, text_string(&line));
    vector_free(&line);
    if (++table->rows % ROWS_PER_PIECE == 0)
        write_pending(table);
}

void table_end(struct table *table, uint64_t total)
{
    if (table->rows)
        write_pending(table);
    vector_free(&table->pending);
    output_left_out(table->output, total);
}
