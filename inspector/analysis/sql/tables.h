// What the SQL tables and functions share, and what a table has to provide.
#ifndef INSPECTOR_ANALYSIS_SQL_TABLES_H
#define INSPECTOR_ANALYSIS_SQL_TABLES_H

#include "inspector/analysis/expressions/expression.h"
#include "inspector/analysis/inspection/inspection.h"
#include "inspector/analysis/sql/class_index.h"
#include "inspector/analysis/sql/rewrite.h"

#include <sqlite3.h>

// What must be read or worked out before a table, a column or a function can answer.
enum need {
    NEED_CENSUS = 1 << 0,
    NEED_OBJECTS = 1 << 1,
    NEED_CONTENTS = 1 << 2, // of large objects without references too
    NEED_GRAPH = 1 << 3,
    NEED_LIVENESS = 1 << 4,
    NEED_RETENTION = 1 << 5,
    NEED_THREADS = 1 << 6,
    NEED_PINS = 1 << 7,
    NEED_ROOTS = 1 << 8,
    NEED_CLASS_RETENTION = 1 << 9, // with NEED_RETENTION
};

enum {
    // Paths that are worked out anew for each row are worth neither a warning nor the memory.
    MOST_PATHS_KEPT = 256,
};

// A path that value() was given, and how it has fared.
struct field_path {
    struct expression expression;
    bool was_found;
    char *failure; // the first, while it has not been found
    // If the path is one field that holds no reference, where it lay in the last object's class.
    const struct heap_type *known_type;
    const struct value_type *known_field_type;
    uint32_t known_offset;
};

struct class_test {
    struct class_pattern pattern;
    struct map matches; // by type: 0 if not yet known, else 1 + the answer
};

struct database {
    unsigned needs; // of the query
    struct inspection *inspection;
    struct heap *heap;
    struct values *values;
    struct error *error; // of the step under way
    bool has_failed;     // so `error` says why, and SQLite's own message does not

    // The object that a cursor came to last. Functions are mostly asked about just that one.
    struct object current;
    struct class_index classes;
    preorder_t *positions;  // by node, with NEED_RETENTION; 0 if it is unreachable
    preorder_t *dominators; // by position

    class_finder *find_classes; // which says in `error` why it fails
    void *finder_context;
    VECTOR(struct class_test) class_tests; // of is_a(), in the order of their names
    struct name_set tested_names;
    struct arena tested_texts;

    uint64_t class_searches;
    char *unknown_class; // if the first search was for one
    VECTOR(struct field_path *) paths;
    text_buffer scratch;

    value_call_list calls;
    struct value_call as_number; // for every call of number()
    bool has_given_rows, must_restart;
    struct map long_decimals; // their digits, by the bits of their doubles; "" if several share one
    struct arena arena;
};

enum column_type {
    COLUMN_INTEGER,
    COLUMN_TEXT,
    COLUMN_ADDRESS,
};

struct table_column {
    const char *name;
    enum column_type type;
    unsigned needs;
};

// A text column has `text`, and the others `number`. A NULL text and the address 0 are null too.
struct table_cell {
    uint64_t number;
    const char *text;
    bool is_null;
    bool is_fleeting; // the text lasts only until the next cell
};

// A condition that SQLite has handed down. Equalities that a table does not claim are checked for
// it, and SQLite checks all the others again.
struct condition {
    int column;
    int operation; // an SQLITE_INDEX_CONSTRAINT_
    uint64_t number;
    char *text;
    bool is_claimed;
};

typedef VECTOR(struct condition) condition_list;

// The first member of each table's own cursor, which starts zeroed.
struct table_cursor {
    sqlite3_vtab_cursor base;
    struct database *database;
    const struct sql_table *table;
    void **shared; // for what the table's cursors share; NULL until one of them sets it
    condition_list conditions;
    uint64_t row; // unique in the table
    bool is_done;
};

struct table_operations {
    size_t cursor_size;
    // Rows read for a condition, on a heap of ten million; 0 if it does not help. With a `column`
    // of -1, for no condition. Queries are planned before the heap is known.
    double (*cost)(const struct sql_table *table, int column, int operation);
    // Goes before the first row that may meet the cursor's conditions. False if it sets the error.
    bool (*start)(struct table_cursor *cursor);
    bool (*next)(struct table_cursor *cursor);
    struct table_cell (*cell)(struct table_cursor *cursor, int column);
    void (*close)(struct table_cursor *cursor); // may be NULL
    void (*free_shared)(void *shared);          // may be NULL
};

struct sql_table {
    const char *name;
    const struct table_column *columns; // ends in {0}
    unsigned needs;
    const struct table_operations *operations;
};

extern const struct sql_table OBJECTS_TABLE, REFS_TABLE;

// Every table, from 0; NULL past the last.
const struct sql_table *sql_table_at(size_t index);

// Returns an SQLite result code.
int table_register(sqlite3 *connection, struct database *database, const struct sql_table *table);
// The cursor's first equality on a column, or NULL.
struct condition *cursor_equality(struct table_cursor *cursor, int column);

int functions_register(sqlite3 *connection, struct database *database);
int value_calls_register(sqlite3 *connection, struct database *database);
unsigned function_needs(const char *name);
void field_path_destroy(void *memory);

// Makes `value` the result of a call.
void result_give(sqlite3_context *context, struct value_call *call, struct value value);
// All the digits of the decimal that was given as `real`, if it has more than that; or NULL.
const char *result_decimal_digits(const struct database *database, double real);
// Whether a text in the answer stands for an integer that is too large for SQL.
bool result_is_large_number(const struct database *database, const char *text, size_t length);

static inline struct table_cell number_cell(uint64_t number)
{
    return (struct table_cell){.number = number};
}

static inline struct table_cell text_cell(const char *text)
{
    return (struct table_cell){.text = text};
}

static inline struct table_cell null_cell(void)
{
    return (struct table_cell){.is_null = true};
}

#endif
