// Mono's own symbol files, which mcs and pdb2mdb write. Lines are in a variant of DWARF's programs.
#include "inspector/decoder/mono/lines/formats.h"
#include "inspector/decoder/mono/lines/scanner.h"

static const uint64_t MAGIC = 0x45e82623fd7fa614;

enum {
    FORMAT_VERSION = 50,
    METHOD_TOKEN = 0x06000000,
    HIDDEN_LINE = 0xfeefee,
    SOURCE_SIZE = 8,  // its index, and where its name is
    METHOD_SIZE = 12, // its token, where its data is, and where its program is
};

// The words of the header.
enum {
    FILE_SIZE = 0,
    SOURCE_COUNT = 6,
    SOURCES = 7,
    METHOD_COUNT = 9,
    METHODS = 10,
    LINE_BASE = 16,
    LINE_RANGE = 17,
    OPCODE_BASE = 18,
    HEADER_WORDS = 20,
};

enum {
    OP_EXTENDED,
    OP_COPY,
    OP_ADVANCE_OFFSET,
    OP_ADVANCE_LINE,
    OP_SET_FILE,
    OP_ADD_CONSTANT = 8,
    EXTENDED_END = 1,
    EXTENDED_TOGGLE_HIDDEN = 0x40,
};

struct mdb {
    struct bytes file, id;
    uint32_t header[HEADER_WORDS];
};

static bool read_header(struct bytes file, struct mdb *mdb)
{
    struct scanner scanner = scanner_at(file, 0);
    if (scan_fixed(&scanner, 8) != MAGIC || scan_fixed(&scanner, 8) != FORMAT_VERSION)
        return false;
    mdb->file = file;
    mdb->id = scan_bytes(&scanner, MDB_ID_SIZE);
    for (size_t i = 0; i < HEADER_WORDS; i++)
        mdb->header[i] = scan_fixed(&scanner, 4);
    return !scanner.has_failed && mdb->header[LINE_RANGE] && mdb->header[FILE_SIZE] <= file.size;
}

static struct bytes read_id(struct bytes file)
{
    struct mdb mdb;
    return read_header(file, &mdb) ? mdb.id : (struct bytes){0};
}

// The methods are sorted by token.
static struct scanner find_program(const struct mdb *mdb, uint32_t token)
{
    for (uint64_t low = 0, high = mdb->header[METHOD_COUNT]; low < high;) {
        uint64_t middle = (low + high) / 2;
        struct scanner method = scanner_at(mdb->file, mdb->header[METHODS] + middle * METHOD_SIZE);
        uint32_t found = scan_fixed(&method, 4);
        scan_bytes(&method, 4);
        uint32_t program = scan_fixed(&method, 4);
        if (found == token && program)
            return scanner_at(mdb->file, program);
        if (found < token)
            low = middle + 1;
        else
            high = middle;
    }
    return scanner_at(mdb->file, UINT64_MAX);
}

struct point {
    uint32_t offset, line, source;
    bool is_hidden;
};

// False at the program's end.
static bool next_point(const struct mdb *mdb, struct scanner *program, struct point *point)
{
    uint32_t base = mdb->header[OPCODE_BASE], range = mdb->header[LINE_RANGE];
    while (!program->has_failed) {
        uint32_t opcode = scan_fixed(program, 1);
        if (opcode == OP_EXTENDED) {
            struct scanner operands = {scan_bytes(program, scan_fixed(program, 1)), false};
            uint32_t extended = scan_fixed(&operands, 1);
            if (extended == EXTENDED_END)
                return false;
            point->is_hidden ^= extended == EXTENDED_TOGGLE_HIDDEN;
        } else if (opcode >= base) {
            point->offset += (opcode - base) / range;
            point->line += mdb->header[LINE_BASE] + (opcode - base) % range;
            return true;
        } else if (opcode == OP_COPY) {
            return true;
        } else if (opcode == OP_ADVANCE_OFFSET) {
            point->offset += scan_leb128(program);
        } else if (opcode == OP_ADVANCE_LINE) {
            point->line += scan_leb128(program); // it goes back by wrapping
        } else if (opcode == OP_SET_FILE) {
            point->source = scan_leb128(program);
        } else if (opcode == OP_ADD_CONSTANT) {
            point->offset += (UINT8_MAX - base) / range;
        } else {
            program->has_failed = true;
        }
    }
    return false;
}

static bool append_source(const struct mdb *mdb, uint32_t source, text_buffer *path)
{
    uint32_t index = source - 1;
    struct scanner entry =
        scanner_at(mdb->file, mdb->header[SOURCES] + (uint64_t)index * SOURCE_SIZE + 4);
    struct scanner data = scanner_at(mdb->file, scan_fixed(&entry, 4));
    struct bytes name = scan_bytes(&data, scan_leb128(&data));
    if (index >= mdb->header[SOURCE_COUNT] || entry.has_failed || data.has_failed ||
        name.size > MAX_SOURCE_PATH)
        return false;
    text_append(path, (const char *)name.data, name.size);
    return true;
}

static uint32_t find_line(struct bytes file, uint32_t row, uint32_t il_offset, text_buffer *path)
{
    struct mdb mdb;
    if (!read_header(file, &mdb))
        return 0;
    struct scanner program = find_program(&mdb, METHOD_TOKEN | row);
    struct point point = {.line = 1, .source = 1}, found = {0};
    while (next_point(&mdb, &program, &point) && (point.offset <= il_offset || !found.line))
        if (!point.is_hidden && point.line != HIDDEN_LINE)
            found = point;
    return !program.has_failed && append_source(&mdb, found.source, path) ? found.line : 0;
}

const struct symbol_format mdb_format = {read_id, find_line};
