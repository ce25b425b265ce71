// Holders, leak patterns and suspects, in words for people and in JSON.
#ifndef INSPECTOR_CLI_RENDER_BLAME_H
#define INSPECTOR_CLI_RENDER_BLAME_H

#include "inspector/analysis/blame/suspects.h"
#include "inspector/cli/render/explain.h"

// The field to fix: "static Shop.Program.prices.Changed".
void append_holder(text_buffer *text, const struct graph *graph, const struct blame *blame);

// Each of these appends whole sentences, with a space in front unless `text` is empty.
void append_contents(text_buffer *text, const struct suspect *suspect);
// The program's own class, and the holders that must let go too.
void append_culprits(text_buffer *text, const struct graph *graph, const struct suspect *suspect);
// What the pattern is, and what to do about it; nothing if it is unknown.
void append_advice(text_buffer *text, enum leak_pattern pattern);
// All of those, after what the suspect is and what holds it.
void append_suspect(text_buffer *text, const struct inspection *inspection,
                    const struct suspect *suspect);

// The dead objects that may own native memory.
void append_native_owners(text_buffer *text, const struct class_tally *owners);

// Adds `holder`, `pattern` and the path to the JSON object that is open, or prints the path.
void show_blame(const struct call *call, const struct blame *blame, const char *indent);
// The same, and then the suspect's `co_holders`.
void show_suspect_paths(const struct call *call, const struct suspect *suspect, const char *indent);

// Prints a numbered paragraph, with a line to each sentence.
void print_numbered(const struct output *output, size_t number, const char *text);

// Starts a sentence.
void append_sentence(text_buffer *text, const char *format, ...) PRINTF_LIKE(2);

#endif
