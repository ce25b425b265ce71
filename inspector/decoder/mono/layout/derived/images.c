// The class library's image, whose metadata is then the truth for classes and fields.
#include "inspector/decoder/mono/layout/derived/topics.h"

enum {
    FIELD_ROW_SIGNATURE = 2, // ECMA-335, II.22.15 and II.23.2.4
    FIELD_SIGNATURE = 6,
    MAX_FILE_SIZE = 1 << 28,
};

#define LAYOUT (evidence->layout->metadata)

static bool names_file(struct evidence *evidence)
{
    return evidence_is_text(evidence, PEEK(evidence->corlib, LAYOUT.image.name), "*");
}

static bool has_guid(struct evidence *evidence)
{
    return evidence_is_text(evidence, PEEK(evidence->corlib, LAYOUT.image.guid), "*-*-*-*-*");
}

static bool is_not_dynamic(struct evidence *evidence)
{
    return !PEEK(evidence->corlib, LAYOUT.image.dynamic);
}

static bool assembly_leads_back(struct evidence *evidence)
{
    address_t assembly = PEEK(evidence->corlib, LAYOUT.image.assembly);
    return evidence_is_pointer(evidence, assembly) &&
           PEEK(assembly, LAYOUT.image.of_assembly) == evidence->corlib;
}

static bool has_key_token(struct evidence *evidence)
{
    address_t token =
        PEEK(evidence->corlib, LAYOUT.image.assembly) + LAYOUT.assembly.key_token.offset;
    return evidence_is_text(evidence, token, "b77a5c561934e089") ||
           evidence_is_text(evidence, token, "7cec85d7bea7798e");
}

// Needs nothing from the file, which a core may have to do without.
bool derive_corlib(struct evidence *evidence)
{
    evidence->corlib = evidence_returned_by(evidence, "mono_get_corlib");
    return confirm_fact(evidence, "mono_get_corlib", evidence->corlib) &&
           DERIVE("MonoImage.name", LAYOUT.image.name, names_file, "mono_image_get_filename") &&
           DERIVE("MonoImage.guid", LAYOUT.image.guid, has_guid, "mono_image_get_guid",
                  .span = SMALL_SPAN) &&
           DERIVE("MonoImage.dynamic", LAYOUT.image.dynamic, is_not_dynamic,
                  "mono_image_is_dynamic") &&
           DERIVE("MonoImage.heap_guid", LAYOUT.image.guids, NULL, "mono_metadata_guid_heap",
                  .argument = 1) &&
           DERIVE("MonoAssembly.image", LAYOUT.image.of_assembly, NULL,
                  "mono_assembly_get_image") &&
           DERIVE("MonoImage.assembly", LAYOUT.image.assembly, assembly_leads_back,
                  "mono_image_get_assembly", .span = LARGE_SPAN) &&
           SEARCH("MonoAssemblyName.public_key_token", LAYOUT.assembly.key_token, has_key_token,
                  .span = SMALL_SPAN);
}

static bool names_assembly(struct evidence *evidence)
{
    address_t assembly = PEEK(evidence->corlib, LAYOUT.image.assembly);
    return evidence_is_text(evidence, PEEK(assembly, LAYOUT.assembly.name), "mscorlib");
}

// Where the strings must start, by the row of this class.
static address_t strings_by(struct evidence *evidence, address_t klass)
{
    struct metadata_table types = mono_table(evidence->mono, evidence->corlib, TABLE_TYPE_DEF);
    uint32_t row = (PEEK(klass, LAYOUT.klass.type_token) & TOKEN_ROW_MASK) - 1;
    uint32_t name = mono_table_cell(evidence->mono, &types, row, TYPE_ROW_NAME);
    return name ? PEEK(klass, LAYOUT.klass.name) - name : 0;
}

static bool has_type_rows(struct evidence *evidence)
{
    address_t strings = strings_by(evidence, evidence->known[0]);
    for (size_t i = 1; strings && i < KNOWN_CLASS_COUNT; i++)
        if (strings_by(evidence, evidence->known[i]) != strings)
            return false;
    return strings;
}

static bool has_strings(struct evidence *evidence)
{
    return PEEK(evidence->corlib, LAYOUT.image.strings) == strings_by(evidence, evidence->known[0]);
}

static bool has_field_signatures(struct evidence *evidence)
{
    struct mono *mono = evidence->mono;
    struct metadata_table fields = mono_table(mono, evidence->corlib, TABLE_FIELD);
    for (uint32_t row = 0; row < fields.rows; row += fields.rows / SAMPLE_SIZE + 1) {
        struct range blob =
            mono_table_blob(mono, evidence->corlib, &fields, row, FIELD_ROW_SIGNATURE);
        if (reader_unsigned(mono->base.reader, blob.start, 1) != FIELD_SIGNATURE)
            return false;
    }
    return fields.rows;
}

static bool starts_file(struct evidence *evidence)
{
    address_t file = PEEK(evidence->corlib, LAYOUT.image.file);
    return PEEK(evidence->corlib, LAYOUT.image.strings) - file < MAX_FILE_SIZE &&
           evidence_is_text(evidence, file, "MZ*");
}

bool derive_tables(struct evidence *evidence)
{
    return SEARCH("MonoAssemblyName.name", LAYOUT.assembly.name, names_assembly,
                  .span = LAYOUT.assembly.key_token.offset) &&
           DERIVE("MonoImage.tables", LAYOUT.image.tables, has_type_rows,
                  "mono_image_get_table_info", .kind = ACCESSOR_ADDRESS, .span = LARGE_SPAN) &&
           DERIVE("MonoImage.heap_strings", LAYOUT.image.strings, has_strings,
                  "mono_metadata_string_heap", .span = LAYOUT.image.tables.offset) &&
           DERIVE("MonoImage.heap_blob", LAYOUT.image.blobs, has_field_signatures,
                  "mono_metadata_blob_heap", .span = LAYOUT.image.tables.offset) &&
           SEARCH("MonoImage.raw_data", LAYOUT.image.file, starts_file,
                  .span = LAYOUT.image.tables.offset);
}
