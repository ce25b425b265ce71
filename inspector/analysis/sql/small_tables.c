// classes, roots, pins, threads and frames. Each function gives its cells in its columns' order.
#include "inspector/analysis/roots/pins.h"
#include "inspector/analysis/sql/list_table.h"

struct class_row {
    const char *name, *base, *assembly;
    struct tally all, live;
    uint64_t retained;
    bool has_type; // `base` and `assembly` have been set
};

static const struct table_column CLASS_COLUMNS[] = {
    {"name", COLUMN_TEXT, 0},
    {"count", COLUMN_INTEGER, 0},
    {"bytes", COLUMN_INTEGER, 0},
    {"live", COLUMN_INTEGER, NEED_LIVENESS},
    {"live_bytes", COLUMN_INTEGER, NEED_LIVENESS},
    {"retained", COLUMN_INTEGER, NEED_RETENTION | NEED_CLASS_RETENTION},
    {"base", COLUMN_TEXT, 0},
    {"assembly", COLUMN_TEXT, 0},
    {0},
};

static struct table_cell class_cell(const void *item, int column)
{
    const struct class_row *row = item;
    return (struct table_cell[]){text_cell(row->name),         number_cell(row->all.count),
                                 number_cell(row->all.bytes),  number_cell(row->live.count),
                                 number_cell(row->live.bytes), number_cell(row->retained),
                                 text_cell(row->base),         text_cell(row->assembly)}[column];
}

// `names` numbers the classes by their rows. A spare row after the `count` real ones takes whatever
// is said of a class that has no objects.
static struct class_row *row_named(struct class_row *rows, struct name_set *names, size_t count,
                                   const char *name)
{
    return &rows[min_u64(name_set_add(names, name), count)];
}

static const char *if_same(const char *known, const char *other)
{
    return known && other && strcmp(known, other) == 0 ? known : NULL;
}

// Types of one name may come from different assemblies, and then only what they share is told.
static void add_ancestry(struct heap *heap, struct heap_type *type, struct class_row *row)
{
    heap_describe_ancestry(heap, type);
    const char *base = type->base_count ? type->bases[0] : NULL, *assembly = type->assembly.name;
    row->base = row->has_type ? if_same(row->base, base) : base;
    row->assembly = row->has_type ? if_same(row->assembly, assembly) : assembly;
    row->has_type = true;
}

static bool list_classes(struct database *database, struct listed_rows *listed)
{
    struct inspection *inspection = database->inspection;
    class_tally_list all = {0}, live = {0}, retained = {0};
    bool succeeded = inspection_classes(inspection, false, &all, database->error) &&
                     (!(database->needs & NEED_LIVENESS) ||
                      inspection_classes(inspection, true, &live, database->error));
    if (database->needs & NEED_CLASS_RETENTION)
        retained = retention_by_class(inspection->retention);
    struct class_row *rows = memory_new(all.count + 1, sizeof *rows);
    struct name_set names = {0};
    VECTOR_EACH(each, &all)
        *row_named(rows, &names, all.count, each->name) =
            (struct class_row){.name = each->name, .all = each->tally};
    VECTOR_EACH(each, &live)
        row_named(rows, &names, all.count, each->name)->live = each->tally;
    VECTOR_EACH(each, &retained)
        row_named(rows, &names, all.count, each->name)->retained = each->tally.bytes;
    for (size_t i = 0; i < database->heap->types.count; i++) {
        struct heap_type *type = database->heap->types.items[i];
        add_ancestry(database->heap, type, row_named(rows, &names, all.count, type->name));
    }
    *listed = (struct listed_rows){rows, all.count, sizeof *rows};
    if (!succeeded)
        free(rows);
    name_set_free(&names);
    vector_free(&all);
    vector_free(&live);
    vector_free(&retained);
    return succeeded;
}

static const struct table_column ROOT_COLUMNS[] = {
    {"address", COLUMN_ADDRESS, 0}, {"class", COLUMN_TEXT, 0},
    {"kind", COLUMN_TEXT, 0},       {"name", COLUMN_TEXT, 0},
    {"pins", COLUMN_INTEGER, 0},    {"slot", COLUMN_ADDRESS, 0},
    {"tid", COLUMN_INTEGER, 0},     {"thread", COLUMN_TEXT, 0},
    {"method", COLUMN_TEXT, 0},     {0},
};

static struct table_cell root_cell(const void *item, int column)
{
    const struct resolved_root *root = item;
    const struct heap_thread *thread = root->thread;
    return (struct table_cell[]){number_cell(root->object.address),
                                 text_cell(root->object.type->name),
                                 text_cell(root_kind_name(root->kind)),
                                 text_cell(root->name),
                                 number_cell(root->pins),
                                 number_cell(root->slot),
                                 thread ? number_cell(thread->tid) : null_cell(),
                                 text_cell(thread ? thread->name : NULL),
                                 text_cell(root->method ? root->method->name : NULL)}[column];
}

static bool list_roots(struct database *database, struct listed_rows *rows)
{
    resolved_root_list roots = roots_resolve(database->inspection->heap_bytes);
    *rows = LISTED_ROWS(&roots);
    return true;
}

struct pin_row {
    struct pin_reason first;
    size_t reasons;
};

static const struct table_column PIN_COLUMNS[] = {
    {"address", COLUMN_ADDRESS, 0}, {"class", COLUMN_TEXT, 0},
    {"size", COLUMN_INTEGER, 0},    {"space", COLUMN_TEXT, 0},
    {"reasons", COLUMN_INTEGER, 0}, {"kind", COLUMN_TEXT, 0},
    {"name", COLUMN_TEXT, 0},       {0},
};

static struct table_cell pin_cell(const void *item, int column)
{
    const struct pin_row *row = item;
    const struct object *object = &row->first.root.object;
    return (struct table_cell[]){
        number_cell(object->address),   text_cell(object->type->name),
        number_cell(object->size),      text_cell(space_name(object->space)),
        number_cell(row->reasons),      text_cell(pin_kind_name(row->first.kind)),
        text_cell(row->first.root.name)}[column];
}

static bool list_pins(struct database *database, struct listed_rows *listed)
{
    struct pins pins = pins_find(database->inspection->heap_bytes);
    VECTOR(struct pin_row) rows = {0};
    VECTOR_EACH(pin, &pins.pins)
        vector_push(&rows, (struct pin_row){pin->reasons[0], pin->reason_count});
    pins_free(&pins);
    *listed = LISTED_ROWS(&rows);
    return true;
}

// Of `threads` too, where it has no frame.
struct frame_row {
    const struct heap_thread *thread;
    const struct frame *frame;
};

typedef VECTOR(struct frame_row) frame_row_list;

static const struct table_column THREAD_COLUMNS[] = {
    {"tid", COLUMN_INTEGER, 0},
    {"name", COLUMN_TEXT, 0},
    {"finalizer", COLUMN_INTEGER, 0},
    {"signal", COLUMN_INTEGER, 0},
    {0},
};

static struct table_cell thread_cell(const void *item, int column)
{
    const struct heap_thread *thread = ((const struct frame_row *)item)->thread;
    return (struct table_cell[]){
        number_cell(thread->tid), text_cell(thread->name), number_cell(thread->is_finalizer),
        thread->fatal_signal ? number_cell(thread->fatal_signal) : null_cell()}[column];
}

static bool list_threads(struct database *database, struct listed_rows *listed)
{
    frame_row_list rows = {0};
    VECTOR_EACH(thread, &database->heap->threads)
        vector_push(&rows, (struct frame_row){thread, NULL});
    *listed = LISTED_ROWS(&rows);
    return true;
}

static const struct table_column FRAME_COLUMNS[] = {
    {"tid", COLUMN_INTEGER, 0},
    {"thread", COLUMN_TEXT, 0},
    {"depth", COLUMN_INTEGER, 0},
    {"name", COLUMN_TEXT, 0},
    {"kind", COLUMN_TEXT, 0},
    {"ip", COLUMN_ADDRESS, 0},
    {0},
};

static struct table_cell frame_cell(const void *item, int column)
{
    const struct frame_row *row = item;
    return (struct table_cell[]){number_cell(row->thread->tid),
                                 text_cell(row->thread->name),
                                 number_cell(row->frame - row->thread->frames.items),
                                 text_cell(row->frame->name),
                                 text_cell(frame_kind_name(row->frame->kind)),
                                 number_cell(row->frame->ip)}[column];
}

static bool list_frames(struct database *database, struct listed_rows *listed)
{
    frame_row_list rows = {0};
    VECTOR_EACH(thread, &database->heap->threads)
        VECTOR_EACH(frame, &thread->frames)
            vector_push(&rows, (struct frame_row){thread, frame});
    *listed = LISTED_ROWS(&rows);
    return true;
}

static const struct list_table TABLES[] = {
    {{"classes", CLASS_COLUMNS, NEED_CENSUS, &LIST_OPERATIONS}, list_classes, class_cell},
    {{"roots", ROOT_COLUMNS, NEED_ROOTS, &LIST_OPERATIONS}, list_roots, root_cell},
    {{"pins", PIN_COLUMNS, NEED_PINS, &LIST_OPERATIONS}, list_pins, pin_cell},
    {{"threads", THREAD_COLUMNS, NEED_THREADS, &LIST_OPERATIONS}, list_threads, thread_cell},
    {{"frames", FRAME_COLUMNS, NEED_THREADS, &LIST_OPERATIONS}, list_frames, frame_cell},
};

const struct sql_table *sql_table_at(size_t index)
{
    static const struct sql_table *const BIG[] = {&OBJECTS_TABLE, &REFS_TABLE};
    if (index < COUNT_OF(BIG))
        return BIG[index];
    index -= COUNT_OF(BIG);
    return index < COUNT_OF(TABLES) ? &TABLES[index].base : NULL;
}
