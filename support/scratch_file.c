#include "support/scratch_file.h"

#include "support/address.h"
#include "support/allowance.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

const char *scratch_directory(uint64_t bytes)
{
    static const char *const USUAL[] = {"/var/tmp", "/tmp"};
    const char *given = getenv("TMPDIR");
    if (given && *given &&
        (!directory_is_in_memory(given) || bytes < memory_allowance().preferred / 4))
        return given;
    for (size_t i = 0; i < COUNT_OF(USUAL); i++)
        if (!directory_is_in_memory(USUAL[i]) && access(USUAL[i], W_OK | X_OK) == 0)
            return USUAL[i];
    return given && *given ? given : USUAL[0];
}

uint64_t scratch_room(const char *directory)
{
    struct statvfs disk;
    return statvfs(directory, &disk) == 0 && disk.f_blocks ? (uint64_t)disk.f_bavail * disk.f_frsize
                                                           : UINT64_MAX;
}

// Not O_TMPFILE, which NFS and some containers' file systems lack.
int scratch_file_create(const char *directory)
{
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%.*s/pinspect-XXXXXX", PATH_MAX, directory);
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    return fd;
}
