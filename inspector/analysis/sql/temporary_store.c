#include "inspector/analysis/sql/temporary_store.h"

#include "support/vector.h"

#include <sqlite3.h>

enum {
    CHUNK_SIZE = 4 << 20
};

struct store_file {
    sqlite3_file base;
    VECTOR(uint8_t *) chunks;
    uint64_t size;
};

// One query runs at a time.
static uint64_t most_bytes, used_bytes;
static struct error failure;

static int close_file(sqlite3_file *base)
{
    struct store_file *file = (struct store_file *)base;
    VECTOR_EACH(chunk, &file->chunks)
        free(*chunk);
    used_bytes -= file->chunks.count * CHUNK_SIZE;
    vector_free(&file->chunks);
    return SQLITE_OK;
}

static int read_file(sqlite3_file *base, void *buffer, int amount, sqlite3_int64 offset)
{
    const struct store_file *file = (struct store_file *)base;
    uint64_t start = (uint64_t)offset, wanted = (uint64_t)amount;
    uint64_t present = min_u64(wanted, excess(file->size, start));
    for (uint64_t done = 0, size; done < present; done += size) {
        uint64_t at = start + done;
        size = min_u64(present - done, CHUNK_SIZE - at % CHUNK_SIZE);
        memcpy((uint8_t *)buffer + done, file->chunks.items[at / CHUNK_SIZE] + at % CHUNK_SIZE,
               size);
    }
    memset((uint8_t *)buffer + present, 0, wanted - present);
    return present == wanted ? SQLITE_OK : SQLITE_IOERR_SHORT_READ;
}

static bool add_chunk(struct store_file *file)
{
    if (used_bytes >= most_bytes)
        return error_raise(&failure, ERROR_OUT_OF_MEMORY,
                           "the query needs more memory than there is");
    uint8_t *chunk = pages_new(CHUNK_SIZE, 1, &failure);
    if (!chunk)
        return false;
    vector_push(&file->chunks, chunk);
    used_bytes += CHUNK_SIZE;
    return true;
}

static int write_file(sqlite3_file *base, const void *buffer, int amount, sqlite3_int64 offset)
{
    struct store_file *file = (struct store_file *)base;
    uint64_t start = (uint64_t)offset, end = start + (uint64_t)amount;
    while (file->chunks.count * CHUNK_SIZE < end)
        if (!add_chunk(file))
            return SQLITE_FULL;
    for (uint64_t at = start, size; at < end; at += size) {
        size = min_u64(end - at, CHUNK_SIZE - at % CHUNK_SIZE);
        memcpy(file->chunks.items[at / CHUNK_SIZE] + at % CHUNK_SIZE,
               (const uint8_t *)buffer + (at - start), size);
    }
    file->size = max_u64(file->size, end);
    return SQLITE_OK;
}

static int truncate_file(sqlite3_file *base, sqlite3_int64 size)
{
    struct store_file *file = (struct store_file *)base;
    file->size = min_u64(file->size, (uint64_t)size);
    return SQLITE_OK;
}

static int measure_file(sqlite3_file *base, sqlite3_int64 *size)
{
    *size = (sqlite3_int64)((struct store_file *)base)->size;
    return SQLITE_OK;
}

static int do_nothing(sqlite3_file *base, int argument)
{
    (void)base, (void)argument;
    return SQLITE_OK;
}

static int check_lock(sqlite3_file *base, int *is_reserved)
{
    (void)base;
    *is_reserved = false;
    return SQLITE_OK;
}

static int control_file(sqlite3_file *base, int operation, void *argument)
{
    (void)base, (void)operation, (void)argument;
    return SQLITE_NOTFOUND;
}

static int have_none(sqlite3_file *base)
{
    (void)base;
    return 0;
}

static int open_file(sqlite3_vfs *vfs, const char *name, sqlite3_file *base, int flags,
                     int *granted)
{
    static const sqlite3_io_methods METHODS = {
        .iVersion = 1,
        .xClose = close_file,
        .xRead = read_file,
        .xWrite = write_file,
        .xTruncate = truncate_file,
        .xSync = do_nothing,
        .xFileSize = measure_file,
        .xLock = do_nothing,
        .xUnlock = do_nothing,
        .xCheckReservedLock = check_lock,
        .xFileControl = control_file,
        .xSectorSize = have_none,
        .xDeviceCharacteristics = have_none,
    };
    (void)vfs;
    *(struct store_file *)base = (struct store_file){.base.pMethods = name ? NULL : &METHODS};
    if (granted)
        *granted = flags;
    return name ? SQLITE_CANTOPEN : SQLITE_OK;
}

const char *temporary_store_register(void)
{
    static sqlite3_vfs vfs;
    const sqlite3_vfs *usual = sqlite3_vfs_find(NULL); // for the time and for randomness
    if (!usual)
        memory_exhausted();
    if (!vfs.zName) {
        vfs = *usual;
        vfs.zName = "pinspect";
        vfs.szOsFile = sizeof(struct store_file);
        vfs.xOpen = open_file;
        sqlite3_vfs_register(&vfs, false);
    }
    return vfs.zName;
}

void temporary_store_limit(uint64_t bytes)
{
    most_bytes = bytes;
}

bool temporary_store_explain(struct error *error)
{
    return error_raise(error, failure.kind, "%s", failure.cause);
}
