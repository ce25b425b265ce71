// What the last word of a line could become.
#ifndef INSPECTOR_CLI_SHELL_COMPLETION_H
#define INSPECTOR_CLI_SHELL_COMPLETION_H

#include "support/map.h"
#include "support/text.h"

// `words` ends with the one being typed, which may be empty. The result is sorted. A candidate that
// ends in '/', '(' or ')' is only the start of a word.
string_list completion_candidates(const string_list *words, const struct name_set *classes);

#endif
