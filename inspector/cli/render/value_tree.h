// A value with its fields and items, as a debugger shows it.
// Each function needs call_values to have been called.
#ifndef INSPECTOR_CLI_RENDER_VALUE_TREE_H
#define INSPECTOR_CLI_RENDER_VALUE_TREE_H

#include "inspector/analysis/expressions/preview.h"
#include "inspector/cli/call.h"

enum {
    CHARACTERS_PER_ROW = 100
};

struct tree_options {
    uint64_t depth; // how many objects deep to show what is inside; 0 for none
    bool is_raw;    // by their fields, even the library's classes
    // The same, and nothing is followed. In text it is a table with offsets and types. In JSON a
    // reference is its address, and an array or a struct is only its contents.
    bool is_stored;
    bool cuts_text; // in JSON too, at CHARACTERS_PER_ROW for each row of --limit
};

// In JSON, under `key`. If it cuts a text, it adds `truncated` beside that key.
void emit_value_tree(const struct call *call, const char *key, struct value value,
                     struct tree_options options);
void print_value_tree(const struct call *call, struct value value, struct tree_options options);

// Adds `dimensions` for an array that keeps its bounds.
void emit_dimensions(const struct call *call, struct value array);

// Appends a value in one line: an object with its address, its class and a preview.
void append_value_line(const struct call *call, struct value value, text_buffer *text);

#endif
