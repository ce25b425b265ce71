#include "inspector/analysis/values/element_names.h"

#include <ctype.h>

enum {
    LONGEST_NAME = 200 // characters; a longer key is data
};

static bool is_slot(const struct field *field)
{
    return field->type->kind == VALUE_REFERENCE || field->type->kind == VALUE_TAGGED;
}

struct value value_own_table(struct values *values, struct value owner)
{
    if (value_is_table(owner) || owner.form != FORM_OBJECT)
        return owner.form == FORM_OBJECT ? owner : (struct value){0};
    struct value table = {0};
    uint32_t count, tables = 0;
    const struct field *fields = value_fields(owner, &count);
    for (uint32_t i = 0; i < count; i++) {
        if (!is_slot(&fields[i]))
            continue;
        struct value target = value_follow(values, value_field_slot(values, owner, &fields[i]));
        if (value_is_table(target) && !tables++)
            table = target;
    }
    return tables == 1 ? table : (struct value){0};
}

// A string for C may count its terminator.
static bool read_name(struct values *values, struct value table, struct value element, size_t most,
                      text_buffer *name)
{
    name->count = 0;
    struct value key = value_field(values, element, table.object.type->layout.element_name_path);
    if (!value_append_string(values, key, most + 1, name))
        return false;
    name->count -= name->count && !name->items[name->count - 1];
    return true;
}

static const struct field *key_field(struct value table, struct value element)
{
    return value_find_field(element, table.object.type->layout.element_name_path);
}

// The one member that the name stands for, or NULL. A number beside a slot is a hash or the like.
static const struct field *main_field(struct value table, struct value element)
{
    uint32_t count, slots = 0;
    const struct field *fields = value_fields(element, &count), *key = key_field(table, element);
    const struct field *found = count == 2 ? &fields[key == fields] : NULL;
    for (uint32_t i = 0; i < count; i++)
        if (&fields[i] != key && is_slot(&fields[i]))
            found = slots++ ? NULL : &fields[i];
    return found;
}

struct value table_find(struct values *values, struct value table, const char *name, size_t length)
{
    struct value found = {0};
    text_buffer each = {0};
    if (value_is_table(table))
        value_load(values, table, value_length(table));
    for (uint64_t i = 0; value_is_table(table) && i < value_length(table); i++) {
        if (!values_step(values)) {
            found.form = FORM_UNREAD;
            break;
        }
        struct value element = value_element_slot(values, table, i);
        if (read_name(values, table, element, length, &each) && each.count == length &&
            memcmp(text_string(&each), name, length) == 0) {
            const struct field *field = main_field(table, element);
            found = field ? value_field_slot(values, element, field) : element;
            break;
        }
    }
    vector_free(&each);
    return found;
}

// After a dot, a field of the host's would be found first.
static bool can_follow_dot(struct values *values, struct value owner, const text_buffer *name)
{
    for (size_t i = 0; i < name->count; i++)
        if (!isalnum((unsigned char)name->items[i]) && name->items[i] != '_')
            return false;
    return name->count && !isdigit((unsigned char)*name->items) &&
           strcmp(name->items, "base") != 0 &&
           value_member(values, owner, name->items, 0).form == FORM_ABSENT;
}

static void append_quoted(const text_buffer *name, text_buffer *way)
{
    text_buffer escaped = {0};
    for (size_t i = 0; i < name->count; i++) {
        if (name->items[i] == '"' || name->items[i] == '\\')
            text_append(&escaped, "\\", 1);
        text_append(&escaped, &name->items[i], 1);
    }
    text_format(way, "[\"");
    text_append_printable(way, text_string(&escaped), escaped.count);
    text_format(way, "\"]");
    vector_free(&escaped);
}

bool table_append_way(struct values *values, struct value owner, struct value table,
                      uint64_t offset, text_buffer *way)
{
    if (!value_is_table(table))
        return false;
    const struct type_layout *layout = &table.object.type->layout;
    if (!layout->element_size || offset < layout->elements_offset)
        return false;
    offset -= layout->elements_offset;
    struct value element = value_element_slot(values, table, offset / layout->element_size);
    uint32_t count;
    const struct field *field = value_fields(element, &count);
    while (count && !(field->offset == offset % layout->element_size && is_slot(field)))
        field++, count--;
    text_buffer name = {0};
    bool is_named = count && field != key_field(table, element) &&
                    read_name(values, table, element, LONGEST_NAME, &name);
    if (is_named && can_follow_dot(values, owner, &name))
        text_format(way, ".%s", name.items);
    else if (is_named)
        append_quoted(&name, way);
    if (is_named && field != main_field(table, element))
        text_format(way, ".%s", field->name);
    vector_free(&name);
    return is_named;
}
