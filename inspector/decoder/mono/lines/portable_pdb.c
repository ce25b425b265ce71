// A portable PDB is bare ECMA-335 metadata. Its first two tables are all that lines need.
#include "inspector/decoder/mono/lines/formats.h"
#include "inspector/decoder/mono/lines/scanner.h"

enum {
    METADATA_SIGNATURE = 0x424a5342,
    TABLE_DOCUMENT = 0x30,
    TABLE_METHOD_DEBUG_INFORMATION = 0x31,
    HEAP_HAS_WIDE_GUIDS = 2,
    HEAP_HAS_WIDE_BLOBS = 4,
};

struct pdb {
    struct bytes id, blobs, documents, methods;
    size_t blob_width, guid_width, document_width;
};

static size_t document_size(const struct pdb *pdb)
{
    return 2 * (pdb->blob_width + pdb->guid_width);
}

static size_t method_size(const struct pdb *pdb)
{
    return pdb->document_width + pdb->blob_width;
}

static bool read_tables(struct pdb *pdb, struct bytes stream)
{
    struct scanner scanner = scanner_at(stream, 6);
    uint8_t heaps = scan_fixed(&scanner, 2);
    uint64_t present = scan_fixed(&scanner, 8), rows[64];
    scan_bytes(&scanner, 8); // which are sorted
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        rows[i] = present >> i & 1 ? scan_fixed(&scanner, 4) : 0;
    pdb->blob_width = heaps & HEAP_HAS_WIDE_BLOBS ? 4 : 2;
    pdb->guid_width = heaps & HEAP_HAS_WIDE_GUIDS ? 4 : 2;
    pdb->document_width = rows[TABLE_DOCUMENT] > UINT16_MAX ? 4 : 2;
    pdb->documents = scan_bytes(&scanner, rows[TABLE_DOCUMENT] * document_size(pdb));
    pdb->methods = scan_bytes(&scanner, rows[TABLE_METHOD_DEBUG_INFORMATION] * method_size(pdb));
    return !scanner.has_failed && present % (UINT64_C(1) << TABLE_DOCUMENT) == 0;
}

static bool read_streams(struct bytes file, struct pdb *pdb)
{
    struct scanner scanner = scanner_at(file, 0);
    if (scan_fixed(&scanner, 4) != METADATA_SIGNATURE)
        return false;
    scan_bytes(&scanner, 8);
    scan_bytes(&scanner, scan_fixed(&scanner, 4) + 2); // the version as text, and flags
    *pdb = (struct pdb){.blobs = bytes_slice(file, 0, 0)};
    bool has_tables = false;
    for (uint32_t left = scan_fixed(&scanner, 2); left; left--) {
        struct scanner contents = scanner_at(file, scan_fixed(&scanner, 4));
        struct bytes stream = scan_bytes(&contents, scan_fixed(&scanner, 4));
        const char *name = (const char *)scanner.rest.data;
        scan_bytes(&scanner, align_up(strnlen(name, scanner.rest.size) + 1, 4));
        if (scanner.has_failed || contents.has_failed)
            return false;
        if (strcmp(name, "#Pdb") == 0)
            pdb->id = bytes_slice(stream, 0, PDB_ID_SIZE);
        else if (strcmp(name, "#Blob") == 0)
            pdb->blobs = stream;
        else if (strcmp(name, "#~") == 0)
            has_tables = read_tables(pdb, stream);
    }
    return has_tables && pdb->id.size == PDB_ID_SIZE;
}

static struct bytes read_id(struct bytes file)
{
    struct pdb pdb;
    return read_streams(file, &pdb) ? pdb.id : (struct bytes){0};
}

// Big-endian, with its length in the top bits of the first byte.
static uint32_t scan_number(struct scanner *scanner)
{
    uint32_t first = scan_fixed(scanner, 1);
    unsigned more = first < 0x80 ? 0 : first < 0xc0 ? 1 : 3;
    uint32_t number = first & (more ? 0x3f : 0x7f);
    while (more-- > 0)
        number = number << 8 | scan_fixed(scanner, 1);
    return number;
}

// The same, rotated so that the sign is in bit 0.
static uint32_t scan_difference(struct scanner *scanner)
{
    size_t before = scanner->rest.size;
    uint32_t number = scan_number(scanner);
    size_t size = before - scanner->rest.size;
    return (number >> 1) - ((number & 1) << (size == 1 ? 6 : size == 2 ? 13 : 28));
}

static struct scanner blob_at(const struct pdb *pdb, uint64_t index)
{
    struct scanner scanner = scanner_at(pdb->blobs, index);
    struct bytes blob = scan_bytes(&scanner, scan_number(&scanner));
    return (struct scanner){blob, scanner.has_failed};
}

// A name is a separator, and then the blobs that it joins.
static bool append_document(const struct pdb *pdb, uint32_t document, text_buffer *path)
{
    struct scanner row = scanner_at(pdb->documents, (uint64_t)(document - 1) * document_size(pdb));
    struct scanner parts = blob_at(pdb, scan_fixed(&row, pdb->blob_width));
    char separator = (char)scan_fixed(&parts, 1);
    for (bool is_first = true; scanner_has_more(&parts); is_first = false) {
        struct scanner part = blob_at(pdb, scan_number(&parts));
        if (part.has_failed || path->count + part.rest.size > MAX_SOURCE_PATH)
            return false;
        text_append(path, &separator, separator && !is_first);
        text_append(path, (const char *)part.rest.data, part.rest.size);
    }
    return !row.has_failed && !parts.has_failed;
}

static uint32_t find_line(struct bytes file, uint32_t row, uint32_t il_offset, text_buffer *path)
{
    struct pdb pdb;
    if (!read_streams(file, &pdb))
        return 0;
    struct scanner method = scanner_at(pdb.methods, (uint64_t)(row - 1) * method_size(&pdb));
    uint32_t document = scan_fixed(&method, pdb.document_width);
    struct scanner points = blob_at(&pdb, scan_fixed(&method, pdb.blob_width));
    scan_number(&points); // the signature of its locals
    if (!document)
        document = scan_number(&points);
    uint32_t offset = 0, line = 0, line_document = 0;
    for (bool is_first = true; scanner_has_more(&points); is_first = false) {
        uint32_t advance = scan_number(&points);
        if (!advance && !is_first) {
            document = scan_number(&points);
            continue;
        }
        offset += advance;
        if (offset > il_offset && line)
            break;
        uint32_t lines = scan_number(&points), columns = scan_number(&points);
        if (!lines && !columns)
            continue; // hidden
        line += line ? scan_difference(&points) : scan_number(&points);
        line_document = document;
        scan_number(&points); // the column
    }
    bool is_sound = line && !method.has_failed && !points.has_failed;
    return is_sound && append_document(&pdb, line_document, path) ? line : 0;
}

const struct symbol_format portable_pdb_format = {read_id, find_line};
