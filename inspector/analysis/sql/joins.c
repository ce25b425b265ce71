#include "inspector/analysis/sql/joins.h"

#include "support/sort.h"

#include <ctype.h>
#include <stdio.h>

static void give_true(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count, (void)arguments;
    sqlite3_result_int(context, 1);
}

int joins_register(sqlite3 *connection)
{
    int status = SQLITE_OK;
    for (int i = 0; i < MAX_JOIN_CALLS && status == SQLITE_OK; i++) {
        char name[32];
        snprintf(name, sizeof name, JOIN_PREFIX "%d", i);
        status = sqlite3_create_function(connection, name, 2, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                                         NULL, give_true, NULL, NULL);
    }
    return status;
}

int joins_operation(const struct database *database, const char *name, sql_function **function)
{
    if (!text_matches(JOIN_PREFIX "*", name))
        return 0;
    size_t number = strtoul(name + strlen(JOIN_PREFIX), NULL, 10);
    if (number >= database->calls.count || !database->calls.items[number].is_for_index)
        return 0;
    *function = give_true;
    return SQLITE_INDEX_CONSTRAINT_FUNCTION + (int)number;
}

static uint64_t key_of_number(double number)
{
    number = number == 0 ? 0 : number; // -0 too
    return hash_bytes(&number, sizeof number);
}

// Values that SQLite may find equal, by a collation or by taking text for a number, have one key.
static uint64_t key_of(sqlite3_value *value, struct ordering ordering, text_buffer *scratch)
{
    if (sqlite3_value_type(value) != SQLITE_TEXT)
        return key_of_number(sqlite3_value_double(value));
    const char *text = (const char *)sqlite3_value_text(value);
    size_t length = text ? sqlite3_value_bytes(value) : 0;
    __int128_t number;
    if (length && ordering_number(ordering, (struct text_span){text, text + length}, &number))
        return key_of_number((double)number);
    scratch->count = 0;
    text_append(scratch, text ? text : "", length);
    for (size_t i = 0; ordering.kind == ORDER_GUID && i < length; i++)
        scratch->items[i] = (char)tolower((unsigned char)scratch->items[i]);
    sqlite3_value *copy = sqlite3_value_dup(value);
    uint64_t key = copy && sqlite3_value_numeric_type(copy) != SQLITE_TEXT
                       ? key_of_number(sqlite3_value_double(copy))
                       : hash_bytes(text_string(scratch), length);
    sqlite3_value_free(copy);
    return key;
}

// Of the cursor's conditions it keeps those on text, such as the class, which seldom change.
static void write_query(text_buffer *query, const struct table_cursor *cursor, int column,
                        size_t number, struct ordering ordering)
{
    const struct table_column *columns = cursor->table->columns;
    text_format(
        query, "SELECT " JOIN_COLUMN ", %s FROM (SELECT %s AS " JOIN_COLUMN " FROM %s WHERE 1",
        cursor->database->calls.items[number].text, columns[column].name, cursor->table->name);
    VECTOR_EACH(condition, &cursor->conditions) {
        int operation = condition->operation;
        const char *word = operation == SQLITE_INDEX_CONSTRAINT_EQ     ? "="
                           : operation == SQLITE_INDEX_CONSTRAINT_LIKE ? "LIKE"
                           : operation == SQLITE_INDEX_CONSTRAINT_GLOB ? "GLOB"
                                                                       : NULL;
        char *quoted = word && condition->text ? sqlite3_mprintf("%Q", condition->text) : NULL;
        if (quoted)
            text_format(query, " AND %s %s %s", columns[condition->column].name, word, quoted);
        sqlite3_free(quoted);
    }
    // An index is made again once the ordering is known, since its keys depend on that.
    text_format(query, ") -- %d", ordering.kind);
}

COMPARATOR(compare_join_entries, struct join_entry, ASCENDING(key) || ASCENDING(address))

static int fill_index(struct join_index *index, sqlite3 *connection, const char *query,
                      struct ordering ordering, text_buffer *scratch)
{
    sqlite3_stmt *statement;
    int status = sqlite3_prepare_v2(connection, query, -1, &statement, NULL);
    if (status != SQLITE_OK)
        return status;
    while ((status = sqlite3_step(statement)) == SQLITE_ROW) {
        sqlite3_value *value = sqlite3_column_value(statement, 1);
        index->has_text |= sqlite3_value_type(value) == SQLITE_TEXT;
        if (sqlite3_value_type(value) != SQLITE_NULL)
            vector_push(&index->entries, (struct join_entry){key_of(value, ordering, scratch),
                                                             sqlite3_column_int64(statement, 0)});
    }
    sqlite3_finalize(statement);
    vector_sort(&index->entries, compare_join_entries);
    // Several references may have one target.
    size_t kept = 0;
    VECTOR_EACH(entry, &index->entries)
        if (!kept || entry->address != index->entries.items[kept - 1].address)
            index->entries.items[kept++] = *entry;
    index->entries.count = kept;
    return status == SQLITE_DONE ? SQLITE_OK : status;
}

int joins_search(struct joins *joins, sqlite3 *connection, const struct table_cursor *cursor,
                 struct condition join, sqlite3_value *wanted, struct join_candidates *candidates)
{
    static const struct join_entry NONE;
    struct database *database = cursor->database;
    size_t number = join.operation - SQLITE_INDEX_CONSTRAINT_FUNCTION;
    size_t collation = database->calls.items[number].collation;
    struct ordering ordering = collation == NO_COLLATION
                                   ? (struct ordering){.kind = ORDER_TEXT}
                                   : database->calls.items[collation].ordering;
    text_buffer query = {0};
    write_query(&query, cursor, join.column, number, ordering);
    size_t place = name_set_add(&joins->queries, query.items);
    if (place == joins->indexes.count) {
        joins->queries.names[place] = arena_format(&joins->texts, "%s", query.items);
        vector_push(&joins->indexes, (struct join_index){0});
    }
    vector_free(&query);
    // One search alone is not worth an index.
    struct join_index *index = &joins->indexes.items[place];
    if (++index->searches == 1)
        return SQLITE_OK;
    int status = index->searches > 2 ? SQLITE_OK
                                     : fill_index(index, connection, joins->queries.names[place],
                                                  ordering, &database->scratch);
    // The query need not fail for a row that it would never have come to, as in json('x').
    index->has_failed |= status == SQLITE_ERROR && !database->has_failed;
    if (index->has_failed)
        return SQLITE_OK;
    if (status != SQLITE_OK || (index->has_text && ordering.kind == ORDER_UNKNOWN))
        return status;
    *candidates = (struct join_candidates){&NONE, &NONE};
    if (!index->entries.count || sqlite3_value_type(wanted) == SQLITE_NULL)
        return SQLITE_OK;
    uint64_t key = key_of(wanted, ordering, &database->scratch);
    candidates->next =
        index->entries.items + (key ? vector_count_starting_by(&index->entries, key - 1) : 0);
    candidates->end = index->entries.items + vector_count_starting_by(&index->entries, key);
    return SQLITE_OK;
}

void joins_free(struct joins *joins)
{
    VECTOR_EACH(index, &joins->indexes)
        vector_free(&index->entries);
    vector_free(&joins->indexes);
    name_set_free(&joins->queries);
    arena_free(&joins->texts);
}
