
#include "inspector/decoder/mono/metadata/images.h"

// Columns, and the low bits by which a cell says which table it refers to: ECMA-335, II.22 and
// II.24.2.6.
enum {
    CONSTANT_PARENT = 2,
    CONSTANT_VALUE = 3,
    CONSTANT_PARENT_BITS = 2, // the tag of a field is 0
    ATTRIBUTE_PARENT = 0,
    ATTRIBUTE_CONSTRUCTOR = 1,
    ATTRIBUTE_PARENT_BITS = 5,
    ATTRIBUTE_OF_TYPE_DEF = 3,
    CONSTRUCTOR_BITS = 3,
    CONSTRUCTOR_IS_METHOD_DEF = 2,
    MEMBER_REF_CLASS = 0,
    MEMBER_REF_CLASS_BITS = 3,
    MEMBER_OF_TYPE_REF = 1,
};

enum {
    MAX_ATTRIBUTES = 256 // of one enum
};

struct range mono_find_constant(struct mono *mono, address_t image, uint32_t field_row)
{
    struct metadata_table constants = mono_table(mono, image, TABLE_CONSTANT);
    uint32_t parent = (field_row + 1) << CONSTANT_PARENT_BITS;
    uint32_t row = mono_table_count_up_to(mono, &constants, CONSTANT_PARENT, parent) - 1;
    if (mono_table_cell(mono, &constants, row, CONSTANT_PARENT) != parent)
        return (struct range){0};
    return mono_table_blob(mono, image, &constants, row, CONSTANT_VALUE);
}

static bool string_is(struct mono *mono, address_t address, const char *wanted)
{
    text_buffer text = {0};
    bool is_same = reader_string(mono->base.reader, address, MAX_NAME_LENGTH, &text) &&
                   strcmp(text_string(&text), wanted) == 0;
    vector_free(&text);
    return is_same;
}

// The constructor is defined in mscorlib, and referred to by any other assembly.
static bool constructs_flags(struct mono *mono, address_t image, uint32_t constructor)
{
    bool is_defined = constructor % (1 << CONSTRUCTOR_BITS) == CONSTRUCTOR_IS_METHOD_DEF;
    struct metadata_table types =
        mono_table(mono, image, is_defined ? TABLE_TYPE_DEF : TABLE_TYPE_REF);
    uint32_t number = constructor >> CONSTRUCTOR_BITS;
    if (is_defined) {
        number = mono_table_count_up_to(mono, &types, TYPE_DEF_FIRST_METHOD, number);
    } else {
        struct metadata_table members = mono_table(mono, image, TABLE_MEMBER_REF);
        uint32_t owner = mono_table_cell(mono, &members, number - 1, MEMBER_REF_CLASS);
        if (owner % (1 << MEMBER_REF_CLASS_BITS) != MEMBER_OF_TYPE_REF)
            return false;
        number = owner >> MEMBER_REF_CLASS_BITS;
    }
    return string_is(mono, mono_table_string(mono, image, &types, number - 1, TYPE_ROW_NAME),
                     "FlagsAttribute") &&
           string_is(mono, mono_table_string(mono, image, &types, number - 1, TYPE_ROW_NAMESPACE),
                     "System");
}

bool mono_has_flags_attribute(struct mono *mono, address_t image, uint32_t token)
{
    struct metadata_table attributes = mono_table(mono, image, TABLE_CUSTOM_ATTRIBUTE);
    uint32_t parent = (token & TOKEN_ROW_MASK) << ATTRIBUTE_PARENT_BITS | ATTRIBUTE_OF_TYPE_DEF;
    uint32_t row = mono_table_count_up_to(mono, &attributes, ATTRIBUTE_PARENT, parent - 1);
    for (uint32_t end = row + MAX_ATTRIBUTES;
         row < end && mono_table_cell(mono, &attributes, row, ATTRIBUTE_PARENT) == parent; row++)
        if (constructs_flags(mono, image,
                             mono_table_cell(mono, &attributes, row, ATTRIBUTE_CONSTRUCTOR)))
            return true;
    return false;
}
