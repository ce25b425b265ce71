// The words of a line. Spaces separate them, quotes or a backslash keep a space in one, and a word
// that starts with '#' ends the line. Nothing is expanded. A key in brackets, as in
// carts["ann"], keeps its quotes. The words end at a redirection: a word that starts with an
// unquoted '|' or '>' and is not part of a budget. An SQL query needs no quotes.
#ifndef INSPECTOR_CLI_SHELL_WORDS_H
#define INSPECTOR_CLI_SHELL_WORDS_H

#include "support/text.h"

struct words {
    string_list list; // the caller frees it
    // Where the last word starts if it runs to the end of the line; otherwise the line's length.
    size_t open_word;
    char open_quote;    // that the line ends inside of, or 0
    bool has_open_key;  // it ends inside the quotes of a key
    size_t redirection; // where its '|' or '>' is; otherwise the line's length
};

struct words words_split(const char *line, size_t length);

// Appends `word` as it must be typed after an opening `quote`, which may be 0 for none.
void words_append_quoted(text_buffer *text, const char *word, size_t length, char quote);

#endif
