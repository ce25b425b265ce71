#include "inspector/analysis/sql/query.h"

#include "inspector/analysis/errors.h"
#include "inspector/analysis/sql/tables.h"
#include "inspector/analysis/sql/temporary_store.h"
#include "support/pages.h"

#include <math.h>
#include <stdio.h>

enum {
    INSTRUCTIONS_PER_CHECK = 1000, // of SQLite's, between looks at whether the user has cancelled
    LEAST_MEMORY = 16 << 20,
    TEMPORARY_BYTES_PER_HEAP_BYTE = 8,
    BLOOM_FILTERS = 0x80000, // among SQLite's optimizations
};

struct query {
    sqlite3 *connection;
    sqlite3_stmt *typed;     // the query as it was given, for its mistakes and the columns' names
    sqlite3_stmt *statement; // as it was rewritten
    struct database database;
    bool was_refused; // by the authorizer
    char number[32];  // the text of the last cell, if that is a number
};

// SQLite asks about everything that a statement would do, and only reading is allowed.
static int authorize(void *context, int action, const char *first, const char *second,
                     const char *schema, const char *trigger)
{
    (void)first, (void)schema, (void)trigger;
    struct query *query = context;
    bool is_allowed =
        action == SQLITE_SELECT || action == SQLITE_RECURSIVE || action == SQLITE_READ;
    if (action == SQLITE_FUNCTION) {
        query->database.needs |= function_needs(second);
        // The second takes a pointer to code.
        is_allowed = sqlite3_stricmp(second, "load_extension") != 0 &&
                     sqlite3_stricmp(second, "fts3_tokenizer") != 0;
    }
    query->was_refused |= !is_allowed;
    return is_allowed ? SQLITE_OK : SQLITE_DENY;
}

static int is_cancelled(void *unused)
{
    (void)unused;
    return progress_is_cancelled();
}

static bool refuse(struct error *error)
{
    return error_raise(error, ERROR_QUERY_WRITES,
                       "the query may only read: it cannot change, attach or load anything");
}

static bool fail(struct query *query, struct error *error)
{
    if (query->database.has_failed || !progress_advance(0, error))
        return false;
    if (query->was_refused)
        return refuse(error);
    if (sqlite3_errcode(query->connection) == SQLITE_FULL)
        return temporary_store_explain(error);
    if (sqlite3_errcode(query->connection) == SQLITE_NOMEM)
        return error_raise(error, ERROR_OUT_OF_MEMORY, "the query needs more memory than there is");
    return error_raise(error, ERROR_BAD_QUERY, "in the query: %s",
                       sqlite3_errmsg(query->connection));
}

static bool open_connection(struct query *query, struct error *error)
{
    int status = sqlite3_open_v2(":memory:", &query->connection,
                                 SQLITE_OPEN_READWRITE | SQLITE_OPEN_MEMORY | SQLITE_OPEN_NOMUTEX,
                                 temporary_store_register());
    sqlite3 *connection = query->connection;
    if (status == SQLITE_OK)
        status = sqlite3_exec(connection, "PRAGMA temp_store = FILE", NULL, NULL, NULL);
    if (status == SQLITE_OK)
        status = functions_register(connection, &query->database);
    for (size_t i = 0; status == SQLITE_OK && sql_table_at(i); i++)
        status = table_register(connection, &query->database, sql_table_at(i));
    if (status != SQLITE_OK)
        return error_set(error, "cannot start SQLite: %s", sqlite3_errstr(status));
    sqlite3_limit(connection, SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    // Those of SQLite 3.38 to 3.40 drop rows whose texts are equal by a collation but not as long.
    sqlite3_test_control(SQLITE_TESTCTRL_OPTIMIZATIONS, connection, BLOOM_FILTERS);
    sqlite3_set_authorizer(connection, authorize, query);
    sqlite3_progress_handler(connection, INSTRUCTIONS_PER_CHECK, is_cancelled, NULL);
    return true;
}

static bool compile(struct query *query, const char *text, sqlite3_stmt **only, struct error *error)
{
    // A stretch with only semicolons and comments compiles to nothing.
    while (*text) {
        sqlite3_stmt *statement;
        if (sqlite3_prepare_v2(query->connection, text, -1, &statement, &text) != SQLITE_OK)
            return fail(query, error);
        if (statement && *only) {
            sqlite3_finalize(statement);
            return error_raise(error, ERROR_BAD_QUERY, "the query has more than one statement");
        }
        *only = statement ? statement : *only;
    }
    if (!*only)
        return error_raise(error, ERROR_BAD_QUERY, "the query is empty");
    // The authorizer is not asked about VACUUM.
    return sqlite3_stmt_readonly(*only) || refuse(error);
}

static bool compile_rewritten(struct query *query, const char *text, struct error *error)
{
    char *rewritten = query_rewrite(text, &query->database.calls);
    bool succeeded = value_calls_register(query->connection, &query->database) == SQLITE_OK
                         ? compile(query, rewritten, &query->statement, error)
                         : fail(query, error);
    free(rewritten);
    return succeeded;
}

struct query *query_prepare(const char *text, struct error *error)
{
    struct query *query = memory_new(1, sizeof *query);
    if (open_connection(query, error) && compile(query, text, &query->typed, error) &&
        compile_rewritten(query, text, error))
        return query;
    query_destroy(query);
    return NULL;
}

void query_destroy(struct query *query)
{
    if (!query)
        return;
    struct database *database = &query->database;
    sqlite3_finalize(query->typed);
    sqlite3_finalize(query->statement);
    sqlite3_close(query->connection);
    sqlite3_hard_heap_limit64(0);
    free(database->positions);
    free(database->dominators);
    class_index_free(&database->classes);
    free(database->unknown_class);
    VECTOR_EACH(test, &database->class_tests)
        map_free(&test->matches);
    vector_free(&database->class_tests);
    name_set_free(&database->tested_names);
    arena_free(&database->tested_texts);
    VECTOR_EACH(path, &database->paths)
        field_path_destroy(*path);
    vector_free(&database->paths);
    vector_free(&database->scratch);
    value_calls_free(&database->calls);
    map_free(&database->long_decimals);
    arena_free(&database->arena);
    free(query);
}

struct plan query_plan(const struct query *query)
{
    unsigned needs = query->database.needs;
    bool needs_graph = needs & (NEED_GRAPH | NEED_LIVENESS | NEED_RETENTION);
    struct plan plan = {.extent = needs & NEED_CONTENTS                 ? EXTENT_WHOLE
                                  : needs_graph || needs & NEED_OBJECTS ? EXTENT_GRAPH
                                  : needs & NEED_CENSUS                 ? EXTENT_CENSUS
                                                                        : EXTENT_LITTLE};
    if (needs & NEED_THREADS)
        plan.parts |= PART_THREADS;
    if (needs & NEED_PINS)
        plan.parts |= PARTS_FOR_PINS;
    // A weak reference leads to its target through a handle.
    if (needs & NEED_CONTENTS)
        plan.parts |= PART_ROOTS;
    if (needs_graph || needs & NEED_ROOTS)
        plan.parts |= PARTS_FOR_GRAPH;
    return plan;
}

bool query_reads_lower_bounds(const struct query *query)
{
    return query->database.needs & NEED_CLASS_RETENTION;
}

size_t query_parameter_count(const struct query *query)
{
    return sqlite3_bind_parameter_count(query->statement);
}

const char *query_parameter_name(const struct query *query, size_t index)
{
    const char *name = sqlite3_bind_parameter_name(query->statement, (int)index + 1);
    return name ? name : "?";
}

void query_bind(struct query *query, size_t index, address_t address)
{
    sqlite3_bind_int64(query->statement, (int)index + 1, (sqlite3_int64)address);
}

// The tree is laid out from the top down; rows look it up from the bottom.
static bool index_dominators(struct database *database, struct error *error)
{
    const struct retention *retention = inspection_retention(database->inspection, error);
    if (!retention)
        return false;
    database->positions =
        pages_new(retention->graph->digraph.node_count, sizeof(preorder_t), error);
    database->dominators = pages_new(retention->count, sizeof(preorder_t), error);
    if (!database->positions || !database->dominators)
        return false;
    for (preorder_t position = 1; position < retention->count; position++) {
        database->positions[retention_node(retention, position)] = position;
        for (preorder_t child = position + 1; child < retention_end(retention, position);
             child = retention_end(retention, child))
            database->dominators[child] = position;
    }
    return true;
}

bool query_start(struct query *query, struct inspection *inspection, struct values *values,
                 class_finder *find_classes, void *context, struct error *error)
{
    struct database *database = &query->database;
    database->inspection = inspection;
    database->heap = inspection->heap;
    database->values = values;
    database->find_classes = find_classes;
    database->finder_context = context;
    if (database->needs & NEED_RETENTION  ? !index_dominators(database, error)
        : database->needs & NEED_LIVENESS ? !inspection_shortest_paths(inspection, error)
        : database->needs & NEED_GRAPH    ? !inspection_graph(inspection, error)
                                          : false)
        return false;
    // A query may have no end, and must not fill the disk either.
    const uint64_t *committed = database->heap->committed;
    uint64_t heap_size = committed[SPACE_NURSERY] + committed[SPACE_MAJOR] + committed[SPACE_LARGE];
    uint64_t spare = max_u64(memory_spare() / 4 * 3, LEAST_MEMORY);
    sqlite3_hard_heap_limit64((sqlite3_int64)spare);
    temporary_store_limit(max_u64(spare, TEMPORARY_BYTES_PER_HEAP_BYTE * heap_size));
    return true;
}

enum query_step query_step(struct query *query, struct error *error)
{
    query->database.error = error;
    int status = sqlite3_step(query->statement);
    // Once for each call of value() at most.
    while (status == SQLITE_ERROR && query->database.must_restart) {
        query->database.must_restart = false;
        sqlite3_reset(query->statement);
        status = sqlite3_step(query->statement);
    }
    query->database.has_given_rows = true;
    // Once cancelled, the functions give nulls, and no row that was made of those may be shown.
    if ((status == SQLITE_ROW || status == SQLITE_DONE) && !progress_is_cancelled())
        return status == SQLITE_ROW ? QUERY_ROW : QUERY_DONE;
    fail(query, error);
    return QUERY_FAILED;
}

size_t query_column_count(const struct query *query)
{
    return sqlite3_column_count(query->statement);
}

const char *query_column_name(const struct query *query, size_t column)
{
    const char *name = sqlite3_column_name(query->typed, (int)column);
    return name ? name : "";
}

// SQLite forgets a column's type in an expression. But no count or size that an operator meets is
// as big as the heap's addresses are, and also the very start of an object.
static bool is_object(const struct query *query, address_t address)
{
    const struct database *database = &query->database;
    struct object object;
    enum space space;
    size_t index;
    return address > UINT32_MAX && heap_locate(database->heap, address, &space, &index) &&
           heap_bytes_has_region(database->inspection->heap_bytes, address) &&
           walk_find(database->values->walk, address, &object) && object.address == address;
}

static struct query_cell real_cell(struct query *query, double real)
{
    if (!isfinite(real))
        return (struct query_cell){RESULT_TEXT, .text = real < 0 ? "-Infinity" : "Infinity",
                                   .length = 8 + (real < 0)};
    const char *digits = result_decimal_digits(&query->database, real);
    if (digits)
        return (struct query_cell){RESULT_NUMBER, .text = digits, .length = strlen(digits)};
    int length = snprintf(query->number, sizeof query->number, "%.15g", real);
    if (strtod(query->number, NULL) != real)
        length = snprintf(query->number, sizeof query->number, "%.17g", real);
    return (struct query_cell){RESULT_NUMBER, .text = query->number, .length = length};
}

struct query_cell query_cell(struct query *query, size_t column)
{
    sqlite3_stmt *statement = query->statement;
    int index = (int)column, type = sqlite3_column_type(statement, index);
    if (type == SQLITE_NULL)
        return (struct query_cell){.kind = RESULT_NULL};
    if (type == SQLITE_FLOAT)
        return real_cell(query, sqlite3_column_double(statement, index));
    if (type != SQLITE_INTEGER) {
        const char *bytes = type == SQLITE_TEXT
                                ? (const void *)sqlite3_column_text(statement, index)
                                : sqlite3_column_blob(statement, index);
        struct query_cell cell = {RESULT_BLOB, .text = bytes ? bytes : "",
                                  .length = bytes ? sqlite3_column_bytes(statement, index) : 0};
        if (type == SQLITE_TEXT)
            cell.kind = result_is_large_number(&query->database, cell.text, cell.length)
                            ? RESULT_NUMBER
                            : RESULT_TEXT;
        return cell;
    }
    int64_t number = sqlite3_column_int64(statement, index);
    if (is_object(query, number))
        return (struct query_cell){RESULT_OBJECT, .address = number};
    const char *declared = sqlite3_column_decltype(statement, index);
    if (declared && strstr(declared, "ADDRESS"))
        return (struct query_cell){RESULT_ADDRESS, .address = number};
    int length = snprintf(query->number, sizeof query->number, "%" PRId64, number);
    return (struct query_cell){RESULT_NUMBER, .text = query->number, .length = length};
}

const char *query_unknown_class(const struct query *query)
{
    return query->database.class_searches == 1 ? query->database.unknown_class : NULL;
}

const char *query_unknown_field(const struct query *query)
{
    if (query->database.paths.count >= MOST_PATHS_KEPT)
        return NULL;
    VECTOR_EACH(path, &query->database.paths)
        if (!(*path)->was_found && (*path)->failure)
            return (*path)->failure;
    return NULL;
}

void query_append_schema(text_buffer *text)
{
    const struct sql_table *table;
    for (size_t i = 0; (table = sql_table_at(i)); i++) {
        text_format(text, "%s%s(", i ? ", " : "", table->name);
        for (const struct table_column *column = table->columns; column->name; column++)
            text_format(text, "%s%s", column->name, column[1].name ? ", " : ")");
    }
}
