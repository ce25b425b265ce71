// Destroyed Unity objects, in words for people and in JSON.
#ifndef INSPECTOR_CLI_RENDER_DESTROYED_H
#define INSPECTOR_CLI_RENDER_DESTROYED_H

#include "inspector/cli/render/blame.h"

// The sentence that says how many there are, and what holds them.
void append_destroyed(text_buffer *text, const struct graph *graph,
                      const struct destroyed_holder *holder);
// What they are, and what they keep alive. `whole` is all that their holder does, or 0.
void add_destroyed_evidence(sentence_list *sentences, const struct graph *graph,
                            const struct destroyed_holder *holder, uint64_t whole);
void add_destroyed_advice(sentence_list *sentences, const struct destroyed_holder *holder);

// The section `destroyed`, with a row for each holder; nothing unless the program is Unity's.
void show_destroyed(const struct call *call, const struct destroyed *destroyed);

#endif
