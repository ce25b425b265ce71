// One SQL query over the heap. It can only read, and it reads the heap where it lies.
#ifndef INSPECTOR_ANALYSIS_SQL_QUERY_H
#define INSPECTOR_ANALYSIS_SQL_QUERY_H

#include "inspector/analysis/capture/capture.h"
#include "inspector/analysis/values/value.h"

struct query;

// Needs no heap, so a mistake costs no pause. It is an ERROR_BAD_QUERY.
struct query *query_prepare(const char *text, struct error *error);
void query_destroy(struct query *query);

// The least that must be read for the tables, columns and functions that the query names.
struct plan query_plan(const struct query *query);

// Parameters, such as $3, are numbered from 0. Each stands for an address.
size_t query_parameter_count(const struct query *query);
const char *query_parameter_name(const struct query *query, size_t index);
void query_bind(struct query *query, size_t index, address_t address);

// `inspection` has followed the plan; `values` reads its heap. Both must outlast the query's rows.
bool query_start(struct query *query, struct inspection *inspection, struct values *values,
                 class_finder *find_classes, void *context, struct error *error);

enum query_step {
    QUERY_ROW,
    QUERY_DONE,
    QUERY_FAILED
};

enum query_step query_step(struct query *query, struct error *error);

size_t query_column_count(const struct query *query);
const char *query_column_name(const struct query *query, size_t column);

struct query_cell {
    enum {
        RESULT_NULL,
        RESULT_NUMBER, // `text` spells it as JSON does
        RESULT_OBJECT,
        RESULT_ADDRESS, // of anything else
        RESULT_TEXT,    // may be any bytes
        RESULT_BLOB,
    } kind;
    address_t address;
    const char *text; // lasts until the next call
    size_t length;
};

// Of the current row.
struct query_cell query_cell(struct query *query, size_t column);

// Likely slips of the pen, which SQL answers with no rows or with nulls. Each is NULL if there was
// none: a class name that no class has, and why a field was found in no object at all.
const char *query_unknown_class(const struct query *query);
const char *query_unknown_field(const struct query *query);

// Whether it reads `classes.retained`; see retention_by_class.
bool query_reads_lower_bounds(const struct query *query);

// Each table, with its columns in parentheses.
void query_append_schema(text_buffer *text);

#endif
