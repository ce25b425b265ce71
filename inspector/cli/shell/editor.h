// The prompt: line editing, history and completion.
#ifndef INSPECTOR_CLI_SHELL_EDITOR_H
#define INSPECTOR_CLI_SHELL_EDITOR_H

#include "inspector/cli/session.h"
#include "support/text.h"

struct editor;

// Classes and expressions are completed from the session's current copy.
struct editor *editor_open(struct session *session);
void editor_close(struct editor *editor);

// The line lasts until the next call. It is empty after Ctrl-C, and NULL at the end of the input.
const char *editor_read(struct editor *editor);

// What the last word of a line could become.
struct completion {
    string_list candidates; // sorted; one that ends in '/', '(' or ')' is only the start of a word
    bool are_expressions;   // which can all go on
};

// `words` ends with the one being typed, which may be empty. Names come from the session's copy.
struct completion complete_word(const string_list *words, struct session *session);
// The same for the file that an answer is sent to.
struct completion complete_file(const char *typed);

#endif
