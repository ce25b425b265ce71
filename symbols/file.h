// Opening files whose names come from the target, and telling one ELF file from another.
#ifndef SYMBOLS_FILE_H
#define SYMBOLS_FILE_H

#include "support/address.h"

#include <libelf.h>

// Opens a regular file for reading, with `root` (if not NULL) standing for "/" in the path and in
// symbolic links. Devices and pipes are never opened. Returns -1 and sets errno on failure.
int file_open_regular(const char *root, const char *path);

// Returns how many leading bytes it could read.
size_t file_read(int fd, uint64_t offset, void *buffer, size_t size);

// Lets the kernel take back the pages under part of a read-only file mapping.
void file_drop_pages(const void *bytes, size_t size);

enum {
    MAX_BUILD_ID_SIZE = 64
};

// Released with elf_end; NULL if it cannot be read.
Elf *file_open_elf(int fd);

struct build_id {
    char hex[2 * MAX_BUILD_ID_SIZE + 1]; // empty if there is none
};

struct build_id build_id_from_bytes(const void *bytes, size_t size);
struct build_id build_id_of_elf(Elf *elf);
struct build_id build_id_of_file(int fd);

static inline const char *build_id_text(const struct build_id *id)
{
    return id->hex[0] ? id->hex : "none";
}

#endif
