// The prompt: line editing, history and completion.
#ifndef INSPECTOR_CLI_SHELL_EDITOR_H
#define INSPECTOR_CLI_SHELL_EDITOR_H

#include "inspector/cli/session.h"

struct editor;

// Classes and expressions are completed from the session's current copy.
struct editor *editor_open(struct session *session);
void editor_close(struct editor *editor);

// The line lasts until the next call. It is empty after Ctrl-C, and NULL at the end of the input.
const char *editor_read(struct editor *editor);

#endif
