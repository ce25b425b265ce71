#include "symbols/file.h"

#include "support/memory.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static int locate(const char *root, const char *path, int flags)
{
    if (!root)
        return open(path, flags | O_CLOEXEC);
    int directory = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0)
        return -1;
    struct open_how how = {.flags = flags | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT};
    int found = (int)syscall(__NR_openat2, directory, path, &how, sizeof how);
    // Kernels before 5.6, and some containers' filters, lack the call.
    if (found < 0 && (errno == ENOSYS || errno == EPERM))
        found = openat(directory, path + strspn(path, "/"), flags | O_CLOEXEC);
    close(directory);
    return found;
}

int file_open_regular(const char *root, const char *path)
{
    int found = locate(root, path, O_PATH);
    if (found < 0)
        return -1;
    int fd = -1;
    struct stat status = {0};
    if (fstat(found, &status) == 0 && S_ISREG(status.st_mode)) {
        char link[32];
        snprintf(link, sizeof link, "/proc/self/fd/%d", found);
        fd = open(link, O_RDONLY | O_CLOEXEC);
        // Without /proc the name has to do, though it may have become a pipe's by now.
        if (fd < 0 && errno == ENOENT)
            fd = locate(root, path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    } else {
        errno = S_ISDIR(status.st_mode) ? EISDIR : ESPIPE;
    }
    close(found);
    return fd;
}

size_t file_read(int fd, uint64_t offset, void *buffer, size_t size)
{
    size_t done = 0;
    while (done < size) {
        ssize_t count = pread(fd, (char *)buffer + done, size - done, (off_t)(offset + done));
        if (count <= 0)
            break;
        done += (size_t)count;
    }
    return done;
}

void file_drop_pages(const void *bytes, size_t size)
{
    uintptr_t own_page_size = getpagesize();
    uintptr_t start = align_up((uintptr_t)bytes, own_page_size);
    uintptr_t end = align_down((uintptr_t)bytes + size, own_page_size);
    if (start < end)
        madvise((void *)start, end - start, MADV_DONTNEED);
}

struct build_id build_id_from_bytes(const void *bytes, size_t size)
{
    struct build_id id = {0};
    for (size_t i = 0; i < min_u64(size, MAX_BUILD_ID_SIZE); i++)
        snprintf(id.hex + 2 * i, 3, "%02x", ((const uint8_t *)bytes)[i]);
    return id;
}

struct build_id build_id_of_elf(Elf *elf)
{
    const void *bytes = NULL;
    ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;
    return build_id_from_bytes(bytes, size > 0 ? (size_t)size : 0);
}

Elf *file_open_elf(int fd)
{
    elf_version(EV_CURRENT);
    return or_exhausted(elf_begin(fd, ELF_C_READ_MMAP, NULL));
}

struct build_id build_id_of_file(int fd)
{
    Elf *elf = file_open_elf(fd);
    struct build_id id = build_id_of_elf(elf);
    elf_end(elf);
    return id;
}
