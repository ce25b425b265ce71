// Loaded assemblies: whether their files can be believed, and their ECMA-335 tables.
#ifndef INSPECTOR_DECODER_MONO_METADATA_IMAGES_H
#define INSPECTOR_DECODER_MONO_METADATA_IMAGES_H

#include "inspector/decoder/mono/runtime.h"

// Names point into the mapped file, which a core leaves out and which may have been rebuilt since.
// False, with a gap that names the file, unless it is still the one that Mono loaded.
bool mono_trust_image(struct mono *mono, struct heap *heap, address_t image);
// The same without the gap.
bool mono_image_is_trusted(struct mono *mono, address_t image);

// Appends what stands for a name that cannot be had: "Shop.dll!0x02000003".
void mono_append_placeholder(struct mono *mono, text_buffer *text, address_t image, uint32_t token);

enum table_id {
    TABLE_TYPE_REF = 0x01,
    TABLE_TYPE_DEF = 0x02,
    TABLE_FIELD = 0x04,
    TABLE_METHOD_DEF = 0x06,
    TABLE_PARAM = 0x08,
    TABLE_MEMBER_REF = 0x0a,
    TABLE_CONSTANT = 0x0b,
    TABLE_CUSTOM_ATTRIBUTE = 0x0c,
    TABLE_ASSEMBLY_REF = 0x23,
    TABLE_NESTED_CLASS = 0x29,
    TABLE_GENERIC_PARAM = 0x2a,
};

enum {
    TOKEN_TABLE_SHIFT = 24,
    TOKEN_ROW_MASK = (1 << TOKEN_TABLE_SHIFT) - 1,
    // Columns; the first two are the same in TypeDef and TypeRef.
    TYPE_ROW_NAME = 1,
    TYPE_ROW_NAMESPACE = 2,
    TYPE_DEF_FIRST_METHOD = 5,
    METHOD_DEF_NAME = 3,
};

// Rows are counted from 0 here, and from 1 in tokens and in the cells that refer to them.
struct metadata_table {
    address_t base;
    uint32_t rows, row_size, widths;
};

struct metadata_table mono_table(struct mono *mono, address_t image, enum table_id id);
// 0 if there is no such row.
uint32_t mono_table_cell(struct mono *mono, const struct metadata_table *table, uint32_t row,
                         unsigned column);
// In a table sorted by `column`, how many rows have at most `value` there.
uint32_t mono_table_count_up_to(struct mono *mono, const struct metadata_table *table,
                                unsigned column, uint32_t value);
// The address of the string that a cell refers to.
address_t mono_table_string(struct mono *mono, address_t image, const struct metadata_table *table,
                            uint32_t row, unsigned column);
struct range mono_table_blob(struct mono *mono, address_t image, const struct metadata_table *table,
                             uint32_t row, unsigned column);

// Constants and enums, which Mono leaves in the assembly. The image must be trusted.
// Where the value of a row of the Field table lies; starts at 0 if the field is no constant.
struct range mono_find_constant(struct mono *mono, address_t image, uint32_t field_row);

// Whether the class that `token` names has the attribute [Flags].
bool mono_has_flags_attribute(struct mono *mono, address_t image, uint32_t token);

#endif
