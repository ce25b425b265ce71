// A file that appears under its name whole or not at all, even if we are killed.
#ifndef SUPPORT_ATOMIC_FILE_H
#define SUPPORT_ATOMIC_FILE_H

#include "support/error.h"

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

struct atomic_file;

// The file gets mode 0600. Refuses a `path` that exists and is not a regular file.
struct atomic_file *atomic_file_create(const char *path, struct error *error);
// One that is put together in a scratch file, and copied to `stream` when it is committed.
struct atomic_file *atomic_file_for_stream(FILE *stream, struct error *error);
// Discards the file unless it was committed.
void atomic_file_destroy(struct atomic_file *file);

const char *atomic_file_path(const struct atomic_file *file);
// From now on, a write fails rather than leave less than this free on the file's disk.
void atomic_file_spare(struct atomic_file *file, uint64_t bytes);
// A file on a tmpfs counts against the memory allowance, and a write beyond that fails. The second
// fails as writing `size` more bytes would.
bool atomic_file_is_in_memory(const struct atomic_file *file);
bool atomic_file_check_memory(const struct atomic_file *file, uint64_t size, struct error *error);

// What is never written is a hole.
bool atomic_file_resize(struct atomic_file *file, uint64_t size, struct error *error);
bool atomic_file_write(struct atomic_file *file, uint64_t offset, const void *bytes, size_t size,
                       struct error *error);
// Waits for the disk and then gives the file its name, replacing any file that has it.
bool atomic_file_commit(struct atomic_file *file, struct error *error);

#endif
