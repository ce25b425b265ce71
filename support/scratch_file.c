#include "support/scratch_file.h"

#include "support/memory.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

const char *scratch_directory(void)
{
    const char *directory = getenv("TMPDIR");
    return directory && *directory ? directory : "/var/tmp";
}

// Not O_TMPFILE, which NFS and some containers' file systems lack.
int scratch_file_create(void)
{
    char *path = memory_format("%s/pinspect-XXXXXX", scratch_directory());
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    free(path);
    return fd;
}
