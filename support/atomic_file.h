// A file that appears under its name whole or not at all, even if we are killed.
#ifndef SUPPORT_ATOMIC_FILE_H
#define SUPPORT_ATOMIC_FILE_H

#include "support/error.h"

#include <stddef.h>
#include <stdint.h>

struct draft;

// The file gets mode 0600. Refuses a `path` that exists and is not a regular file.
struct draft *draft_create(const char *path, struct error *error);
// Discards the draft unless it was committed.
void draft_destroy(struct draft *draft);

// What is never written is a hole.
bool draft_resize(struct draft *draft, uint64_t size, struct error *error);
bool draft_write(struct draft *draft, uint64_t offset, const void *bytes, size_t size,
                 struct error *error);
// Waits for the disk and then gives the file its name, replacing any file that has it.
bool draft_commit(struct draft *draft, struct error *error);

#endif
