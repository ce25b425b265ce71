// Budgets for CI, such as `count(Shop.*) <= 1000`.
#ifndef INSPECTOR_ANALYSIS_FINDINGS_BUDGET_H
#define INSPECTOR_ANALYSIS_FINDINGS_BUDGET_H

#include "support/error.h"

#include <stddef.h>
#include <stdint.h>

enum {
    MAX_EXPRESSION_LENGTH = 8192
};

enum measure {
    MEASURE_COUNT,
    MEASURE_BYTES,
    MEASURE_LIVE,
    MEASURE_HELD,
    MEASURE_RETAINED,
    MEASURE_PINNED,
    MEASURE_CARDS,
    MEASURE_FINDINGS, // takes kinds of finding
    // These take nothing.
    MEASURE_THREADS,
    MEASURE_DESCRIPTORS,
    // Bytes in memory.
    MEASURE_RESIDENT,
    MEASURE_MANAGED,
    MEASURE_NATIVE,
    MEASURE_FILES,
};

// Each holds the outcomes that satisfy it.
enum comparison {
    IS_LESS = 1,
    IS_EQUAL = 2,
    IS_GREATER = 4,
};

struct budget {
    enum measure measure;
    char *pattern;       // "*" if none was given; the caller frees it
    uint64_t kinds;      // of findings, as a kind_set
    unsigned comparison; // of enum comparison
    int64_t limit;
};

static inline bool measure_takes_class(enum measure measure)
{
    return measure <= MEASURE_CARDS;
}

static inline bool measure_is_of_memory(enum measure measure)
{
    return measure >= MEASURE_RESIDENT;
}

// A syntax error is an ERROR_USAGE, and `*column` is where it lies, counted from 0 in bytes.
bool budget_parse(const char *expression, struct budget *budget, size_t *column,
                  struct error *error);

bool budget_allows(const struct budget *budget, int64_t value);
// Whether no larger value would get another verdict.
bool budget_is_decided(const struct budget *budget, int64_t least);

// The words that a budget may start with, and NULL after the last.
const char *measure_name(size_t index);
// Whether that word must be followed by a class.
bool measure_needs_class(size_t index);

// A number with an optional K, M or G, which are powers of 1024. Returns its end, or NULL.
const char *parse_quantity(const char *text, int64_t *quantity);

#endif
