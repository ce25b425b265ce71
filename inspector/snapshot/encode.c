// From a heap to the bytes of the note.
#include "inspector/snapshot/note.h"
#include "inspector/snapshot/schema.h"

#include <assert.h>

enum {
    MAX_VARINT_SIZE = 10
};

struct encoder {
    struct name_set names;
    struct map value_numbers; // by pointer
    text_buffer value_types;
};

static void encode_members(struct encoder *encoder, const struct schema *schema, const void *owner,
                           text_buffer *out);

static size_t write_varint(char *bytes, uint64_t value)
{
    size_t size = 0;
    for (; value >= 0x80; value >>= 7)
        bytes[size++] = (char)(value | 0x80);
    bytes[size++] = (char)value;
    return size;
}

// The field's tag, and then its value or the length of its bytes.
static void put_field(text_buffer *out, uint32_t number, unsigned wire, uint64_t value)
{
    vector_reserve(out, out->count + 2 * MAX_VARINT_SIZE);
    out->count += write_varint(out->items + out->count, number << WIRE_BITS | wire);
    out->count += write_varint(out->items + out->count, value);
}

// The length is not known until the end. Most fit the one byte that is left for it.
static void put_message(struct encoder *encoder, uint32_t number, const struct schema *schema,
                        const void *owner, text_buffer *out)
{
    put_field(out, number, WIRE_BYTES, 0);
    size_t start = out->count;
    encode_members(encoder, schema, owner, out);
    char prefix[MAX_VARINT_SIZE];
    size_t length = out->count - start, more = write_varint(prefix, length) - 1;
    if (more) {
        vector_reserve(out, out->count + more);
        memmove(out->items + start + more, out->items + start, length);
        out->count += more;
    }
    memcpy(out->items + start - 1, prefix, more + 1);
}

// Numbered after the types of its fields, so that a reader need never look for a cycle.
static uint64_t value_type_number(struct encoder *encoder, const struct value_type *type)
{
    if (!map_find(&encoder->value_numbers, (uintptr_t)type)) {
        text_buffer message = {0};
        put_message(encoder, FIELD_VALUE_TYPE, &value_type_schema, type, &message);
        text_append(&encoder->value_types, message.items, message.count);
        vector_free(&message);
        uint64_t *number = map_at(&encoder->value_numbers, (uintptr_t)type);
        *number = encoder->value_numbers.count;
    }
    return *map_at(&encoder->value_numbers, (uintptr_t)type);
}

static uint64_t choice_code(const struct schema_member *member, int value)
{
    size_t code = 0;
    while (code < member->choice_count && member->choices[code] != value)
        code++;
    assert(code < member->choice_count && "schema.c lacks an enumerator");
    return code;
}

static uint64_t scalar_of(struct encoder *encoder, const struct schema_member *member,
                          const void *item)
{
    uint64_t bits = load_unsigned(item, member->item_size);
    switch (member->kind) {
    case ITEM_CHOICE:
        return choice_code(member, (int)bits);
    case ITEM_NAME:
    case ITEM_OPTIONAL_NAME:
        return bits ? 1 + name_set_add(&encoder->names, (const char *)bits) : 0;
    case ITEM_VALUE_TYPE:
        return bits ? value_type_number(encoder, (const struct value_type *)bits) : 0;
    default:
        return bits;
    }
}

static void encode_item(struct encoder *encoder, const struct schema_member *member,
                        const void *item, text_buffer *out)
{
    if (member->kind == ITEM_MESSAGE) {
        put_message(encoder, member->number, member->message, item, out);
        return;
    }
    uint64_t value = scalar_of(encoder, member, item);
    if (value || member->storage != STORED_ALONE)
        put_field(out, member->number, WIRE_VARINT, value);
}

static any_vector items_of(const struct schema_member *member, const uint8_t *owner)
{
    any_vector items = {.items = (uint8_t *)owner + member->offset, .count = 1};
    if (member->storage == STORED_IN_VECTOR) {
        memcpy(&items, owner + member->offset, sizeof items);
    } else if (member->storage == STORED_IN_ARRAY) {
        memcpy(&items.items, owner + member->offset, sizeof items.items);
        items.count = load_u32(owner + member->count_offset);
    }
    return items;
}

static void encode_members(struct encoder *encoder, const struct schema *schema, const void *owner,
                           text_buffer *out)
{
    for (size_t i = 0; i < schema->member_count; i++) {
        const struct schema_member *member = &schema->members[i];
        any_vector items = items_of(member, owner);
        for (size_t k = 0; k < items.count; k++)
            encode_item(encoder, member, items.items + k * member->item_size, out);
    }
}

static void put_tables(struct encoder *encoder, text_buffer *note)
{
    text_append(note, encoder->value_types.items, encoder->value_types.count);
    for (size_t i = 0; i < encoder->names.count; i++) {
        size_t length = strnlen(encoder->names.names[i], MAX_SAVED_NAME_LENGTH);
        put_field(note, FIELD_NAME, WIRE_BYTES, length);
        text_append(note, encoder->names.names[i], length);
    }
}

void note_encode(const struct heap *heap, enum stop_quality quality, text_buffer *note)
{
    // Its `objects` stays empty, since the heap writes that field.
    struct saved_heap saved = {.quality = quality};
    for (unsigned i = 0; i < PART_COUNT; i++)
        vector_push(&saved.lacks, heap->lack_by_part[i]);
    vector_append(&saved.gaps, &heap->gaps);
    VECTOR_EACH(type, &heap->types)
        if (!(*type)->is_guest) // a reader finds those again from the objects
            vector_push(&saved.types, **type);

    struct encoder encoder = {0};
    uint32_t version =
        heap->block_format.has_outside_headers ? SNAPSHOT_VERSION : VERSION_WITH_INLINE_HEADERS;
    text_append(note, (const char *)&version, sizeof version);
    encode_members(&encoder, &saved_heap_schema, &saved, note);
    encode_members(&encoder, &heap_schema, heap, note);
    put_tables(&encoder, note);

    saved_heap_free(&saved);
    name_set_free(&encoder.names);
    map_free(&encoder.value_numbers);
    vector_free(&encoder.value_types);
}
