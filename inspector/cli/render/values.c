#include "inspector/cli/render/values.h"

#include <float.h>
#include <math.h>

enum {
    MAX_OPAQUE_BYTES = 64
};

struct value value_of_field(const struct field *field, const uint8_t *owner, uint64_t size)
{
    if ((uint64_t)field->offset + field->type->size > size)
        return (struct value){0};
    return (struct value){field->type, owner + field->offset};
}

static uint64_t bits_of(struct value value)
{
    return load_unsigned(value.bytes, value.type->size);
}

// One name, or the names of flags that make up the whole value.
static bool append_enumerators(text_buffer *text, struct value value)
{
    const struct enumerator *all = value.type->enumerators;
    uint64_t bits = bits_of(value), named = 0;
    for (uint32_t i = 0; i < value.type->enumerator_count; i++) {
        if (all[i].value == bits) {
            text_format(text, "%s", all[i].name);
            return true;
        }
        named |= __builtin_popcountll(all[i].value) == 1 ? all[i].value : 0;
    }
    if (!bits || (bits & ~named))
        return false;
    for (uint32_t i = 0; i < value.type->enumerator_count; i++) {
        if (__builtin_popcountll(all[i].value) != 1 || !(bits & all[i].value))
            continue;
        bits &= ~all[i].value;
        text_format(text, "%s%s", all[i].name, bits ? " | " : "");
    }
    return true;
}

// With the fewest digits that read back as the same number. Returns whether it is finite.
static bool append_float(text_buffer *text, struct value value)
{
    uint64_t bits = bits_of(value);
    float narrow;
    double number;
    memcpy(&narrow, &bits, sizeof narrow);
    memcpy(&number, &bits, sizeof number);
    bool is_narrow = value.type->size == sizeof narrow;
    if (is_narrow)
        number = narrow;
    if (!isfinite(number)) {
        text_format(text, "%s", isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity");
        return false;
    }
    char digits[32];
    for (int precision = is_narrow ? FLT_DIG : DBL_DIG; precision <= DBL_DECIMAL_DIG; precision++) {
        snprintf(digits, sizeof digits, "%.*g", precision, number);
        if (is_narrow ? strtof(digits, NULL) == narrow : strtod(digits, NULL) == number)
            break;
    }
    text_format(text, "%s", digits);
    return true;
}

// Appends the value as valid UTF-8, and returns whether that is a JSON literal too.
static bool spell(text_buffer *text, struct value value)
{
    uint32_t size = value.type->size;
    if (value.type->enumerator_count && append_enumerators(text, value))
        return false;
    switch (value.type->kind) {
    case VALUE_SIGNED:
        text_format(text, "%" PRId64, sign_extend(bits_of(value), 8 * size));
        return true;
    case VALUE_UNSIGNED:
        text_format(text, "%" PRIu64, bits_of(value));
        return true;
    case VALUE_FLOAT:
        return append_float(text, value);
    case VALUE_BOOLEAN:
        text_format(text, "%s", bits_of(value) ? "true" : "false");
        return true;
    case VALUE_CHARACTER:
        text_append_units(text, value.bytes, size > 0, size >= 2 ? 2 : 1);
        return false;
    case VALUE_POINTER:
        text_format(text, ADDRESS_FORMAT, bits_of(value));
        return false;
    default:
        for (uint32_t i = 0; i < min_u64(size, MAX_OPAQUE_BYTES); i++)
            text_format(text, "%s%02x", i ? " " : "", value.bytes[i]);
        text_format(text, "%s", size > MAX_OPAQUE_BYTES ? " ..." : "");
        return false;
    }
}

void append_scalar(text_buffer *text, struct value value)
{
    text_buffer spelled = {0};
    spell(&spelled, value);
    const char *quote = value.type->kind == VALUE_CHARACTER ? "'" : "";
    text_format(text, "%s", quote);
    text_append_printable(text, text_string(&spelled), spelled.count);
    text_format(text, "%s", quote);
    vector_free(&spelled);
}

// Structs nest MAX_NAME_NESTING deep at most.
void emit_value(struct emitter *json, const struct heap *heap, const char *key, struct value value)
{
    if (!value.type) {
        emit_string(json, key, NULL);
    } else if (value.type->kind == VALUE_REFERENCE &&
               value.type->size >= heap->objects.reference_size) {
        emit_address(json, key, load_reference(&heap->objects, value.bytes));
    } else if (value.type->kind == VALUE_STRUCT) {
        emit_object(json, key);
        for (uint32_t i = 0; i < value.type->field_count; i++) {
            const struct field *field = &value.type->fields[i];
            emit_key(json, field->name);
            emit_value(json, heap, NULL, value_of_field(field, value.bytes, value.type->size));
        }
        emit_object_end(json);
    } else {
        text_buffer spelled = {0};
        if (spell(&spelled, value))
            emit_literal(json, key, spelled.items);
        else
            emit_text(json, key, text_string(&spelled), spelled.count);
        vector_free(&spelled);
    }
}

bool append_string(text_buffer *text, const struct object *string, uint64_t most)
{
    const struct type_layout *layout = &string->type->layout;
    uint64_t length = object_length(string);
    if (most <= STRING_PREVIEW)
        most = min_u64(most, (MAX_HEADER_SIZE - min_u64(MAX_HEADER_SIZE, layout->elements_offset)) /
                                 layout->element_size);
    text_append_units(text, string->bytes + layout->elements_offset, min_u64(length, most),
                      layout->element_size);
    return length <= most;
}

void append_quoted_string(text_buffer *text, const struct object *string, uint64_t most)
{
    text_buffer contents = {0};
    bool is_whole = append_string(&contents, string, most);
    text_format(text, "\"");
    text_append_printable(text, text_string(&contents), contents.count);
    text_format(text, "\"%s", is_whole ? "" : "...");
    vector_free(&contents);
}
