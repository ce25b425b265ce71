// Whether a file on disk is the one that the target mapped.
#ifndef INSPECTOR_ACCESS_IDENTITY_H
#define INSPECTOR_ACCESS_IDENTITY_H

#include "inspector/access/notes.h"
#include "support/error.h"

// `first_page` is the start of the file as the target's memory has it. ELF files are compared by
// build ID if they have one, and anything else by content. An empty page matches every file.
bool identity_matches(struct bytes first_page, int fd, const char *shown_path, struct error *error);

#endif
