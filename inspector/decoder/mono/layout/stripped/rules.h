// How each of Mono's variables and functions is found in a file that has no symbols.
#ifndef INSPECTOR_DECODER_MONO_LAYOUT_STRIPPED_RULES_H
#define INSPECTOR_DECODER_MONO_LAYOUT_STRIPPED_RULES_H

#include "symbols/code/clues.h"

struct rule {
    const char *name;        // Mono's; with a `*`, the rule names several functions alike
    const struct clue *clue; // must otherwise leave exactly one address
    // If it does not, an answer that needs any of these parts of a heap is partial. What is needed
    // only to watch a process has no part: its user sees that the address is 0, and refuses.
    unsigned parts;
};

enum {
    ESSENTIAL = 1U << 30, // in place of parts: nothing can be read without it
    WATCHING = 0,
};

extern const struct rule MONO_RULES[];
extern const size_t MONO_RULE_COUNT;

// The strings among which the version is, and the list of features that were left out of the build.
extern const struct clue *const MONO_VERSION_CLUE, *const MONO_DISABLED_FEATURES_CLUE;

#endif
