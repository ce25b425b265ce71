#include "inspector/decoder/mono/metadata/pe.h"

#include "inspector/decoder/mono/metadata/images.h"

enum {
    DOS_PE_OFFSET = 0x3c,
    PE_SECTION_COUNT = 6,
    PE_OPTIONAL_SIZE = 20,
    PE_OPTIONAL_HEADER = 24,
    OPTIONAL_MAGIC_64 = 0x20b,
    DEBUG_DIRECTORY_32 = 144,
    DEBUG_DIRECTORY_64 = 160,
    MAX_ENTRIES = 96, // of sections, and in the debug directory
    METHOD_DEF_RVA = 0,
    BODY_IS_TINY = 2,
};

struct section {
    char name[8];
    uint32_t virtual_size, rva, size, offset, unused[4];
};

struct debug_entry {
    uint32_t flags, time_stamp, version, type, size, rva, offset;
};

static uint64_t number_at(struct mono *mono, address_t address, size_t size)
{
    return reader_unsigned(mono->base.reader, address, size);
}

static address_t file_of(struct mono *mono, address_t image)
{
    return peek(mono, image, mono->layout.metadata.image.file);
}

static address_t header_of(struct mono *mono, address_t file)
{
    return file + number_at(mono, file + DOS_PE_OFFSET, 4);
}

// 0 if no section holds it.
static address_t address_of_rva(struct mono *mono, address_t file, uint32_t rva)
{
    address_t header = header_of(mono, file);
    address_t sections =
        header + PE_OPTIONAL_HEADER + number_at(mono, header + PE_OPTIONAL_SIZE, 2);
    uint64_t count = min_u64(number_at(mono, header + PE_SECTION_COUNT, 2), MAX_ENTRIES);
    struct section section;
    for (uint64_t i = 0; i < count; i++)
        if (reader_bytes(mono->base.reader, sections + i * sizeof section, &section,
                         sizeof section) &&
            rva - section.rva < section.size)
            return file + section.offset + (rva - section.rva);
    return 0;
}

struct pe_debug_entry mono_debug_entry(struct mono *mono, address_t image, enum pe_debug_type type)
{
    address_t file = file_of(mono, image), optional = header_of(mono, file) + PE_OPTIONAL_HEADER;
    address_t directory =
        optional + (number_at(mono, optional, 2) == OPTIONAL_MAGIC_64 ? DEBUG_DIRECTORY_64
                                                                      : DEBUG_DIRECTORY_32);
    address_t entries = address_of_rva(mono, file, number_at(mono, directory, 4));
    struct debug_entry entry;
    uint64_t count = min_u64(number_at(mono, directory + 4, 4) / sizeof entry, MAX_ENTRIES);
    for (uint64_t i = 0; entries && i < count; i++)
        if (reader_bytes(mono->base.reader, entries + i * sizeof entry, &entry, sizeof entry) &&
            entry.type == type)
            return (struct pe_debug_entry){{file + entry.offset, file + entry.offset + entry.size},
                                           entry.time_stamp};
    return (struct pe_debug_entry){0};
}

// A tiny header is a byte with the size in it. A fat one says how many words it takes.
struct range mono_method_body(struct mono *mono, address_t image, uint32_t row)
{
    struct metadata_table methods = mono_table(mono, image, TABLE_METHOD_DEF);
    address_t header = address_of_rva(mono, file_of(mono, image),
                                      mono_table_cell(mono, &methods, row, METHOD_DEF_RVA));
    if (!header)
        return (struct range){0};
    uint8_t first = number_at(mono, header, 1);
    if (first % 4 == BODY_IS_TINY)
        return (struct range){header + 1, header + 1 + first / 4};
    address_t start = header + 4 * (number_at(mono, header + 1, 1) >> 4);
    return (struct range){start, start + number_at(mono, header + 4, 4)};
}
