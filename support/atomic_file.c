#include "support/atomic_file.h"

#include "support/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PRIVATE_MODE = 0600
};

struct draft {
    int fd;
    char *path;
    char *temporary_path;
    bool is_at_temporary_path; // otherwise it has no name, and goes when `fd` is closed
};

static bool fail(const struct draft *draft, struct error *error)
{
    int cause = errno;
    error_set(error, "cannot write %s: %s", draft->path, strerror(cause));
    if (cause == EFBIG)
        return error_remedy(error, "raise `ulimit -f`, or use a file system that takes big files");
    if (cause == ENOSPC || cause == EDQUOT)
        return error_remedy(error, "make room, or name a file on another disk");
    return error_remedy(error, "name a file in a directory that exists and that you may write to");
}

static bool check_destination(const struct draft *draft, struct error *error)
{
    struct stat status;
    size_t length = strlen(draft->path);
    bool exists = lstat(draft->path, &status) == 0;
    if (!exists && (errno != ENOENT || !length || draft->path[length - 1] == '/'))
        return fail(draft, error);
    if (!exists || S_ISREG(status.st_mode))
        return true;
    error_usage(error, "%s is %s, not a regular file", draft->path,
                S_ISDIR(status.st_mode)   ? "a directory"
                : S_ISLNK(status.st_mode) ? "a symbolic link"
                                          : "a device, pipe or socket");
    return error_remedy(error, "name a new file, or one that may be replaced");
}

static bool open_beside_destination(struct draft *draft, struct error *error)
{
    char *copy = memory_format("%s", draft->path);
    const char *directory = dirname(copy);
    uint64_t unique = 0;
    if (getrandom(&unique, sizeof unique, 0) < 0)
        unique = getpid();
    draft->temporary_path =
        memory_format("%s/.pinspect-%llx", directory, (unsigned long long)unique);
    draft->fd = open(directory, O_TMPFILE | O_WRONLY | O_CLOEXEC, PRIVATE_MODE);
    // NFS and FAT have no nameless files, so there a kill leaves the temporary one behind.
    if (draft->fd < 0 && errno == EOPNOTSUPP) {
        draft->fd =
            open(draft->temporary_path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, PRIVATE_MODE);
        draft->is_at_temporary_path = draft->fd >= 0;
    }
    bool is_open = draft->fd >= 0 || fail(draft, error);
    free(copy);
    return is_open;
}

struct draft *draft_create(const char *path, struct error *error)
{
    struct draft *draft = memory_new(1, sizeof *draft);
    *draft = (struct draft){.fd = -1, .path = memory_format("%s", path)};
    if (check_destination(draft, error) && open_beside_destination(draft, error))
        return draft;
    draft_destroy(draft);
    return NULL;
}

void draft_destroy(struct draft *draft)
{
    if (!draft)
        return;
    if (draft->is_at_temporary_path)
        unlink(draft->temporary_path);
    if (draft->fd >= 0)
        close(draft->fd);
    free(draft->temporary_path);
    free(draft->path);
    free(draft);
}

bool draft_resize(struct draft *draft, uint64_t size, struct error *error)
{
    return ftruncate(draft->fd, (off_t)size) == 0 || fail(draft, error);
}

bool draft_write(struct draft *draft, uint64_t offset, const void *bytes, size_t size,
                 struct error *error)
{
    for (size_t done = 0; done < size;) {
        ssize_t count =
            pwrite(draft->fd, (const char *)bytes + done, size - done, (off_t)(offset + done));
        if (count < 0 && errno != EINTR)
            return fail(draft, error);
        done += count < 0 ? 0 : count;
    }
    return true;
}

static bool link_as(const struct draft *draft, const char *path)
{
    char source[32];
    snprintf(source, sizeof source, "/proc/self/fd/%d", draft->fd);
    return linkat(AT_FDCWD, source, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

bool draft_commit(struct draft *draft, struct error *error)
{
    if (fdatasync(draft->fd) != 0)
        return fail(draft, error);
    if (!draft->is_at_temporary_path) {
        if (link_as(draft, draft->path))
            return true;
        // Only a rename can replace a file.
        if (errno != EEXIST || !link_as(draft, draft->temporary_path))
            return fail(draft, error);
        draft->is_at_temporary_path = true;
    }
    if (rename(draft->temporary_path, draft->path) != 0)
        return fail(draft, error);
    draft->is_at_temporary_path = false;
    return true;
}
