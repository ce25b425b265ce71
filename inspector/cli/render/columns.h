// Tables that are declared once and written as text or as JSON.
//
// A column names its key, its heading, its unit, and where a row keeps its value:
//
//     static const struct column COLUMNS[] = {
//         {"count", "Objects", UNIT_COUNT, MEMBER(struct class_tally, tally.count)},
//         {"name", "Class", UNIT_TEXT, MEMBER(struct class_tally, name)},
//         {0},
//     };
//     render_table(call, "classes", COLUMNS, ROWS(&classes), NULL);
#ifndef INSPECTOR_CLI_RENDER_COLUMNS_H
#define INSPECTOR_CLI_RENDER_COLUMNS_H

#include "inspector/cli/call.h"
#include "inspector/cli/render/table.h"

enum unit {
    UNIT_TEXT = 1, // already fit for a terminal; NULL is null in JSON
    UNIT_OBJECT,   // an object's address, which gets a shortcut in the shell; 0 is null
    UNIT_ADDRESS,  // any other address
    UNIT_FLAG,
    UNIT_BAR, // a picture of number / whole, which has no key
    // The rest are aligned to the right.
    UNIT_NUMBER, // an identifier or an offset, with no thousands separators
    UNIT_COUNT,
    UNIT_BYTES,
    UNIT_COUNT_CHANGE, // a change is signed
    UNIT_BYTES_CHANGE,
    UNIT_NANOSECONDS,
    UNIT_SHARE, // number / whole as a percentage; in JSON, a fraction of 1
};

struct cell {
    uint64_t number, whole;
    const char *text;
    bool is_absent; // blank in text, and left out of JSON
};

// What a column's function has at hand beside the row.
struct cell_context {
    const struct call *call;
    const void *data;    // the last argument of render_table
    text_buffer scratch; // empty at each call, for the cell's text
};

enum storage {
    STORED_AS_INTEGER = 1,
    STORED_AS_TEXT,
    STORED_AS_TYPE, // a struct heap_type pointer, shown as its name
};

struct column {
    // With no key a column is in text only, and may only restate what keyed columns say. With no
    // heading it is in JSON only.
    const char *key, *heading;
    enum unit unit;

    // The value comes from a MEMBER, which `name_of` turns into text if it is an enum...
    enum storage storage;
    size_t offset, size;
    const char *(*name_of)(unsigned value);
    // ...or from a function.
    struct cell (*compute)(const void *row, struct cell_context *context);

    // In place of a value: all the columns of a struct at `offset`, or nested JSON members.
    const struct column *columns;
    void (*emit)(struct emitter *json, const void *row, struct cell_context *context);
};

// clang-format off
#define MEMBER(row_type, member)                                                                   \
    .offset = offsetof(row_type, member), .size = sizeof ((row_type *)0)->member,                  \
    .storage = _Generic(((row_type *)0)->member,                                                   \
                        char *: STORED_AS_TEXT, const char *: STORED_AS_TEXT,                      \
                        struct heap_type *: STORED_AS_TYPE,                                        \
                        const struct heap_type *: STORED_AS_TYPE, default: STORED_AS_INTEGER)
// clang-format on
#define COLUMNS_OF(row_type, member, its_columns)                                                  \
    .offset = offsetof(row_type, member), .columns = (its_columns)

struct rows {
    const void *items;
    size_t count, item_size;
    uint64_t total; // more than `count` if analysis kept only the first rows
};

#define FIRST_ROWS(vector, of_total)                                                               \
    ((struct rows){(vector)->items, (vector)->count, sizeof *(vector)->items, of_total})
#define ROWS(vector) FIRST_ROWS(vector, (vector)->count)

// Writes up to --limit rows: in JSON as a list under `key`, in text as a table that says how many
// were left out. A table with no headings is in JSON only, and one with no key in text only.
void render_table(const struct call *call, const char *key, const struct column *columns,
                  struct rows rows, const void *data);
// The same for a list that --limit does not cut.
void render_whole_table(const struct call *call, const char *key, const struct column *columns,
                        struct rows rows, const void *data);

// Adds one row's keys to the JSON object that is open. Text says such figures in prose.
void render_members(const struct call *call, const struct column *columns, const void *row,
                    const void *data);

// A table whose rows are made one at a time, so that they need not all be in memory.
struct row_writer {
    const char *key;
    const struct column *columns;
    struct cell_context context;
    struct table table;
    bool is_shown;
};

struct row_writer rows_begin(const struct call *call, const char *key, const struct column *columns,
                             const void *data);
void rows_add(struct row_writer *writer, const void *row);
// Says how many of `total` rows were beyond --limit.
void rows_end(struct row_writer *writer, uint64_t total);

#endif
