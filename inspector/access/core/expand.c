#include "inspector/access/core/expand.h"

#include "inspector/access/core/format.h"
#include "inspector/access/errors.h"
#include "support/allowance.h"
#include "support/pages.h"
#include "support/parallel.h"
#include "support/scratch_file.h"
#include "symbols/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

enum {
    INPUT_SIZE = 128 * 1024,
    OUTPUT_SIZE = 4 << 20,   // holds the longest table of segments that needs no section header
    TRAILER_SIZE = 16 << 20, // allowed after the last segment, for gcore's section headers
    GZIP_WINDOW_BITS = 15 + 16,
    USUAL_ZSTD_WINDOW = 128 << 20,
    LEAST_ZSTD_WINDOW_BITS = 21, // that of its default level
};

#define MAX_EXPANDED_SIZE ((uint64_t)MAX_EXPANDED_GIB << 30)

struct expansion {
    const char *name, *directory;
    bool is_in_memory;
    int source, result;
    uint64_t consumed, produced, wanted;
    ZSTD_DStream *zstd; // NULL for gzip
    z_stream gzip;
    bool is_between_members;
    ZSTD_inBuffer input;
    ZSTD_outBuffer output;
};

static bool explain_damage(const struct expansion *expansion, const char *problem,
                           struct error *error)
{
    return error_raise(error, ERROR_COMPRESSION_DAMAGED, "cannot expand %s: %s", expansion->name,
                       problem);
}

// `zstd --long` needs a window of up to 2 GiB, which the library refuses unless it is told not to.
static ZSTD_DStream *open_zstd(void)
{
    ZSTD_DStream *stream = ZSTD_createDStream();
    // A window cannot go to a file, so --memory does not forbid a usual one.
    uint64_t affordable =
        max_u64(memory_spare(), min_u64(memory_spare_for_files(), USUAL_ZSTD_WINDOW));
    uint64_t affordable_bits = 63 - (uint64_t)__builtin_clzll(affordable | 1);
    uint64_t most_bits = (uint64_t)ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound;
    ZSTD_DCtx_setParameter(
        stream, ZSTD_d_windowLogMax,
        (int)min_u64(max_u64(affordable_bits, LEAST_ZSTD_WINDOW_BITS), most_bits));
    return stream;
}

static bool step_zstd(struct expansion *expansion, struct error *error)
{
    size_t result = ZSTD_decompressStream(expansion->zstd, &expansion->output, &expansion->input);
    expansion->is_between_members = result == 0;
    ZSTD_ErrorCode code = ZSTD_getErrorCode(result);
    if (code == ZSTD_error_frameParameter_windowTooLarge || code == ZSTD_error_memory_allocation)
        return error_raise(error, ERROR_EXPANDS_TOO_FAR,
                           "expanding %s takes more memory than pinspect may use", expansion->name);
    return !ZSTD_isError(result) || explain_damage(expansion, ZSTD_getErrorName(result), error);
}

static bool step_gzip(struct expansion *expansion, struct error *error)
{
    z_stream *stream = &expansion->gzip;
    stream->next_in = (Bytef *)expansion->input.src + expansion->input.pos;
    stream->avail_in = (uInt)(expansion->input.size - expansion->input.pos);
    stream->next_out = (Bytef *)expansion->output.dst + expansion->output.pos;
    stream->avail_out = (uInt)(expansion->output.size - expansion->output.pos);
    int result = inflate(stream, Z_NO_FLUSH);
    expansion->input.pos = expansion->input.size - stream->avail_in;
    expansion->output.pos = expansion->output.size - stream->avail_out;
    expansion->is_between_members = result == Z_STREAM_END;
    if (expansion->is_between_members)
        result = inflateReset(stream);
    return result == Z_OK || result == Z_BUF_ERROR ||
           explain_damage(expansion, stream->msg ? stream->msg : zError(result), error);
}

// Tapes, block devices and `dd conv=sync` pad a file with zeros. True if they filled the input.
static bool skip_padding(struct expansion *expansion)
{
    ZSTD_inBuffer *input = &expansion->input;
    while (expansion->is_between_members && input->pos < input->size &&
           !((const uint8_t *)input->src)[input->pos])
        input->pos++;
    return input->size && input->pos == input->size;
}

// Leaves the output less than full only at the end of the file.
static bool fill_output(struct expansion *expansion, struct error *error)
{
    ZSTD_inBuffer *input = &expansion->input;
    expansion->output.pos = 0;
    while (expansion->output.pos < expansion->output.size) {
        if (input->pos == input->size) {
            input->pos = 0;
            input->size =
                file_read(expansion->source, expansion->consumed, (void *)input->src, INPUT_SIZE);
            expansion->consumed += input->size;
            if (!progress_advance(input->size, error))
                return false;
        }
        if (skip_padding(expansion))
            continue;
        size_t before = expansion->output.pos;
        if (!(expansion->zstd ? step_zstd : step_gzip)(expansion, error))
            return false;
        if (!input->size && expansion->output.pos == before)
            break;
    }
    return true;
}

static bool explain_no_room(const struct expansion *expansion, struct error *error)
{
    return error_raise(error, ERROR_NO_ROOM_TO_EXPAND, "cannot expand %s in %s: %s",
                       expansion->name, expansion->directory, strerror(errno));
}

static bool refuse_size(const struct expansion *expansion, struct error *error)
{
    return error_raise(error, ERROR_EXPANDS_TOO_FAR, "%s expands to more than the limit of %d GiB",
                       expansion->name, MAX_EXPANDED_GIB);
}

// The headers say how much is worth expanding, so that a bad file is refused at once.
static bool judge_start(struct expansion *expansion, struct error *error)
{
    struct bytes start = {expansion->output.dst, expansion->output.pos};
    if (!core_check_header(start, expansion->name, error))
        return false;
    struct core_layout layout = {0};
    bool is_known = core_parse_headers(start, expansion->name, &layout, NULL);
    uint64_t size = layout.expected_size;
    core_layout_free(&layout);
    if (size > MAX_EXPANDED_SIZE)
        return refuse_size(expansion, error);
    Elf64_Ehdr header;
    memcpy(&header, start.data, sizeof header);
    if (header.e_phnum != PN_XNUM)
        expansion->wanted = is_known ? size + TRAILER_SIZE : 0;
    return true;
}

static bool is_zero_page(const uint8_t *bytes, size_t available)
{
    static const uint8_t zeros[PAGE_BYTES];
    return memcmp(bytes, zeros, min_u64(available, PAGE_BYTES)) == 0;
}

static bool write_sparsely(struct expansion *expansion)
{
    const uint8_t *bytes = expansion->output.dst;
    size_t size = expansion->output.pos;
    for (size_t start = 0; start < size;) {
        size_t end = start;
        while (end < size && !is_zero_page(bytes + end, size - end))
            end = min_u64(end + PAGE_BYTES, size);
        ssize_t count = end == start ? (ssize_t)PAGE_BYTES
                                     : pwrite(expansion->result, bytes + start, end - start,
                                              (off_t)(expansion->produced + start));
        if (count <= 0)
            return false;
        start += (size_t)count;
    }
    expansion->produced += size;
    return true;
}

static bool create_result(struct expansion *expansion, struct error *error)
{
    expansion->directory = scratch_directory(expansion->wanted);
    expansion->result = scratch_file_create(expansion->directory);
    if (expansion->result < 0)
        return explain_no_room(expansion, error);
    expansion->is_in_memory = file_is_in_memory(expansion->result);
    memory_count_file(expansion->result);
    return true;
}

static bool expand(struct expansion *expansion, struct error *error)
{
    do {
        if (!fill_output(expansion, error) ||
            (!expansion->produced &&
             !(judge_start(expansion, error) && create_result(expansion, error))))
            return false;
        if (expansion->is_in_memory && memory_spare_for_files() < OUTPUT_SIZE)
            return error_raise(error, ERROR_NO_SCRATCH_ROOM,
                               "cannot expand %s in %s: it is a tmpfs, and memory is short",
                               expansion->name, expansion->directory);
        if (!write_sparsely(expansion))
            return explain_no_room(expansion, error);
        if (expansion->produced > MAX_EXPANDED_SIZE)
            return refuse_size(expansion, error);
    } while (expansion->output.pos == OUTPUT_SIZE && expansion->produced < expansion->wanted);
    return ftruncate(expansion->result, (off_t)expansion->produced) == 0 ||
           explain_no_room(expansion, error);
}

static int expand_file(int fd, const char *name, bool is_zstd, struct error *error)
{
    struct expansion expansion = {
        .name = name,
        .source = fd,
        .result = -1,
        .wanted = UINT64_MAX,
        .zstd = is_zstd ? open_zstd() : NULL,
        .input = {.src = memory_new(1, INPUT_SIZE)},
        .output = {.dst = memory_new(1, OUTPUT_SIZE), .size = OUTPUT_SIZE},
    };
    inflateInit2(&expansion.gzip, GZIP_WINDOW_BITS);
    progress_begin("expanding the core", (size_t)lseek(fd, 0, SEEK_END));
    if (!expand(&expansion, error) && expansion.result >= 0) {
        memory_forget_file(expansion.result);
        close(expansion.result);
        expansion.result = -1;
    }
    progress_end();
    inflateEnd(&expansion.gzip);
    ZSTD_freeDStream(expansion.zstd);
    free((void *)expansion.input.src);
    free(expansion.output.dst);
    return expansion.result;
}

int expand_if_compressed(int fd, const char *name, struct error *error)
{
    enum {
        GZIP_MAGIC = 0x8b1f,
        LZ4_MAGIC = 0x184d2204,
        XZ_MAGIC = 0x587a37fd,
    };
    uint32_t magic = 0;
    file_read(fd, 0, &magic, sizeof magic);
    bool is_zstd = magic == ZSTD_MAGICNUMBER ||
                   (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
    int result = -1;
    if (is_zstd || (magic & 0xffff) == GZIP_MAGIC) {
        result = expand_file(fd, name, is_zstd, error);
    } else if (magic == LZ4_MAGIC || magic == XZ_MAGIC) {
        error_raise(error, ERROR_UNKNOWN_COMPRESSION,
                    "%s is compressed with %s; only zstd and gzip are read directly", name,
                    magic == LZ4_MAGIC ? "lz4" : "xz");
    } else {
        return fd;
    }
    close(fd);
    return result;
}
