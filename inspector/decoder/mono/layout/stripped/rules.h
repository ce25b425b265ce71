// How each of Mono's variables and functions is found in a file that has no symbols.
#ifndef INSPECTOR_DECODER_MONO_LAYOUT_STRIPPED_RULES_H
#define INSPECTOR_DECODER_MONO_LAYOUT_STRIPPED_RULES_H

#include "inspector/model/heap.h"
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
    ALL_ROOTS = PART_ROOTS | PART_PINNING_ROOTS,
    TINY = 48, // bytes of code: a statement or two
};

#define COUNTER(name) BESIDE(REGION_VARIABLES, name)
#define COMPILES USERS(REFERENCE_ADD | REFERENCE_STORE, COUNTER("Discarded method code"))
#define HANDLES_EXCEPTION SAYING("Exception thrown, suspending")
#define BEGINS_HANDLING SHORT(TINY, CALLERS(HANDLES_EXCEPTION))
#define REPORTS_CRASH                                                                              \
    EITHER(SAYING("Got a %s while executing native code"),                                         \
           SAYING("\n================================================================="            \
                  "\nGot a %s while executing native code"))
#define CALLS_UNHANDLED_HOOK SAYING("[ERROR] FATAL UNHANDLED")
#define REPORTS_UNHANDLED SAYING("mono_unhandled_exception_internal")

// The runtime's. This list and a collector's both end with a rule that has no name.
extern const struct rule MONO_RULES[];

// The strings among which the version is, and the list of features that were left out of the build.
extern const struct clue *const MONO_VERSION_CLUE, *const MONO_DISABLED_FEATURES_CLUE;

#endif
