#include "inspector/analysis/values/scalars.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

enum {
    MAX_OPAQUE_BYTES = 64
};

// The largest enumerator that has only some of `bits`, or NULL.
static const struct enumerator *largest_within(const struct value_type *type, uint64_t bits)
{
    const struct enumerator *best = NULL;
    for (const struct enumerator *each = type->enumerators;
         each < type->enumerators + type->enumerator_count; each++)
        if (each->value && !(each->value & ~bits) && (!best || each->value > best->value) &&
            (type->enum_style == ENUM_FLAGS || __builtin_popcountll(each->value) == 1))
            best = each;
    return best;
}

// One name, or the names of flags that make up the whole value, chosen as Enum.ToString does.
static bool append_enumerators(text_buffer *text, struct value value)
{
    const struct enumerator *parts[64];
    uint64_t bits = value_bits(value);
    for (uint32_t i = 0; i < value.type->enumerator_count; i++) {
        if (value.type->enumerators[i].value == bits) {
            text_format(text, "%s", value.type->enumerators[i].name);
            return true;
        }
    }
    if (!bits || value.type->enum_style == ENUM_PLAIN)
        return false;
    size_t count = 0;
    for (; bits; bits &= ~parts[count++]->value)
        if (!(parts[count] = largest_within(value.type, bits)))
            return false;
    while (count-- > 0)
        text_format(text, "%s%s", parts[count]->name, count ? " | " : "");
    return true;
}

// With the fewest digits that read back as the same number. Returns whether it is finite.
static bool append_float(text_buffer *text, struct value value)
{
    uint64_t bits = value_bits(value);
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

enum spelling spell_scalar(struct value value, text_buffer *text)
{
    uint32_t size = value.type->size;
    if (value.tagged.static_name) {
        text_format(text, "static %s", value.tagged.static_name);
        return SPELLED_WORD;
    }
    if (value.tagged.declared && value.type->kind == VALUE_OPAQUE) {
        text_format(text, "%s", value.type->name);
        return SPELLED_WORD;
    }
    if (value.type->enumerator_count && append_enumerators(text, value))
        return SPELLED_WORD;
    switch (value.type->kind) {
    case VALUE_SIGNED:
        text_format(text, "%" PRId64, sign_extend(value_bits(value), 8 * size));
        return SPELLED_LITERAL;
    case VALUE_UNSIGNED:
        text_format(text, "%" PRIu64, value_bits(value));
        return SPELLED_LITERAL;
    case VALUE_FLOAT:
        return append_float(text, value) ? SPELLED_LITERAL : SPELLED_WORD;
    case VALUE_BOOLEAN:
        text_format(text, "%s", value_bits(value) ? "true" : "false");
        return SPELLED_LITERAL;
    case VALUE_CHARACTER:
        text_append_units(text, value.bytes, size > 0, size >= 2 ? 2 : 1);
        return SPELLED_CHARACTER;
    case VALUE_TEXT:
        text_append_units(text, value.bytes, size / 2, 2);
        return SPELLED_STRING;
    case VALUE_POINTER:
        text_format(text, ADDRESS_FORMAT, value_bits(value));
        return SPELLED_WORD;
    default:
        for (uint32_t i = 0; i < min_u64(size, MAX_OPAQUE_BYTES); i++)
            text_format(text, "%s%02x", i ? " " : "", value.bytes[i]);
        text_format(text, "%s", size > MAX_OPAQUE_BYTES ? " ..." : "");
        return SPELLED_WORD;
    }
}
