#include "inspector/decoder/mono/lines/locate.h"

#include "inspector/decoder/common.h"
#include "inspector/decoder/mono/lines/formats.h"
#include "inspector/decoder/mono/metadata/images.h"
#include "inspector/decoder/mono/metadata/pe.h"
#include "symbols/file.h"

#include <limits.h>
#include <unistd.h>
#include <zlib.h>

enum {
    MAX_SYMBOLS_SIZE = 256 << 20,
    SIGNATURE_SIZE = 4, // before the data of each entry in the debug directory
};

struct symbol_file {
    uint64_t key;
    const struct symbol_format *format; // NULL if the assembly has no symbols that can be used
    struct bytes contents;              // owned
    char *skipped_path;                 // the first file that was passed over, or NULL
    enum symbols_problem problem;
    struct symbol_file *next;
};

// What a file must be, to be used.
struct wanted {
    const struct symbol_format *format;
    uint8_t id[PDB_ID_SIZE];
};

static void skip(struct symbol_file *file, const char *root, const char *path,
                 enum symbols_problem problem)
{
    if (file->skipped_path)
        return;
    file->skipped_path = memory_format("%s%s", root ? root : "", path);
    file->problem = problem;
}

// Takes `contents`.
static bool offer(struct symbol_file *file, const struct wanted *wanted, struct bytes contents,
                  const char *root, const char *path)
{
    struct bytes id = wanted->format->read_id(contents);
    if (id.size && memcmp(id.data, wanted->id, id.size) == 0) {
        file->format = wanted->format;
        file->contents = contents;
        return true;
    }
    skip(file, root, path, id.size ? SYMBOLS_OF_OTHER_BUILD : SYMBOLS_DAMAGED);
    free((void *)contents.data);
    return false;
}

static bool is_windows_pdb(int fd)
{
    static const char MAGIC[] = "Microsoft C/C++";
    char start[sizeof MAGIC] = "";
    file_read(fd, 0, start, sizeof start - 1);
    return strcmp(start, MAGIC) == 0;
}

// It is copied, since a deployment may overwrite it at any moment.
static bool try_under(struct symbol_file *file, const struct wanted *wanted, const char *root,
                      const char *path)
{
    int fd = file_open_regular(root, path);
    if (fd < 0) {
        if (errno != ENOENT && errno != ENOTDIR && errno != ENAMETOOLONG)
            skip(file, root, path, SYMBOLS_UNREADABLE);
        return false;
    }
    uint64_t size = lseek(fd, 0, SEEK_END);
    if (is_windows_pdb(fd)) {
        skip(file, root, path, SYMBOLS_FOR_WINDOWS);
    } else if (size > MAX_SYMBOLS_SIZE) {
        skip(file, root, path, SYMBOLS_TOO_LARGE);
    } else {
        uint8_t *bytes = memory_new(size + 1, 1);
        offer(file, wanted, (struct bytes){bytes, file_read(fd, 0, bytes, size)}, root, path);
    }
    close(fd);
    return file->format;
}

// Our own file at that path will do as well as the target's, since its build is checked.
static bool try_path(struct mono *mono, struct symbol_file *file, const struct wanted *wanted,
                     const char *assembly, size_t length, const char *extension)
{
    const char *root = target_root(mono->base.target);
    char *path = memory_format("%.*s%s", (int)length, assembly, extension);
    bool is_found =
        (root && try_under(file, wanted, root, path)) || try_under(file, wanted, NULL, path);
    free(path);
    return is_found;
}

// After its signature come the PDB's size, and then the PDB as raw deflate.
static bool try_embedded(struct mono *mono, struct symbol_file *file, const struct wanted *wanted,
                         address_t image, const char *path)
{
    struct range data = mono_debug_entry(mono, image, PE_DEBUG_EMBEDDED_PDB).data;
    if (!range_size(data))
        return false;
    uint32_t size = reader_unsigned(mono->base.reader, data.start + SIGNATURE_SIZE, sizeof size);
    data.start += SIGNATURE_SIZE + sizeof size;
    if (size > MAX_SYMBOLS_SIZE || range_size(data) > MAX_SYMBOLS_SIZE) {
        skip(file, NULL, path, SYMBOLS_TOO_LARGE);
        return false;
    }
    uint8_t *packed = memory_new(range_size(data) + 1, 1), *bytes = memory_new(size + 1, 1);
    z_stream stream = {
        .next_in = packed,
        .avail_in = target_read(mono->base.target, data.start, packed, range_size(data)),
        .next_out = bytes,
        .avail_out = size,
    };
    bool is_whole =
        inflateInit2(&stream, -MAX_WBITS) == Z_OK && inflate(&stream, Z_FINISH) == Z_STREAM_END;
    inflateEnd(&stream);
    free(packed);
    return offer(file, wanted, (struct bytes){bytes, is_whole ? stream.total_out : 0}, NULL, path);
}

static void find_symbols(struct mono *mono, address_t image, const char *path,
                         struct symbol_file *file)
{
    struct wanted pdb = {.format = &portable_pdb_format}, mdb = {.format = &mdb_format};
    struct pe_debug_entry entry = mono_debug_entry(mono, image, PE_DEBUG_CODE_VIEW);
    if (range_size(entry.data)) {
        reader_bytes(mono->base.reader, entry.data.start + SIGNATURE_SIZE, pdb.id, MDB_ID_SIZE);
        memcpy(pdb.id + MDB_ID_SIZE, &entry.time_stamp, sizeof entry.time_stamp);
    }
    reader_bytes(mono->base.reader, peek(mono, image, mono->layout.metadata.image.guids), mdb.id,
                 MDB_ID_SIZE);
    // An assembly that was loaded from bytes has a made-up name.
    if (try_embedded(mono, file, &pdb, image, path) || path[0] != '/')
        return;
    const char *dot = strrchr(basename(path), '.');
    if (!try_path(mono, file, &pdb, path, dot ? (size_t)(dot - path) : strlen(path), ".pdb"))
        try_path(mono, file, &mdb, path, strlen(path), ".mdb");
}

// Another assembly may take the place of one that is unloaded, so its GUID counts too.
static const struct symbol_file *symbols_of(struct mono *mono, address_t image)
{
    const struct metadata_layout *layout = &mono->layout.metadata;
    uint64_t key = image ^ peek_word(mono, peek(mono, image, layout->image.guid));
    for (const struct symbol_file *file = mono->symbol_files; file; file = file->next)
        if (file->key == key)
            return file;
    struct symbol_file *file = memory_new(1, sizeof *file);
    *file = (struct symbol_file){.key = key, .next = mono->symbol_files};
    mono->symbol_files = file;
    text_buffer path = {0};
    if (!peek(mono, image, layout->image.dynamic) && mono_image_is_trusted(mono, image) &&
        reader_string(mono->base.reader, peek(mono, image, layout->image.name), PATH_MAX, &path))
        find_symbols(mono, image, text_string(&path), file);
    vector_free(&path);
    return file;
}

struct source_place mono_locate_il(struct mono *mono, struct heap *heap, address_t image,
                                   uint32_t row, uint32_t il_offset)
{
    const struct symbol_file *file = symbols_of(mono, image);
    struct source_place place = {.il_offset = il_offset, .has_il_offset = true};
    text_buffer path = {0};
    if (file->format)
        place.line = file->format->find_line(file->contents, row + 1, il_offset, &path);
    else if (file->skipped_path)
        heap_skip_symbols(heap, file->skipped_path, file->problem);
    if (place.line)
        place.file = text_name(&heap->arena, text_string(&path), path.count, 1);
    vector_free(&path);
    return place;
}

void mono_forget_symbol_files(struct mono *mono)
{
    while (mono->symbol_files) {
        struct symbol_file *file = mono->symbol_files;
        mono->symbol_files = file->next;
        free((void *)file->contents.data);
        free(file->skipped_path);
        free(file);
    }
}
