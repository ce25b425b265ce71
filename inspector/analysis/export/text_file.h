// Writing hundreds of megabytes of JSON numbers and strings to a file, through one buffer.
#ifndef INSPECTOR_ANALYSIS_EXPORT_TEXT_FILE_H
#define INSPECTOR_ANALYSIS_EXPORT_TEXT_FILE_H

#include "support/atomic_file.h"
#include "support/text.h"

// Set `file` and `error`, and leave the rest zero. After a failure, nothing more is written.
struct text_file {
    struct atomic_file *file;
    struct error *error;
    bool has_failed; // or was cancelled
    uint64_t written;
    text_buffer pending;
    bool needs_comma;
};

// Text as it is. The next item is the first of a list.
void text_file_put(struct text_file *file, const char *text);
// Each adds one item, or several, on a line of their own.
void text_file_add_numbers(struct text_file *file, const uint64_t *numbers, size_t count);
void text_file_add_string(struct text_file *file, const char *utf8, size_t length);

// Commits the file, and releases the buffer either way.
bool text_file_finish(struct text_file *file);

#endif
