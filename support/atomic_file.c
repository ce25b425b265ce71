#include "support/atomic_file.h"

#include "support/allowance.h"
#include "support/memory.h"
#include "support/pages.h"
#include "support/scratch_file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    PRIVATE_MODE = 0600
};

struct atomic_file {
    int fd;
    char *path;
    char *temporary_path;
    bool is_at_temporary_path; // otherwise it has no name, and goes when `fd` is closed
    FILE *stream;              // if set, it gets the contents, and `path` is only for messages
    uint64_t spared;
    bool is_in_memory;
};

static bool fail(const struct atomic_file *file, struct error *error)
{
    int cause = errno;
    error_set(error, "cannot write %s: %s", file->path, strerror(cause));
    if (cause == EFBIG)
        return error_refine(error, ERROR_FILE_SIZE_LIMIT);
    if (cause == ENOSPC || cause == EDQUOT)
        return error_refine(error, ERROR_DISK_FULL);
    return error_refine(error, ERROR_CANNOT_CREATE_FILE);
}

static bool check_destination(const struct atomic_file *file, struct error *error)
{
    struct stat status;
    size_t length = strlen(file->path);
    bool exists = lstat(file->path, &status) == 0;
    if (!exists && (errno != ENOENT || !length || file->path[length - 1] == '/'))
        return fail(file, error);
    if (!exists || S_ISREG(status.st_mode))
        return true;
    return error_raise(error, ERROR_NOT_A_REGULAR_FILE, "%s is %s, not a regular file", file->path,
                       S_ISDIR(status.st_mode)   ? "a directory"
                       : S_ISLNK(status.st_mode) ? "a symbolic link"
                                                 : "a device, pipe or socket");
}

static bool open_beside_destination(struct atomic_file *file, struct error *error)
{
    char *copy = memory_format("%s", file->path);
    const char *directory = dirname(copy);
    uint64_t unique = 0;
    if (getrandom(&unique, sizeof unique, 0) < 0)
        unique = getpid();
    file->temporary_path =
        memory_format("%s/.pinspect-%llx", directory, (unsigned long long)unique);
    bool has_proc = access("/proc/self/fd", F_OK) == 0;
    if (has_proc)
        file->fd = open(directory, O_TMPFILE | O_WRONLY | O_CLOEXEC, PRIVATE_MODE);
    // NFS and FAT have no nameless files, and only /proc can name one later. In those cases a kill
    // leaves the temporary file behind.
    if (!has_proc || (file->fd < 0 && errno == EOPNOTSUPP)) {
        file->fd =
            open(file->temporary_path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, PRIVATE_MODE);
        file->is_at_temporary_path = file->fd >= 0;
    }
    bool is_open = file->fd >= 0 || fail(file, error);
    free(copy);
    return is_open;
}

static struct atomic_file *counted(struct atomic_file *file)
{
    file->is_in_memory = file_is_in_memory(file->fd);
    memory_count_file(file->fd);
    return file;
}

struct atomic_file *atomic_file_create(const char *path, struct error *error)
{
    struct atomic_file *file = memory_new(1, sizeof *file);
    *file = (struct atomic_file){.fd = -1, .path = memory_format("%s", path)};
    if (check_destination(file, error) && open_beside_destination(file, error))
        return counted(file);
    atomic_file_destroy(file);
    return NULL;
}

struct atomic_file *atomic_file_for_stream(FILE *stream, struct error *error)
{
    struct atomic_file *file = memory_new(1, sizeof *file);
    const char *directory = scratch_directory(UINT64_MAX);
    *file = (struct atomic_file){.path = memory_format("a temporary file in %s", directory),
                                 .stream = stream};
    file->fd = scratch_file_create(directory);
    if (file->fd >= 0)
        return counted(file);
    fail(file, error);
    atomic_file_destroy(file);
    return NULL;
}

void atomic_file_destroy(struct atomic_file *file)
{
    if (!file)
        return;
    if (file->is_at_temporary_path)
        unlink(file->temporary_path);
    memory_forget_file(file->fd);
    if (file->fd >= 0)
        close(file->fd);
    free(file->temporary_path);
    free(file->path);
    free(file);
}

const char *atomic_file_path(const struct atomic_file *file)
{
    return file->path;
}

void atomic_file_spare(struct atomic_file *file, uint64_t bytes)
{
    file->spared = bytes;
}

bool atomic_file_is_in_memory(const struct atomic_file *file)
{
    return file->is_in_memory;
}

bool atomic_file_check_memory(const struct atomic_file *file, uint64_t size, struct error *error)
{
    if (!file->is_in_memory || size <= memory_spare_for_files())
        return true;
    return error_raise(
        error, ERROR_FILE_IS_MEMORY,
        "%s is on a tmpfs, where a file takes memory, and too little of that is left", file->path);
}

static bool check_room(const struct atomic_file *file, size_t size, struct error *error)
{
    struct statvfs disk;
    if (!file->spared || !size || fstatvfs(file->fd, &disk) != 0 ||
        (uint64_t)disk.f_bavail * disk.f_frsize >= file->spared + size)
        return true;
    return error_raise(error, ERROR_DISK_FULL, "%s would leave less than %llu MiB free on its disk",
                       file->path, (unsigned long long)(file->spared + (1 << 20) - 1) >> 20);
}

bool atomic_file_resize(struct atomic_file *file, uint64_t size, struct error *error)
{
    return ftruncate(file->fd, (off_t)size) == 0 || fail(file, error);
}

bool atomic_file_write(struct atomic_file *file, uint64_t offset, const void *bytes, size_t size,
                       struct error *error)
{
    if (!check_room(file, size, error) || !atomic_file_check_memory(file, size, error))
        return false;
    for (size_t done = 0; done < size;) {
        ssize_t count =
            pwrite(file->fd, (const char *)bytes + done, size - done, (off_t)(offset + done));
        if (count < 0 && errno != EINTR)
            return fail(file, error);
        done += count < 0 ? 0 : count;
    }
    return true;
}

static bool link_as(const struct atomic_file *file, const char *path)
{
    char source[32];
    snprintf(source, sizeof source, "/proc/self/fd/%d", file->fd);
    return linkat(AT_FDCWD, source, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

static bool copy_to_stream(const struct atomic_file *file, struct error *error)
{
    char buffer[1 << 16];
    ssize_t count;
    for (off_t at = 0; (count = pread(file->fd, buffer, sizeof buffer, at)) > 0; at += count)
        if (fwrite(buffer, 1, count, file->stream) != (size_t)count)
            break;
    if (count == 0 && fflush(file->stream) == 0)
        return true;
    clearerr(file->stream); // so that it is reported once
    return error_set(error, "cannot write to standard output: %s", strerror(errno));
}

bool atomic_file_commit(struct atomic_file *file, struct error *error)
{
    if (file->stream)
        return copy_to_stream(file, error);
    if (fdatasync(file->fd) != 0)
        return fail(file, error);
    if (!file->is_at_temporary_path) {
        if (link_as(file, file->path))
            return true;
        // Only a rename can replace a file.
        if (errno != EEXIST || !link_as(file, file->temporary_path))
            return fail(file, error);
        file->is_at_temporary_path = true;
    }
    if (rename(file->temporary_path, file->path) != 0)
        return fail(file, error);
    file->is_at_temporary_path = false;
    return true;
}
