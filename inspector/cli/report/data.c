#include "inspector/cli/report/data.h"

// With no '<' in it, nothing can end the script element or open a comment there.
static const char LESS_THAN[] = "\\u003c";

static size_t cost_of(char byte)
{
    return byte == '<' ? sizeof LESS_THAN - 1 : byte == '"' || byte == '\\' ? 2 : 1;
}

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

json_t *data_text(const char *text)
{
    struct arena arena = {0};
    const char *name = text_name(&arena, text, strlen(text), 1);
    const char *head = name, *tail = name + strlen(name);
    for (size_t cost = 0; head < tail && cost < TEXT_ROOM;) {
        cost += cost_of(*head++);
        if (head < tail)
            cost += cost_of(*--tail);
    }
    bool is_cut = head < tail;
    while (is_cut && continues_character(*head))
        head--;
    while (is_cut && continues_character(*tail))
        tail++;
    json_t *string =
        json_sprintf("%.*s%s%s", (int)(head - name), name, is_cut ? "\u2026" : "", tail);
    arena_free(&arena);
    return string;
}

json_t *data_address(address_t address)
{
    return json_sprintf(ADDRESS_FORMAT, address);
}

static int append_escaped(const char *bytes, size_t size, void *page)
{
    for (const char *end = bytes + size; bytes < end; bytes++) {
        if (*bytes == '<')
            text_append(page, LESS_THAN, sizeof LESS_THAN - 1);
        else
            text_append(page, bytes, 1);
    }
    return 0;
}

void data_append(text_buffer *page, const json_t *value)
{
    json_dump_callback(value, append_escaped, page, JSON_COMPACT | JSON_ENCODE_ANY);
}

bool data_add_within(json_t *list, json_t *item, size_t *room)
{
    text_buffer text = {0};
    data_append(&text, item);
    bool fits = text.count < *room;
    if (fits) {
        *room -= text.count + 1;
        json_array_append(list, item);
    }
    json_decref(item);
    vector_free(&text);
    return fits;
}

struct name_table name_table_begin(size_t room)
{
    return (struct name_table){json_array(), json_object(), room};
}

json_int_t name_table_add(struct name_table *table, const char *name)
{
    const json_t *known = json_object_get(table->number_by_name, name);
    if (known)
        return json_integer_value(known);
    json_int_t number = json_array_size(table->names);
    if (!data_add_within(table->names, data_text(name), &table->room))
        return -1;
    json_object_set_new(table->number_by_name, name, json_integer(number));
    return number;
}

json_t *name_table_end(struct name_table *table)
{
    json_decref(table->number_by_name);
    return table->names;
}
