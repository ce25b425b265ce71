// What is said about the parts that a heap lacks.
#ifndef INSPECTOR_CLI_LACKS_H
#define INSPECTOR_CLI_LACKS_H

#include "inspector/cli/call.h"

// For a part that the heap lacks: "a core", and "a core does not show ...".
const char *lack_source(const struct heap *heap, enum heap_part part);
const char *lack_in_words(struct heap *heap, enum heap_part part);

// Makes the answer partial for each of `parts` that exists in the runtime and not in the heap.
void call_note_lacks(struct call *call, unsigned parts);
// For a command that is all about one part. If the heap lacks it, the answer is a line that says
// so.
bool call_answer_if_lacking(struct call *call, enum heap_part part);

#endif
