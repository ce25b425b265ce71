// What a command is asked about: an address, a shortcut such as $3, or an expression.
#ifndef INSPECTOR_CLI_SUBJECT_H
#define INSPECTOR_CLI_SUBJECT_H

#include "inspector/analysis/expressions/expression.h"
#include "inspector/cli/call.h"

// Free the expression whatever this returns.
bool subject_parse(struct call *call, const char *text, struct expression *subject);
// What the inspection must read for it, apart from the roots.
unsigned subject_parts(const struct expression *subject);
bool subject_value(struct call *call, const struct expression *subject, struct value *value);
// The same, but it must be an object.
bool subject_object(struct call *call, const struct expression *subject, struct value *object);

// Builds the graph, and finds the object that `text` names. If `may_be_class` and the text names no
// static, or is the name of a class too, the node is NO_NODE.
bool call_find_node(struct call *call, const char *text, bool may_be_class, node_t *node);

// `answer` first runs as a dry run, with its output thrown away, and then for real.
typedef bool values_answer(struct call *call, void *context);
bool call_answer_from_values(struct call *call, unsigned parts, values_answer *answer,
                             void *context);

#endif
