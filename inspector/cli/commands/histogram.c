#include "inspector/analysis/leaks/domains.h"
#include "inspector/cli/classes.h"
#include "inspector/cli/commands.h"
#include "inspector/cli/commands/objects.h"
#include "inspector/cli/render/shared_columns.h"

enum {
    SAME_NAME_CLASSES_IN_TEXT = 3
};

struct histogram {
    struct tally total;
    same_name_class_list same_name_classes;
    struct map first_same_name_class; // by the address of a class's name, counting from 1
};

// The assemblies of a row that stands for classes of several; otherwise none.
static struct rows same_name_classes_of(const struct histogram *histogram,
                                        const struct class_tally *row)
{
    const uint64_t *number = map_find(&histogram->first_same_name_class, (uintptr_t)row->name);
    if (!number)
        return (struct rows){0};
    const struct same_name_class *first = histogram->same_name_classes.items + *number - 1;
    size_t count = 1, most = histogram->same_name_classes.count - (*number - 1);
    while (count < most && first[count].class_index == first->class_index)
        count++;
    return (struct rows){first, count, sizeof *first, count};
}

static struct cell share_cell(const void *row, struct cell_context *context)
{
    const struct histogram *histogram = context->data;
    return (struct cell){((const struct class_tally *)row)->tally.bytes,
                         .whole = histogram->total.bytes};
}

static struct cell name_cell(const void *row, struct cell_context *context)
{
    struct rows rows = same_name_classes_of(context->data, row);
    const struct same_name_class *same_name_classes = rows.items;
    text_format(&context->scratch, "%s", ((const struct class_tally *)row)->name);
    for (size_t i = 0; i < min_u64(rows.count, SAME_NAME_CLASSES_IN_TEXT); i++)
        text_format(&context->scratch, "%s%s in %s", i ? ", " : " (",
                    label_count(same_name_classes[i].tally.count).text,
                    same_name_classes[i].assembly.name);
    if (rows.count > SAME_NAME_CLASSES_IN_TEXT)
        text_format(&context->scratch, ", the rest in %s more",
                    label_count(rows.count - SAME_NAME_CLASSES_IN_TEXT).text);
    text_format(&context->scratch, "%s", rows.count ? ")" : "");
    return (struct cell){.text = context->scratch.items};
}

static void emit_same_name_classes(struct emitter *json, const void *row,
                                   struct cell_context *context)
{
    static const struct column SAME_NAME_CLASS_COLUMNS[] = {
        {"name", NULL, UNIT_TEXT, MEMBER(struct same_name_class, assembly.name)},
        {"path", NULL, UNIT_TEXT, MEMBER(struct same_name_class, assembly.path)},
        {"count", NULL, UNIT_COUNT, MEMBER(struct same_name_class, tally.count)},
        {"bytes", NULL, UNIT_BYTES, MEMBER(struct same_name_class, tally.bytes)},
        {0},
    };
    (void)json;
    struct rows rows = same_name_classes_of(context->data, row);
    if (rows.count)
        render_whole_table(context->call, "assemblies", SAME_NAME_CLASS_COLUMNS, rows, NULL);
}

static const struct column COLUMNS[] = {
    {"count", "Objects", UNIT_COUNT, MEMBER(struct class_tally, tally.count)},
    {"bytes", "Size", UNIT_BYTES, MEMBER(struct class_tally, tally.bytes)},
    {NULL, "Share", UNIT_SHARE, .compute = share_cell},
    {"name", NULL, UNIT_TEXT, MEMBER(struct class_tally, name)},
    {NULL, "Class", UNIT_TEXT, .compute = name_cell},
    {.emit = emit_same_name_classes},
    {0},
};

static void show_classes(const struct call *call, const class_tally_list *classes,
                         const tally_list *by_type)
{
    struct heap *heap = call->inspection->heap;
    struct histogram histogram = {
        classes_total(classes), same_name_classes_find(heap, by_type), {0}};
    for (size_t i = histogram.same_name_classes.count; i > 0; i--) {
        const char *name =
            heap->classes.names[histogram.same_name_classes.items[i - 1].class_index];
        *map_at(&histogram.first_same_name_class, (uintptr_t)name) = i;
    }
    render_table(call, "classes", COLUMNS, ROWS(classes), &histogram);
    map_free(&histogram.first_same_name_class);
    vector_free(&histogram.same_name_classes);
}

static bool tally_types(struct call *call, bool only_live, tally_list *by_type)
{
    if (call_has(call, "min"))
        return call_tally_listed_types(call, by_type);
    return (only_live ? call_graph(call, 0) != NULL
                      : call_inspect(call, (struct plan){.extent = EXTENT_CENSUS})) &&
           inspection_types(call->inspection, only_live, by_type, call->error);
}

static bool run_histogram(struct call *call)
{
    bool only_live = call_has(call, "live");
    tally_list by_type = {0};
    struct class_pattern pattern = EVERY_CLASS;
    if (!tally_types(call, only_live, &by_type) ||
        (call->argument_count && !call_find_classes(call, call->arguments[0], &pattern))) {
        vector_free(&by_type);
        return false;
    }
    class_tally_list classes = tallies_by_class(call->inspection->heap, &by_type);
    if (call->argument_count)
        classes_keep_matching(call->inspection->heap, pattern, &classes);
    show_classes(call, &classes, &by_type);
    vector_free(&by_type);
    struct tally total = classes_total(&classes);
    emit_unsigned(call->json, "count", total.count);
    emit_unsigned(call->json, "bytes", total.bytes);
    output_line(call->output, "%s in %s%s", label_tally(total).text,
                label_counted(classes.count, "class", "classes").text,
                only_live ? ", all reachable" : ", garbage included (--live leaves it out)");
    vector_free(&classes);
    return true;
}

const struct command HISTOGRAM_COMMAND = {
    .name = "histogram",
    .arguments = "[CLASS]",
    .most_arguments = 1,
    .options = {{"live", .help = "Reachable objects only"}, DERIVED_OPTION, MIN_OPTION},
    .summary = "objects and bytes by class",
    .example = "histogram 'Shop.*' --live",
    .run = run_histogram,
};
