// From the bytes of the note to structures. Whatever the bytes, each member gets a value of its
// type; validate.c checks what the values mean. Recursion follows the schema, not the input.
#include "inspector/model/errors.h"
#include "inspector/snapshot/note.h"
#include "inspector/snapshot/schema.h"
#include "inspector/snapshot/validate.h"

struct wire_field {
    uint64_t number;
    unsigned wire;
    uint64_t value;
    struct bytes bytes;
};

struct decoding {
    const struct saved_heap *saved;
    struct arena *arena;
    struct error *error;
};

static bool decode_members(const struct decoding *decoding, const struct schema *schema,
                           struct bytes message, uint8_t *owner);

static bool take_varint(struct bytes *rest, uint64_t *value)
{
    *value = 0;
    for (unsigned shift = 0; shift < 64 && rest->size; shift += 7) {
        uint8_t byte = *rest->data++;
        rest->size--;
        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

static bool take_field(struct bytes *rest, struct wire_field *field, struct error *error)
{
    uint64_t tag;
    if (!take_varint(rest, &tag) || !take_varint(rest, &field->value))
        return snapshot_fail(error, "a number in its note has no end");
    field->number = tag >> WIRE_BITS;
    field->wire = tag & ((1 << WIRE_BITS) - 1);
    uint64_t length = field->wire == WIRE_BYTES ? field->value : 0;
    if (!field->number || (field->wire != WIRE_VARINT && field->wire != WIRE_BYTES) ||
        length > rest->size)
        return snapshot_fail(error, "a field of its note is malformed");
    field->bytes = bytes_slice(*rest, 0, length);
    *rest = bytes_slice(*rest, length, UINT64_MAX);
    return true;
}

// What a scalar member holds when its field has the value `code`.
static bool scalar_for(const struct saved_heap *saved, const struct schema_member *member,
                       uint64_t code, uint64_t *bits)
{
    *bits = code;
    switch (member->kind) {
    case ITEM_FLAG:
        return code <= 1;
    case ITEM_CHOICE:
        if (code < member->choice_count)
            *bits = member->choices[code];
        return code < member->choice_count;
    case ITEM_NAME:
    case ITEM_OPTIONAL_NAME:
        if (code && code <= saved->names.count)
            *bits = (uintptr_t)saved->names.items[code - 1];
        else if (member->kind == ITEM_NAME)
            *bits = (uintptr_t)(const char *)"";
        return code <= saved->names.count;
    case ITEM_VALUE_TYPE:
        if (code && code <= saved->value_types.count)
            *bits = (uintptr_t)&saved->value_types.items[code - 1]->type;
        return code <= saved->value_types.count;
    default:
        return member->item_size == sizeof code || code >> (8 * member->item_size) == 0;
    }
}

static bool set_scalar(const struct saved_heap *saved, const struct schema_member *member,
                       uint64_t code, uint8_t *item)
{
    uint64_t bits;
    if (!scalar_for(saved, member, code, &bits))
        return false;
    memcpy(item, &bits, member->item_size);
    return true;
}

// An absent field reads as one whose value is 0. `owner` starts zeroed.
static void set_defaults(const struct saved_heap *saved, const struct schema *schema,
                         uint8_t *owner)
{
    for (size_t i = 0; i < schema->member_count; i++) {
        const struct schema_member *member = &schema->members[i];
        if (member->storage != STORED_ALONE)
            continue;
        if (member->kind == ITEM_MESSAGE)
            set_defaults(saved, member->message, owner + member->offset);
        else if (member->kind == ITEM_CHOICE || member->kind == ITEM_NAME)
            set_scalar(saved, member, 0, owner + member->offset);
    }
}

static uint8_t *extend_vector(const struct schema_member *member, uint8_t *owner)
{
    any_vector vector;
    memcpy(&vector, owner + member->offset, sizeof vector);
    vector.items = vector_grown(vector.items, &vector.capacity, ++vector.count, member->item_size);
    memcpy(owner + member->offset, &vector, sizeof vector);
    return memset(vector.items + (vector.count - 1) * member->item_size, 0, member->item_size);
}

// An array has no capacity, so it is full whenever its count is a power of two.
static uint8_t *extend_array(struct arena *arena, const struct schema_member *member,
                             uint8_t *owner)
{
    uint8_t *items;
    memcpy(&items, owner + member->offset, sizeof items);
    size_t count = load_u32(owner + member->count_offset);
    if ((count & (count - 1)) == 0) {
        uint8_t *bigger = arena_new(arena, count ? 2 * count : 1, member->item_size);
        items = count ? memcpy(bigger, items, count * member->item_size) : bigger;
        memcpy(owner + member->offset, &items, sizeof items);
    }
    memcpy(owner + member->count_offset, &(uint32_t){count + 1}, sizeof(uint32_t));
    return items + count * member->item_size;
}

static uint8_t *next_item(const struct decoding *decoding, const struct schema_member *member,
                          uint8_t *owner)
{
    if (member->storage == STORED_ALONE)
        return owner + member->offset;
    uint8_t *item = member->storage == STORED_IN_VECTOR
                        ? extend_vector(member, owner)
                        : extend_array(decoding->arena, member, owner);
    if (member->kind == ITEM_MESSAGE)
        set_defaults(decoding->saved, member->message, item);
    return item;
}

static bool decode_field(const struct decoding *decoding, const struct schema *schema,
                         const struct wire_field *field, uint8_t *owner)
{
    const struct schema_member *member = schema->members, *end = member + schema->member_count;
    while (member < end && member->number != field->number)
        member++;
    if (member == end)
        return true;
    uint8_t *item = next_item(decoding, member, owner);
    if (member->kind == ITEM_MESSAGE && field->wire == WIRE_BYTES)
        return decode_members(decoding, member->message, field->bytes, item);
    if (member->kind != ITEM_MESSAGE && field->wire == WIRE_VARINT &&
        set_scalar(decoding->saved, member, field->value, item))
        return true;
    return snapshot_fail(decoding->error, "%s.%s is out of range", schema->name, member->name);
}

static bool decode_members(const struct decoding *decoding, const struct schema *schema,
                           struct bytes message, uint8_t *owner)
{
    for (struct wire_field field; message.size;)
        if (!take_field(&message, &field, decoding->error) ||
            !decode_field(decoding, schema, &field, owner))
            return false;
    return true;
}

static bool decode_message(const struct decoding *decoding, const struct schema *schema,
                           struct bytes message, void *owner)
{
    set_defaults(decoding->saved, schema, owner);
    return decode_members(decoding, schema, message, owner);
}

static bool add_name(struct saved_heap *saved, struct bytes name, struct error *error)
{
    if (name.size > MAX_SAVED_NAME_LENGTH)
        return snapshot_fail(error, "a name is over %d bytes long", MAX_SAVED_NAME_LENGTH);
    // Up to format 2, every escape was in lower case.
    const char *text = text_name(&saved->arena, name.data, name.size, 1);
    vector_push(&saved->names, saved->version < 3 && strchr(text, '\\')
                                   ? text_typed_name(&saved->arena, text)
                                   : text);
    return true;
}

static bool add_value_type(struct saved_heap *saved, struct bytes message, struct error *error)
{
    struct saved_value_type *value = arena_new(&saved->arena, 1, sizeof *value);
    if (!decode_message(&(struct decoding){saved, &saved->arena, error}, &value_type_schema,
                        message, &value->type))
        return false;
    vector_push(&saved->value_types, value);
    return true;
}

static bool find_shows_waits(struct saved_heap *saved, struct bytes execution, struct error *error)
{
    for (struct wire_field field; execution.size;) {
        if (!take_field(&execution, &field, error))
            return false;
        saved->shows_waits |= field.number == FIELD_SHOWS_WAITS && field.value;
    }
    return true;
}

static bool decode_table(struct saved_heap *saved, uint32_t number,
                         bool (*add)(struct saved_heap *, struct bytes, struct error *),
                         struct error *error)
{
    struct wire_field field;
    for (struct bytes rest = saved->message; rest.size;)
        if (!take_field(&rest, &field, error) ||
            (field.number == number && !add(saved, field.bytes, error)))
            return false;
    return true;
}

static bool check_version(uint32_t version, struct error *error)
{
    if (!version)
        return snapshot_fail(error, "its note has no version");
    if (version <= SNAPSHOT_VERSION)
        return true;
    return error_raise(error, ERROR_SNAPSHOT_TOO_NEW,
                       "the snapshot has format version %" PRIu32
                       ", and the newest that this pinspect reads is %d",
                       version, SNAPSHOT_VERSION);
}

bool note_decode(struct bytes note, struct saved_heap *saved, struct error *error)
{
    *saved = (struct saved_heap){.version = note.size < sizeof(uint32_t) ? 0 : load_u32(note.data),
                                 .message = bytes_slice(note, sizeof(uint32_t), UINT64_MAX)};
    return check_version(saved->version, error) &&
           decode_table(saved, FIELD_NAME, add_name, error) &&
           decode_table(saved, FIELD_VALUE_TYPE, add_value_type, error) &&
           decode_table(saved, FIELD_EXECUTION, find_shows_waits, error) &&
           decode_message(&(struct decoding){saved, &saved->arena, error}, &saved_heap_schema,
                          saved->message, saved) &&
           validate_types(saved, error);
}

void saved_heap_free(struct saved_heap *saved)
{
    vector_free(&saved->gaps);
    vector_free(&saved->types);
    vector_free(&saved->lacks);
    vector_free(&saved->names);
    vector_free(&saved->value_types);
    arena_free(&saved->arena);
}

static void decode_lacks(const struct saved_heap *saved, struct heap *heap)
{
    // Formats 1 and 2 have no list, and know of the parts up to the nursery.
    size_t known = saved->lacks.count ? saved->lacks.count : __builtin_ctz(PART_NURSERY) + 1;
    for (size_t i = 0; i < PART_COUNT; i++) {
        if (i >= known)
            heap_set_lack(heap, 1 << i, LACK_IN_OLDER_SNAPSHOT);
        else if (saved->lacks.count && saved->lacks.items[i])
            heap_set_lack(heap, 1 << i, saved->lacks.items[i]);
    }
    if (!saved->lacks.count && !saved->shows_waits)
        heap_set_lack(heap, PART_WAITS, LACK_IN_FORMAT_1);
    // Format 1 records neither how Mono pins nor what it knows of its classes.
    bool is_first_mono = saved->version == 1 && strcmp(heap->runtime_name, "mono") == 0;
    heap->block_format.pins_whole_slots |= is_first_mono;
    if (is_first_mono || saved->lacks_class_details)
        heap_set_lack(heap, PART_STATICS | PART_DOMAINS | PART_MONITORS | PART_ANCESTRY,
                      LACK_IN_FORMAT_1);
}

bool note_decode_heap(const struct saved_heap *saved, struct heap *heap, struct error *error)
{
    VECTOR_EACH(gap, &saved->gaps)
        heap_add_gap(heap, "%s", *gap);
    if (!decode_message(&(struct decoding){saved, &heap->arena, error}, &heap_schema,
                        saved->message, heap))
        return false;
    decode_lacks(saved, heap);
    if (!validate_heap(heap, error))
        return false;
    heap_derive_methods(heap);
    return true;
}
