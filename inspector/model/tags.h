// Tagged values: words that hold either a reference or an immediate, such as a number.
#ifndef INSPECTOR_MODEL_TAGS_H
#define INSPECTOR_MODEL_TAGS_H

#include "inspector/model/type.h"

enum {
    MAX_TAGS = 32
};

// The values for which (value & mask) == bits.
struct value_tag {
    struct value_type type; // VALUE_OPAQUE for a constant, which the type's name spells
    uint64_t mask, bits;
    uint64_t payload, bias; // a number is (value - bias) & payload, shifted down
};

// All zeros for a runtime that has no tagged values.
struct tag_format {
    const struct value_tag *tags; // a value has the first that fits
    uint32_t count;
    uint64_t address_mask;
    struct range heap; // a reference to anywhere else is to a static object, and is not traced
};

// NULL if none fits.
static inline const struct value_tag *tag_of(const struct tag_format *format, uint64_t value)
{
    for (uint32_t i = 0; i < format->count && i < MAX_TAGS; i++)
        if ((value & format->tags[i].mask) == format->tags[i].bits)
            return &format->tags[i];
    return NULL;
}

// Where in the heap a value points, or 0.
static inline address_t tagged_target(const struct tag_format *format, uint64_t value)
{
    address_t address = value & format->address_mask;
    const struct value_tag *tag =
        range_contains(format->heap, address) ? tag_of(format, value) : NULL;
    return tag && tag->type.kind == VALUE_REFERENCE ? address : 0;
}

// What a conservative scan takes a word for: a tag in the high bits is dropped, whatever it is.
static inline address_t conservative_target(const struct tag_format *format, uint64_t word)
{
    return format->count ? word & (format->address_mask | (sizeof word - 1)) : word;
}

#endif
