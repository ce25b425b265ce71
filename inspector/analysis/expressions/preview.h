// Values in one line. All text here is fit for a terminal.
#ifndef INSPECTOR_ANALYSIS_EXPRESSIONS_PREVIEW_H
#define INSPECTOR_ANALYSIS_EXPRESSIONS_PREVIEW_H

#include "inspector/analysis/dotnet/values/view.h"

// Appends what a value holds, in about 80 characters, without its own class or address:
//     {Id = 17, Customer = "ann", Lines = List<Line>[3]}
//     [2] {["ann"] = Cart, ["bob"] = Cart}
void preview_append(struct values *values, struct value value, text_buffer *text);
// The same for the object at `address`, at a small cost that is the same for any target. False,
// with nothing appended, if that is not enough or there is no object. `values` serves nothing else.
bool preview_append_briefly(struct values *values, address_t address, text_buffer *text);

// Appends a dictionary's key as an expression takes it, with its brackets: ["ann"], [17], or for
// an object its address.
void preview_append_key(struct values *values, struct value key, text_buffer *text);
// The same for an index: [3], or in an array of several dimensions [1,0]. Where
// that would be taken for a key, it is items[3].
void append_item_index(struct values *values, const struct collection *collection, uint64_t index,
                       text_buffer *text);
// Appends a row of a hex dump: up to `width` bytes in hexadecimal, and then as ASCII.
void append_hex_row(const uint8_t *bytes, size_t count, size_t width, text_buffer *text);

// Appends the text of a view as C# would write it: a string or a character in its quotes.
void append_view_text(const struct view *view, const text_buffer *spelled, text_buffer *text);
// Appends a class's name without its namespaces: "List<Line>".
void append_short_class(const char *name, text_buffer *text);

#endif
