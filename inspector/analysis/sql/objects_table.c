// objects: a row for each object, read from the heap's bytes. Only its last columns need the graph.
#include "inspector/analysis/sql/tables.h"

enum {
    ADDRESS,
    CLASS,
    SIZE,
    SPACE,
    LIVE,
    RETAINED,
    DOMINATOR
};

static const struct table_column COLUMNS[] = {
    [ADDRESS] = {"address", COLUMN_ADDRESS, 0},
    [CLASS] = {"class", COLUMN_TEXT, 0},
    [SIZE] = {"size", COLUMN_INTEGER, 0},
    [SPACE] = {"space", COLUMN_TEXT, 0},
    [LIVE] = {"live", COLUMN_INTEGER, NEED_LIVENESS},
    [RETAINED] = {"retained", COLUMN_INTEGER, NEED_RETENTION},
    [DOMINATOR] = {"dominator", COLUMN_ADDRESS, NEED_RETENTION},
    {0},
};

struct objects_cursor {
    struct table_cursor base;
    struct object object;
    enum {
        GIVES_ONE,
        GIVES_CHILDREN, // of one position in the dominator tree
        GIVES_REGIONS,
    } mode;
    uint64_t next, end; // what is left: of the one, of positions in the tree, or in the regions

    struct walk *walk;
    struct cursor in_region;
    bool is_in_region;
    bool has_regions; // otherwise it goes through all of them
    address_list regions;
    struct range addresses;
    uint32_t only_class; // or NO_CLASS
    bool *classes;       // if set, by class whether it is wanted
};

static double cost(const struct sql_table *table, int column, int operation)
{
    (void)table;
    switch (operation) {
    case SQLITE_INDEX_CONSTRAINT_EQ:
        return column == ADDRESS ? 1 : column == DOMINATOR ? 10 : column == CLASS ? 1e5 : 0;
    case SQLITE_INDEX_CONSTRAINT_LIKE:
    case SQLITE_INDEX_CONSTRAINT_GLOB:
        return column == CLASS ? 1e6 : 0;
    case SQLITE_INDEX_CONSTRAINT_GT:
    case SQLITE_INDEX_CONSTRAINT_GE:
    case SQLITE_INDEX_CONSTRAINT_LT:
    case SQLITE_INDEX_CONSTRAINT_LE:
        return column == ADDRESS ? 3e6 : 0;
    default:
        return column < 0 ? 1e7 : 0;
    }
}

static void start_at_address(struct objects_cursor *cursor, address_t address)
{
    cursor->mode = GIVES_ONE;
    cursor->end =
        walk_find(cursor->walk, address, &cursor->object) && cursor->object.address == address;
}

static void start_under(struct objects_cursor *cursor, address_t dominator)
{
    const struct database *database = cursor->base.database;
    node_t node = graph_node(database->inspection->graph, dominator);
    preorder_t position = node == NO_NODE ? 0 : database->positions[node];
    cursor->mode = GIVES_CHILDREN;
    cursor->next = position + 1;
    cursor->end = position ? retention_end(database->inspection->retention, position) : 0;
}

static void choose_class(struct objects_cursor *cursor, const char *name)
{
    struct database *database = cursor->base.database;
    cursor->only_class = class_index_find(&database->classes, name);
    if (cursor->only_class != NO_CLASS)
        class_index_add_regions(&database->classes, cursor->only_class, &cursor->regions);
    else if (!database->class_searches)
        database->unknown_class = memory_format("%s", name);
    database->class_searches++;
}

static void choose_classes(struct objects_cursor *cursor, const struct condition *pattern)
{
    struct database *database = cursor->base.database;
    const struct name_set *classes = &database->heap->classes;
    cursor->classes = memory_new(classes->count, sizeof *cursor->classes);
    for (uint32_t i = 0; i < classes->count; i++) {
        cursor->classes[i] = pattern->operation == SQLITE_INDEX_CONSTRAINT_LIKE
                                 ? sqlite3_strlike(pattern->text, classes->names[i], 0) == 0
                                 : sqlite3_strglob(pattern->text, classes->names[i]) == 0;
        if (cursor->classes[i])
            class_index_add_regions(&database->classes, i, &cursor->regions);
    }
    addresses_sort_unique(&cursor->regions);
}

static bool start_in_regions(struct objects_cursor *cursor)
{
    struct database *database = cursor->base.database;
    struct condition *by_class = cursor_equality(&cursor->base, CLASS);
    struct range *addresses = &cursor->addresses;
    *addresses = (struct range){0, UINT64_MAX};
    VECTOR_EACH(condition, &cursor->base.conditions) {
        int operation = condition->operation;
        if (condition->column == CLASS && !by_class)
            by_class = condition;
        else if (operation == SQLITE_INDEX_CONSTRAINT_GT || operation == SQLITE_INDEX_CONSTRAINT_GE)
            addresses->start = max_u64(addresses->start, condition->number);
        else if (operation == SQLITE_INDEX_CONSTRAINT_LT || operation == SQLITE_INDEX_CONSTRAINT_LE)
            addresses->end = min_u64(addresses->end, condition->number + 1);
    }
    cursor->mode = GIVES_REGIONS;
    cursor->has_regions = by_class;
    if (by_class) {
        if (!class_index_build(&database->classes, database->inspection->heap_bytes,
                               database->error))
            return false;
        by_class->is_claimed = true;
        if (by_class->operation == SQLITE_INDEX_CONSTRAINT_EQ)
            choose_class(cursor, by_class->text);
        else
            choose_classes(cursor, by_class);
    }
    cursor->end = by_class ? cursor->regions.count : heap_region_count(database->heap);
    return true;
}

static bool start(struct table_cursor *base)
{
    struct objects_cursor *cursor = (struct objects_cursor *)base;
    if (!cursor->walk)
        cursor->walk = walk_create(base->database->inspection->heap_bytes);
    free(cursor->classes);
    cursor->classes = NULL;
    cursor->only_class = NO_CLASS;
    cursor->next = cursor->regions.count = 0;
    cursor->is_in_region = false;
    struct condition *condition;
    if ((condition = cursor_equality(base, ADDRESS)))
        start_at_address(cursor, condition->number);
    else if ((condition = cursor_equality(base, DOMINATOR)))
        start_under(cursor, condition->number);
    else
        return start_in_regions(cursor);
    condition->is_claimed = true;
    return true;
}

// Where the region's objects may start.
static struct range starts_in(const struct heap *heap, size_t region)
{
    if (region == 0)
        return heap->nursery.range;
    bool is_block = region <= heap->blocks.count;
    address_t start = is_block ? heap->blocks.items[region - 1]
                               : heap->large.items[region - 1 - heap->blocks.count].address;
    return (struct range){start, start + (is_block ? heap->block_format.size : 1)};
}

static void enter_region(struct objects_cursor *cursor, size_t region)
{
    cursor->is_in_region =
        range_size(range_overlap(starts_in(cursor->walk->heap, region), cursor->addresses));
    if (!cursor->is_in_region)
        return;
    walk_enter_region(cursor->walk, region);
    cursor->in_region = walk_cursor(cursor->walk);
}

static bool next_in_regions(struct objects_cursor *cursor)
{
    for (;;) {
        while (cursor->is_in_region && cursor_next(&cursor->in_region, &cursor->object)) {
            uint32_t class_index = cursor->object.type->class_index;
            if (!cursor->has_regions || (cursor->classes ? cursor->classes[class_index]
                                                         : class_index == cursor->only_class))
                return true;
        }
        if (cursor->next == cursor->end)
            return false;
        size_t position = cursor->next++;
        enter_region(cursor, cursor->has_regions ? cursor->regions.items[position] : position);
    }
}

static bool next(struct table_cursor *base)
{
    struct objects_cursor *cursor = (struct objects_cursor *)base;
    const struct retention *retention = base->database->inspection->retention;
    if (cursor->mode == GIVES_REGIONS ? !next_in_regions(cursor) : cursor->next >= cursor->end)
        return false;
    if (cursor->mode == GIVES_ONE)
        cursor->next++;
    if (cursor->mode == GIVES_CHILDREN) {
        cursor->object = graph_object(retention->graph, retention_node(retention, cursor->next));
        cursor->next = retention_end(retention, cursor->next);
    }
    base->row = cursor->object.address;
    base->database->current = cursor->object;
    return true;
}

static struct table_cell graph_cell(struct objects_cursor *cursor, int column)
{
    const struct database *database = cursor->base.database;
    const struct inspection *inspection = database->inspection;
    const struct numbering *numbering = &inspection->graph->numbering;
    node_t node = numbering_node(numbering, cursor->object.address);
    if (node == NO_NODE)
        return null_cell();
    if (!database->positions)
        return number_cell(shortest_paths_reach(inspection->shortest_paths, node));
    preorder_t position = database->positions[node], above = database->dominators[position];
    if (column == LIVE)
        return number_cell(position != 0);
    if (column == RETAINED)
        return position ? number_cell(retained_bytes(inspection->retention, position))
                        : null_cell();
    return above ? number_cell(
                       numbering_address(numbering, retention_node(inspection->retention, above)))
                 : null_cell();
}

static struct table_cell cell(struct table_cursor *base, int column)
{
    struct objects_cursor *cursor = (struct objects_cursor *)base;
    switch (column) {
    case ADDRESS:
        return number_cell(cursor->object.address);
    case CLASS:
        return text_cell(cursor->object.type->name);
    case SIZE:
        return number_cell(cursor->object.size);
    case SPACE:
        return text_cell(space_name(cursor->object.space));
    default:
        return graph_cell(cursor, column);
    }
}

static void close_cursor(struct table_cursor *base)
{
    struct objects_cursor *cursor = (struct objects_cursor *)base;
    walk_destroy(cursor->walk);
    vector_free(&cursor->regions);
    free(cursor->classes);
}

static const struct table_operations OPERATIONS = {
    sizeof(struct objects_cursor), cost, start, next, cell, close_cursor, NULL};

const struct sql_table OBJECTS_TABLE = {"objects", COLUMNS, NEED_OBJECTS, &OPERATIONS};
