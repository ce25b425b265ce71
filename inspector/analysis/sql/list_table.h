// A table over rows that are listed when it is first read. An equality on any column is looked up,
// so that a join with millions of objects does not go through the list for each of them.
#ifndef INSPECTOR_ANALYSIS_SQL_LIST_TABLE_H
#define INSPECTOR_ANALYSIS_SQL_LIST_TABLE_H

#include "inspector/analysis/sql/tables.h"

struct listed_rows {
    void *items; // from malloc
    size_t count, item_size;
};

#define LISTED_ROWS(vector)                                                                        \
    ((struct listed_rows){(vector)->items, (vector)->count, sizeof *(vector)->items})

struct list_table {
    struct sql_table base; // its operations are LIST_OPERATIONS
    // False if it sets the database's error.
    bool (*list)(struct database *database, struct listed_rows *rows);
    struct table_cell (*cell)(const void *row, int column);
};

extern const struct table_operations LIST_OPERATIONS;

#endif
