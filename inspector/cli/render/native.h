// Native memory and its owners, in words.
#ifndef INSPECTOR_CLI_RENDER_NATIVE_H
#define INSPECTOR_CLI_RENDER_NATIVE_H

#include "inspector/analysis/leaks/native_causes.h"
#include "inspector/cli/render/blame.h"

const char *owner_state_name(unsigned state);
// Why malloc's blocks are unknown, or some are; NULL if none is. It is in the heap's arena.
const char *native_lack_in_words(struct heap *heap);

// Who or what has the memory, in one sentence.
void append_native_cause(text_buffer *text, const struct native_cause *cause);
// The evidence, and with `advises` what to do.
void add_native_evidence(sentence_list *sentences, struct heap *heap,
                         const struct native_cause *cause, bool advises);
// Adds `text` to the JSON object that is open, or prints all of those sentences.
void show_native_cause(const struct call *call, const struct native_cause *cause,
                       const char *indent);
// Says where the engine's memory is, if the program is Unity's.
void show_engine_share(const struct call *call, struct heap *heap);

#endif
