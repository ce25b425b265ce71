// Holders, leak patterns and suspects, in words for people and in JSON.
#ifndef INSPECTOR_CLI_RENDER_BLAME_H
#define INSPECTOR_CLI_RENDER_BLAME_H

#include "inspector/analysis/leaks/interval.h"
#include "inspector/analysis/leaks/suspects.h"
#include "inspector/cli/render/explain.h"

// The field to fix: "static Shop.Program.prices.Changed".
void append_holder(text_buffer *text, const struct graph *graph, const struct blame *blame);

// What a table calls the objects that belong to no assembly of the program's.
#define NO_ASSEMBLY_WORDS "(none: the framework's own, and what only stacks or handles hold)"
// "Cheats.Log.lines [Cheats]"; `assembly` may be NULL.
void append_with_assembly(text_buffer *text, const char *holder, const char *assembly);

// "1.2 s" or "3 h 20 min"; empty if the time is unknown.
struct label label_interval(struct interval interval);
// In seconds, or null.
void emit_interval(struct emitter *json, const char *key, struct interval interval);

typedef VECTOR(text_buffer) sentence_list;

// Each starts a sentence, which may be added to until the next one starts.
text_buffer *new_sentence(sentence_list *sentences);
text_buffer *add_sentence(sentence_list *sentences, const char *format, ...) PRINTF_LIKE(2);
void sentences_free(sentence_list *sentences);
// Adds `text` to the JSON object that is open, or prints a numbered paragraph, with a line to each
// sentence. Number 0 is a dash. Frees the list.
void show_sentences(const struct call *call, size_t number, sentence_list *sentences);

// What the pattern is, and what to do about it; nothing if it is unknown.
void add_advice(sentence_list *sentences, enum leak_pattern pattern);
// Names the assembly that the memory belongs to, unless that is NULL.
void add_assembly(sentence_list *sentences, const struct blame *blame, const char *assembly);
// What is inside, the program's own class, the holders that must let go too, and the advice.
void add_evidence(sentence_list *sentences, const struct graph *graph,
                  const struct suspect *suspect);
// What the suspect is and what holds it, and then the evidence.
sentence_list describe_suspect(const struct inspection *inspection, const struct suspect *suspect);

// Adds `holder`, `pattern` and the path to the JSON object that is open, or prints the path.
void show_blame(const struct call *call, const struct blame *blame, const char *indent);
// The same, and then the suspect's `co_holders`.
void show_suspect_paths(const struct call *call, const struct suspect *suspect, const char *indent);

#endif
