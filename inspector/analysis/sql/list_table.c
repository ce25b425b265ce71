#include "inspector/analysis/sql/list_table.h"

enum {
    MOST_COLUMNS = 16
};

struct index_entry {
    uint64_t key; // the cell's number, or the hash of its text
    size_t row;
};

typedef VECTOR(struct index_entry) column_index;

struct shared_list {
    struct listed_rows rows;
    column_index indexes[MOST_COLUMNS]; // each is made on first use
};

struct list_cursor {
    struct table_cursor base;
    const struct index_entry *entries; // if set, `next` and `end` count in these
    size_t next, end;
};

static double cost(const struct sql_table *table, int column, int operation)
{
    (void)table;
    return column < 0 ? 1e3 : operation == SQLITE_INDEX_CONSTRAINT_EQ ? 4 : 0;
}

static struct table_cell cell_at(const struct table_cursor *cursor, size_t row, int column)
{
    const struct shared_list *list = *cursor->shared;
    return ((const struct list_table *)cursor->table)
        ->cell((const char *)list->rows.items + row * list->rows.item_size, column);
}

COMPARATOR(compare_entries, struct index_entry, ASCENDING(key) || ASCENDING(row))

static const column_index *index_of(const struct table_cursor *cursor, int column)
{
    struct shared_list *list = *cursor->shared;
    column_index *index = &list->indexes[column];
    if (index->count)
        return index;
    for (size_t row = 0; row < list->rows.count; row++) {
        struct table_cell cell = cell_at(cursor, row, column);
        vector_push(index,
                    (struct index_entry){cell.text ? hash_text(cell.text) : cell.number, row});
    }
    vector_sort(index, compare_entries);
    return index;
}

static bool start(struct table_cursor *base)
{
    struct list_cursor *cursor = (struct list_cursor *)base;
    if (!*base->shared) {
        struct listed_rows rows;
        if (!((const struct list_table *)base->table)->list(base->database, &rows))
            return false;
        struct shared_list *list = *base->shared = memory_new(1, sizeof *list);
        list->rows = rows;
    }
    const struct shared_list *list = *base->shared;
    cursor->entries = NULL;
    cursor->next = 0;
    cursor->end = list->rows.count;
    // The condition that leaves the fewest rows is looked up. None is claimed: hashes may collide.
    VECTOR_EACH(condition, &base->conditions) {
        const column_index *index = index_of(base, condition->column);
        uint64_t key = condition->text ? hash_text(condition->text) : condition->number;
        size_t first = key ? vector_count_starting_by(index, key - 1) : 0;
        size_t end = vector_count_starting_by(index, key);
        if (end - first < cursor->end - cursor->next) {
            cursor->entries = index->items;
            cursor->next = first;
            cursor->end = end;
        }
    }
    return true;
}

static bool next(struct table_cursor *base)
{
    struct list_cursor *cursor = (struct list_cursor *)base;
    if (cursor->next == cursor->end)
        return false;
    base->row = cursor->entries ? cursor->entries[cursor->next].row : cursor->next;
    cursor->next++;
    return true;
}

static struct table_cell cell(struct table_cursor *cursor, int column)
{
    return cell_at(cursor, cursor->row, column);
}

static void free_list(void *shared)
{
    struct shared_list *list = shared;
    for (int column = 0; column < MOST_COLUMNS; column++)
        vector_free(&list->indexes[column]);
    free(list->rows.items);
    free(list);
}

const struct table_operations LIST_OPERATIONS = {
    sizeof(struct list_cursor), cost, start, next, cell, NULL, free_list};
