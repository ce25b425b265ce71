// Expressions such as Shop.Api.carts["ann"].Lines[0].Price.
#ifndef INSPECTOR_ANALYSIS_EXPRESSIONS_EXPRESSION_H
#define INSPECTOR_ANALYSIS_EXPRESSIONS_EXPRESSION_H

#include "inspector/analysis/values/value.h"

enum {
    MAX_EXPRESSION_BYTES = 8192,
    MAX_EXPRESSION_STEPS = 256,
};

enum step_kind {
    STEP_NAME,
    STEP_KEY, // in brackets; a shell may have taken a string's quotes away
    STEP_QUOTED_KEY,
};

struct expression_step {
    enum step_kind kind;
    const char *text;
    size_t length; // a key may hold a zero byte
    uint32_t copy; // from "@2" after a static's name; otherwise 0
    size_t end;    // in the source
};

enum expression_start {
    START_NAME, // the first steps name a static
    START_ADDRESS,
    START_SHORTCUT, // "$3"; the caller must make it a START_ADDRESS
};

// Zero-initialise, and free even if it could not be parsed.
struct expression {
    const char *source;
    enum expression_start start;
    uint64_t number;  // the address or the shortcut
    size_t start_end; // in the source
    VECTOR(struct expression_step) steps;
    struct arena arena;
};

// A mistake is an ERROR_USAGE.
bool expression_parse(const char *source, struct expression *expression, struct error *error);
// The same for steps alone, as "Lines[0].Price", to be taken with expression_follow.
bool expression_parse_steps(const char *source, struct expression *expression, struct error *error);
void expression_free(struct expression *expression);

enum evaluation_fault {
    FAULT_NONE,
    FAULT_NO_OBJECT,
    FAULT_NO_STATIC,
    FAULT_SEVERAL_CLASSES,
    FAULT_SEVERAL_COPIES,
    FAULT_UNSET_STATIC,
    FAULT_NO_FIELD,
    FAULT_NO_ITEM,
    FAULT_NULL,
    FAULT_UNREAD,
};

// After a failure, `value` is what the first `steps_taken` steps led to.
struct evaluation {
    struct value value;
    size_t steps_taken;
    enum evaluation_fault fault;
};

// Statics need PART_STATICS and PART_ROOTS. `error` may be NULL.
bool expression_evaluate(struct values *values, const struct expression *expression,
                         struct evaluation *result, struct error *error);
// Takes the steps from result->steps_taken on, starting at result->value.
bool expression_follow(struct values *values, const struct expression *expression,
                       struct evaluation *result, struct error *error);

#endif
