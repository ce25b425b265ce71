// What SQLite cannot be told in any other way: it gives a function's result no collation, and
// never takes quoted hexadecimal for a number. So both are written into the query's text, and so is
// how a join on value() can use an index.
#ifndef INSPECTOR_ANALYSIS_SQL_REWRITE_H
#define INSPECTOR_ANALYSIS_SQL_REWRITE_H

#include "inspector/analysis/sql/ordering.h"
#include "support/text.h"

// Followed by a number, it names the function and the collation of one `struct value_call`.
#define VALUE_CALL_PREFIX "value_call_"
// Followed by the number of a call that `is_for_index`, it names a function of joins.h.
#define JOIN_PREFIX "value_join_"
#define JOIN_COLUMN "join_column"
#define NO_COLLATION SIZE_MAX

enum {
    MAX_JOIN_CALLS = 100 // SQLite has about that many operations to spare
};

// What a query does with the result of value().
enum value_use {
    USE_AS_NUMBER = 1 << 0, // compares it with a number, or calculates with it
    USE_IN_SUM = 1 << 1,    // the latter
    USE_AS_BITS = 1 << 2,
    USE_WITH_DIGITS = 1 << 3, // compares it with a number so large that it has been made text
};

// All the calls of value() in a query that are written and used alike.
struct value_call {
    char *text;
    unsigned uses;
    string_list literals; // the strings that it is compared with
    // It is not in the query, but fills the index of a join. `text` is then what is indexed, in
    // terms of JOIN_COLUMN, and `collation` numbers the call by whose ordering the join compares.
    bool is_for_index;
    size_t collation;

    // While the query runs.
    struct database *database;
    struct ordering ordering; // that of the first text that it gave
    bool was_compared;
};

typedef VECTOR(struct value_call) value_call_list;

// `query` must be one that SQLite has accepted. The caller frees the result.
char *query_rewrite(const char *query, value_call_list *calls);
void value_calls_free(value_call_list *calls);

#endif
