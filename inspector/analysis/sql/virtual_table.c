// SQLite's interface for virtual tables, in terms of struct table_operations.
#include "inspector/analysis/sql/joins.h"

enum {
    JOIN_COST = 20
};

struct registration {
    struct database *database;
    const struct sql_table *table;
};

struct virtual_table {
    sqlite3_vtab base;
    struct registration registration;
    void *shared;
    sqlite3 *connection;
    struct joins joins;
};

// It lies behind the table's own cursor. In a join, that is started once for each candidate, whose
// address is its last condition.
static struct join_candidates *candidates_of(struct table_cursor *cursor)
{
    return (struct join_candidates *)((char *)cursor + cursor->table->operations->cursor_size);
}

static int connect_table(sqlite3 *connection, void *context, int count, const char *const *words,
                         sqlite3_vtab **result, char **message)
{
    (void)count, (void)words, (void)message;
    // A type with INT in its name compares as an integer does.
    static const char *const TYPES[] = {"INTEGER", "TEXT", "INTEGER ADDRESS"};
    const struct registration *registration = context;
    const struct table_column *columns = registration->table->columns;
    text_buffer declaration = {0};
    for (const struct table_column *column = columns; column->name; column++)
        text_format(&declaration, "%s\"%s\" %s%s", column == columns ? "CREATE TABLE x(" : "",
                    column->name, TYPES[column->type], column[1].name ? ", " : ")");
    int status = sqlite3_declare_vtab(connection, text_string(&declaration));
    vector_free(&declaration);
    if (status != SQLITE_OK)
        return status;
    struct virtual_table *table = memory_new(1, sizeof *table);
    table->registration = *registration;
    table->connection = connection;
    *result = &table->base;
    return SQLITE_OK;
}

static int disconnect_table(sqlite3_vtab *base)
{
    struct virtual_table *table = (struct virtual_table *)base;
    if (table->shared)
        table->registration.table->operations->free_shared(table->shared);
    joins_free(&table->joins);
    free(table);
    return SQLITE_OK;
}

// SQLite plans every table of a query while it prepares it, so this is known before the pause.
static void note_needs(const struct registration *registration, uint64_t columns_used)
{
    const struct sql_table *table = registration->table;
    registration->database->needs |= table->needs;
    for (int i = 0; table->columns[i].name; i++)
        if (columns_used >> i & 1)
            registration->database->needs |= table->columns[i].needs;
}

// Those of value() leave numbers, and the names that the tables hold, as they are.
static bool is_plain_collation(const char *name)
{
    return sqlite3_stricmp(name, "BINARY") == 0 || text_matches(VALUE_CALL_PREFIX "*", name);
}

static double cost_of(const struct sql_table *table, int column, int operation)
{
    if (operation < SQLITE_INDEX_CONSTRAINT_FUNCTION)
        return table->operations->cost(table, column, operation);
    double each = table->operations->cost(table, column, SQLITE_INDEX_CONSTRAINT_EQ);
    return table->columns[column].type == COLUMN_ADDRESS ? JOIN_COST * each : 0;
}

static int find_function(sqlite3_vtab *base, int count, const char *name, sql_function **function,
                         void **context)
{
    (void)count, (void)context;
    return joins_operation(((struct virtual_table *)base)->registration.database, name, function);
}

// Takes every condition that helps.
// The plan is written as a column and an operation for each, one character apiece.
static int choose_plan(sqlite3_vtab *base, sqlite3_index_info *info)
{
    const struct registration *registration = &((struct virtual_table *)base)->registration;
    const struct sql_table *table = registration->table;
    note_needs(registration, info->colUsed);
    char *plan = info->idxStr = sqlite3_malloc(2 * info->nConstraint + 1);
    if (!plan)
        return SQLITE_NOMEM;
    info->needToFreeIdxStr = true;
    info->estimatedCost = table->operations->cost(table, -1, 0);
    // SQLite can be told to skip its own check of only this many.
    enum {
        MOST_TAKEN = 16
    };
    for (int i = 0, taken = 0; i < info->nConstraint && taken < MOST_TAKEN; i++) {
        int column = info->aConstraint[i].iColumn, operation = info->aConstraint[i].op;
        if (!info->aConstraint[i].usable || column < 0 ||
            !is_plain_collation(sqlite3_vtab_collation(info, i)))
            continue;
        bool is_equality = operation == SQLITE_INDEX_CONSTRAINT_EQ;
        double cost = cost_of(table, column, operation);
        if (!cost)
            continue;
        // A plan with one more condition is always a little better.
        info->estimatedCost = 0.9 * (cost < info->estimatedCost ? cost : info->estimatedCost);
        info->aConstraintUsage[i].argvIndex = ++taken;
        info->aConstraintUsage[i].omit = is_equality;
        *plan++ = (char)('a' + column);
        *plan++ = (char)operation;
    }
    *plan = '\0';
    info->estimatedRows = (sqlite3_int64)info->estimatedCost + 1;
    return SQLITE_OK;
}

static struct condition condition_in(const char *plan, size_t index)
{
    return (struct condition){.column = plan[2 * index] - 'a',
                              .operation = (uint8_t)plan[2 * index + 1]};
}

static int open_cursor(sqlite3_vtab *base, sqlite3_vtab_cursor **result)
{
    struct virtual_table *table = (struct virtual_table *)base;
    struct table_cursor *cursor = memory_new(1, table->registration.table->operations->cursor_size +
                                                    sizeof(struct join_candidates));
    cursor->database = table->registration.database;
    cursor->table = table->registration.table;
    cursor->shared = &table->shared;
    *result = &cursor->base;
    return SQLITE_OK;
}

static void drop_conditions(struct table_cursor *cursor)
{
    VECTOR_EACH(condition, &cursor->conditions)
        free(condition->text);
    cursor->conditions.count = 0;
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
    struct table_cursor *cursor = (struct table_cursor *)base;
    if (cursor->table->operations->close)
        cursor->table->operations->close(cursor);
    drop_conditions(cursor);
    vector_free(&cursor->conditions);
    free(cursor);
    return SQLITE_OK;
}

struct condition *cursor_equality(struct table_cursor *cursor, int column)
{
    VECTOR_EACH(condition, &cursor->conditions)
        if (condition->column == column && condition->operation == SQLITE_INDEX_CONSTRAINT_EQ)
            return condition;
    return NULL;
}

static bool meets_equalities(struct table_cursor *cursor)
{
    VECTOR_EACH(condition, &cursor->conditions) {
        if (condition->is_claimed || condition->operation != SQLITE_INDEX_CONSTRAINT_EQ)
            continue;
        struct table_cell cell = cursor->table->operations->cell(cursor, condition->column);
        if (cell.is_null || (condition->text ? !cell.text || strcmp(cell.text, condition->text) != 0
                                             : cell.number != condition->number))
            return false;
    }
    return true;
}

static bool start_rows(struct table_cursor *cursor)
{
    struct join_candidates *candidates = candidates_of(cursor);
    if (candidates->next)
        cursor->conditions.items[cursor->conditions.count - 1].number = candidates->next++->address;
    bool is_started = cursor->table->operations->start(cursor);
    cursor->database->has_failed |= !is_started;
    return is_started;
}

static int next_row(sqlite3_vtab_cursor *base)
{
    struct table_cursor *cursor = (struct table_cursor *)base;
    const struct join_candidates *candidates = candidates_of(cursor);
    for (;;) {
        cursor->is_done = !cursor->table->operations->next(cursor);
        if (cursor->is_done ? candidates->next == candidates->end : meets_equalities(cursor))
            return SQLITE_OK;
        if (cursor->is_done && !start_rows(cursor))
            return SQLITE_ERROR;
    }
}

// Takes the join with the fewest candidates, unless an address is given anyway.
static int choose_join(struct table_cursor *cursor, const char *plan, int count,
                       sqlite3_value **values)
{
    struct virtual_table *table = (struct virtual_table *)cursor->base.pVtab;
    struct join_candidates *fewest = candidates_of(cursor);
    struct condition chosen = {.operation = SQLITE_INDEX_CONSTRAINT_EQ};
    VECTOR_EACH(condition, &cursor->conditions)
        if (condition->operation == SQLITE_INDEX_CONSTRAINT_EQ && !condition->text)
            return SQLITE_OK;
    for (int i = 0; i < count; i++) {
        struct condition join = condition_in(plan, i);
        struct join_candidates found = {0};
        int status =
            join.operation < SQLITE_INDEX_CONSTRAINT_FUNCTION
                ? SQLITE_OK
                : joins_search(&table->joins, table->connection, cursor, join, values[i], &found);
        if (status != SQLITE_OK)
            return status;
        if (found.next && (!fewest->next || found.end - found.next < fewest->end - fewest->next)) {
            *fewest = found;
            chosen.column = join.column;
        }
    }
    if (fewest->next)
        vector_push(&cursor->conditions, chosen);
    return SQLITE_OK;
}

// False if the value is of a kind that the table cannot use, as null is.
static bool read_condition(struct condition *condition, enum column_type type, sqlite3_value *value)
{
    int kind = sqlite3_value_type(value);
    if (kind == SQLITE_NULL || kind == SQLITE_BLOB)
        return false;
    if (type == COLUMN_TEXT) {
        const char *text = (const char *)sqlite3_value_text(value);
        if (text && strlen(text) == (size_t)sqlite3_value_bytes(value))
            condition->text = memory_format("%s", text);
        return condition->text;
    }
    kind = sqlite3_value_numeric_type(value);
    int64_t number = sqlite3_value_int64(value);
    condition->number = number;
    return kind != SQLITE_TEXT && (double)number == sqlite3_value_double(value) &&
           number >= (type == COLUMN_ADDRESS);
}

static int filter_rows(sqlite3_vtab_cursor *base, int unused, const char *plan, int count,
                       sqlite3_value **values)
{
    (void)unused;
    struct table_cursor *cursor = (struct table_cursor *)base;
    drop_conditions(cursor);
    cursor->is_done = true;
    struct join_candidates *candidates = candidates_of(cursor);
    *candidates = (struct join_candidates){0};
    for (int i = 0; i < count; i++) {
        struct condition condition = condition_in(plan, i);
        if (condition.operation >= SQLITE_INDEX_CONSTRAINT_FUNCTION)
            continue;
        if (read_condition(&condition, cursor->table->columns[condition.column].type, values[i]))
            vector_push(&cursor->conditions, condition);
        else if (condition.operation == SQLITE_INDEX_CONSTRAINT_EQ)
            return SQLITE_OK;
    }
    int status = choose_join(cursor, plan, count, values);
    if (status != SQLITE_OK || (candidates->next && candidates->next == candidates->end))
        return status;
    return start_rows(cursor) ? next_row(base) : SQLITE_ERROR;
}

static int is_at_end(sqlite3_vtab_cursor *base)
{
    return ((struct table_cursor *)base)->is_done;
}

static int give_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
    struct table_cursor *cursor = (struct table_cursor *)base;
    struct table_cell cell = cursor->table->operations->cell(cursor, column);
    enum column_type type = cursor->table->columns[column].type;
    if (cell.text)
        sqlite3_result_text(context, cell.text, -1,
                            cell.is_fleeting ? SQLITE_TRANSIENT : SQLITE_STATIC);
    else if (!cell.is_null && (type == COLUMN_INTEGER || cell.number))
        sqlite3_result_int64(context, (sqlite3_int64)cell.number);
    else
        sqlite3_result_null(context);
    return SQLITE_OK;
}

static int give_row_id(sqlite3_vtab_cursor *base, sqlite3_int64 *row)
{
    *row = (sqlite3_int64)((struct table_cursor *)base)->row;
    return SQLITE_OK;
}

// With no xUpdate, a table cannot be written to.
static const sqlite3_module MODULE = {
    .xCreate = connect_table,
    .xConnect = connect_table,
    .xBestIndex = choose_plan,
    .xDisconnect = disconnect_table,
    .xDestroy = disconnect_table,
    .xOpen = open_cursor,
    .xClose = close_cursor,
    .xFilter = filter_rows,
    .xNext = next_row,
    .xEof = is_at_end,
    .xColumn = give_column,
    .xRowid = give_row_id,
    .xFindFunction = find_function,
};

int table_register(sqlite3 *connection, struct database *database, const struct sql_table *table)
{
    struct registration *registration = memory_new(1, sizeof *registration);
    *registration = (struct registration){database, table};
    int status = sqlite3_create_module_v2(connection, table->name, &MODULE, registration, free);
    char *statement = memory_format("CREATE VIRTUAL TABLE %s USING %s", table->name, table->name);
    if (status == SQLITE_OK)
        status = sqlite3_exec(connection, statement, NULL, NULL, NULL);
    if (status == SQLITE_OK && table == &OBJECTS_TABLE)
        status = joins_register(connection);
    free(statement);
    return status;
}
