// Indexes for joins on value(), which SQLite cannot make for a virtual table.
//
// Beside `value(b.address, 'id') = x` the rewriter puts `value_join_N(b.address, x)`, which is
// always true, and which SQLite hands to the table of `b` as a condition. The table then gives only
// the rows whose value may equal x, and SQLite still compares each.
#ifndef INSPECTOR_ANALYSIS_SQL_JOINS_H
#define INSPECTOR_ANALYSIS_SQL_JOINS_H

#include "inspector/analysis/sql/tables.h"

struct join_entry {
    uint64_t key;
    address_t address;
};

// Addresses in one column of a table.
struct join_candidates {
    const struct join_entry *next, *end;
};

struct join_index {
    uint64_t searches;
    bool has_text, has_failed;
    VECTOR(struct join_entry) entries;
};

// The indexes of one table. Starts zeroed.
struct joins {
    struct name_set queries; // that make them
    struct arena texts;
    VECTOR(struct join_index) indexes;
};

typedef void sql_function(sqlite3_context *context, int count, sqlite3_value **arguments);

int joins_register(sqlite3 *connection);
// The operation that stands for a function of that name in a table's plan, or 0.
int joins_operation(const struct database *database, const char *name, sql_function **function);

// Sets `candidates` for a condition of such an operation, unless all the rows have to be read.
// Returns an SQLite result code.
int joins_search(struct joins *joins, sqlite3 *connection, const struct table_cursor *cursor,
                 struct condition join, sqlite3_value *wanted, struct join_candidates *candidates);
void joins_free(struct joins *joins);

#endif
