#include "inspector/cli/render/shared_columns.h"

#include "inspector/cli/render/explain.h"

const struct column OBJECT_COLUMNS[] = {
    {"address", "Address", UNIT_OBJECT, MEMBER(struct object, address)},
    {"size", "Size", UNIT_BYTES, MEMBER(struct object, size)},
    {"space", "Space", UNIT_TEXT, MEMBER(struct object, space), .name_of = space_name},
    {"class", "Class", UNIT_TEXT, MEMBER(struct object, type)},
    {0},
};

struct cell object_cell(const struct object *object, struct cell_context *context)
{
    text_format(&context->scratch, "%s %s",
                label_address(context->call->output, object->address).text, object->type->name);
    return (struct cell){.text = context->scratch.items};
}

static struct cell generation(const void *row, struct cell_context *context)
{
    (void)context;
    return (struct cell){.number = ((const struct object *)row)->space != SPACE_NURSERY};
}

const struct column PINNED_OBJECT_COLUMNS[] = {
    {.columns = OBJECT_COLUMNS},
    {"generation", NULL, UNIT_NUMBER, .compute = generation},
    {0},
};

static struct cell cause_kind(const void *row, struct cell_context *context)
{
    (void)context;
    return (struct cell){.text = pin_kind_name(((const struct pin_cause *)row)->example->kind)};
}

static struct cell cause_name(const void *row, struct cell_context *context)
{
    (void)context;
    return (struct cell){.text = ((const struct pin_cause *)row)->example->root.name};
}

static struct cell cause_in_words(const void *row, struct cell_context *context)
{
    append_pin_reason(&context->scratch, ((const struct pin_cause *)row)->example);
    return (struct cell){.text = context->scratch.items};
}

const struct column PIN_CAUSE_COLUMNS[] = {
    {"kind", NULL, UNIT_TEXT, .compute = cause_kind},
    {"name", NULL, UNIT_TEXT, .compute = cause_name},
    {"count", "Objects", UNIT_COUNT, MEMBER(struct pin_cause, tally.count)},
    {"young", "Young", UNIT_COUNT, MEMBER(struct pin_cause, young)},
    {"bytes", "Size", UNIT_BYTES, MEMBER(struct pin_cause, tally.bytes)},
    {NULL, "Pinned by", UNIT_TEXT, .compute = cause_in_words},
    {0},
};

static struct cell class_share(const void *row, struct cell_context *context)
{
    const struct tally *total = context->data;
    return (struct cell){((const struct class_tally *)row)->tally.bytes, .whole = total->bytes};
}

static const struct column CLASS_COLUMNS[] = {
    {"count", "Objects", UNIT_COUNT, MEMBER(struct class_tally, tally.count)},
    {"bytes", "Size", UNIT_BYTES, MEMBER(struct class_tally, tally.bytes)},
    {NULL, "Share", UNIT_SHARE, .compute = class_share},
    {"name", "Class", UNIT_TEXT, MEMBER(struct class_tally, name)},
    {0},
};

void render_classes(const struct call *call, const char *key, const class_tally_list *classes)
{
    struct tally total = classes_total(classes);
    render_table(call, key, CLASS_COLUMNS, ROWS(classes), &total);
}

void render_tally(const struct call *call, const char *key, struct tally tally)
{
    emit_object(call->json, key);
    emit_unsigned(call->json, "count", tally.count);
    emit_unsigned(call->json, "bytes", tally.bytes);
    emit_object_end(call->json);
}
