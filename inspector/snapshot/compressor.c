#include "inspector/snapshot/compressor.h"

#include "support/address.h"
#include "support/memory.h"
#include "support/pages.h"
#include "support/parallel.h"

#include <stdlib.h>
#include <strings.h>
#include <zstd.h>

enum {
    LEVEL = 1, // on heaps the next levels are no smaller
    BUFFER_SIZE = 1 << 20,
    JOB_SIZE = 2 << 20,
    MEMORY_PER_WORKER = 8 * JOB_SIZE,
};

struct compressor {
    struct atomic_file *file;
    ZSTD_CCtx *zstd;
    uint64_t length, consumed, written;
    uint8_t output[BUFFER_SIZE], zeros[BUFFER_SIZE];
};

bool is_compressed_name(const char *path)
{
    const char *suffix = strrchr(path, '.');
    return suffix && (strcasecmp(suffix, ".zst") == 0 || strcasecmp(suffix, ".zstd") == 0);
}

struct compressor *compressor_create(struct atomic_file *file, uint64_t length)
{
    struct compressor *compressor = memory_new(1, sizeof *compressor);
    compressor->file = file;
    compressor->length = length;
    ZSTD_CCtx *zstd = compressor->zstd = ZSTD_createCCtx();
    if (!zstd)
        return compressor;
    uint64_t workers = min_u64(parallel_workers(), memory_spare() / MEMORY_PER_WORKER);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, LEVEL);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_checksumFlag, true);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_nbWorkers, workers > 1 ? (int)workers : 0);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_jobSize, JOB_SIZE);
    ZSTD_CCtx_setPledgedSrcSize(zstd, length);
    return compressor;
}

void compressor_destroy(struct compressor *compressor)
{
    if (compressor)
        ZSTD_freeCCtx(compressor->zstd);
    free(compressor);
}

static bool feed(struct compressor *compressor, const void *bytes, size_t size,
                 ZSTD_EndDirective directive, struct error *error)
{
    if (!compressor->zstd)
        return error_raise(error, ERROR_OUT_OF_MEMORY, "out of memory: cannot compress");
    ZSTD_inBuffer input = {bytes, size, 0};
    size_t left;
    do {
        ZSTD_outBuffer output = {compressor->output, BUFFER_SIZE, 0};
        left = ZSTD_compressStream2(compressor->zstd, &output, &input, directive);
        if (ZSTD_isError(left))
            return error_raise(error, ERROR_OUT_OF_MEMORY, "cannot compress the snapshot: %s",
                               ZSTD_getErrorName(left));
        if (!atomic_file_write(compressor->file, compressor->written, output.dst, output.pos,
                               error))
            return false;
        compressor->written += output.pos;
    } while (directive == ZSTD_e_end ? left : input.pos < size);
    compressor->consumed += size;
    return true;
}

static bool feed_zeros_until(struct compressor *compressor, uint64_t offset, struct error *error)
{
    while (compressor->consumed < offset)
        if (!feed(compressor, compressor->zeros,
                  min_u64(offset - compressor->consumed, BUFFER_SIZE), ZSTD_e_continue, error) ||
            !progress_advance(0, error))
            return false;
    return true;
}

bool compressor_write(struct compressor *compressor, uint64_t offset, const void *bytes,
                      size_t size, struct error *error)
{
    return !size || (feed_zeros_until(compressor, offset, error) &&
                     feed(compressor, bytes, size, ZSTD_e_continue, error));
}

bool compressor_finish(struct compressor *compressor, uint64_t *written, struct error *error)
{
    bool succeeded = feed_zeros_until(compressor, compressor->length, error) &&
                     feed(compressor, compressor->zeros, 0, ZSTD_e_end, error);
    *written = compressor->written;
    return succeeded;
}
