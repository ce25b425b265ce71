#include "inspector/analysis/export/text_file.h"

#include "support/parallel.h"

#include <jansson.h>

enum {
    BUFFER_SIZE = 1 << 20,
    MOST_DIGITS = 20,
};

static void flush(struct text_file *file)
{
    text_buffer *pending = &file->pending;
    file->has_failed =
        file->has_failed || !progress_advance(0, file->error) ||
        !atomic_file_write(file->file, file->written, pending->items, pending->count, file->error);
    file->written += pending->count;
    pending->count = 0;
}

// Returns where to write up to `size` bytes.
static char *begin_item(struct text_file *file, size_t size)
{
    if (file->pending.count >= BUFFER_SIZE)
        flush(file);
    vector_reserve(&file->pending, file->pending.count + size + 1);
    if (file->needs_comma)
        file->pending.items[file->pending.count++] = ',';
    file->needs_comma = true;
    return file->pending.items + file->pending.count;
}

void text_file_put(struct text_file *file, const char *text)
{
    text_append(&file->pending, text, strlen(text));
    file->needs_comma = false;
}

// printf would take most of the time of an export.
void text_file_add_numbers(struct text_file *file, const uint64_t *numbers, size_t count)
{
    char *at = begin_item(file, count * (MOST_DIGITS + 1));
    for (size_t i = 0; i < count; i++) {
        char digits[MOST_DIGITS];
        size_t length = 0;
        for (uint64_t left = numbers[i]; left || !length; left /= 10)
            digits[length++] = (char)('0' + left % 10);
        while (length)
            *at++ = digits[--length];
        *at++ = i + 1 < count ? ',' : '\n';
    }
    file->pending.count = at - file->pending.items;
}

static int append_piece(const char *piece, size_t size, void *text)
{
    text_append(text, piece, size);
    return 0;
}

void text_file_add_string(struct text_file *file, const char *utf8, size_t length)
{
    begin_item(file, 0);
    json_t *string = json_stringn(utf8, length);
    if (json_dump_callback(string, append_piece, &file->pending,
                           JSON_ENCODE_ANY | JSON_ENSURE_ASCII) &&
        !file->has_failed)
        file->has_failed = !error_raise(file->error, ERROR_OUT_OF_MEMORY, "cannot encode a string");
    json_decref(string);
    text_append(&file->pending, "\n", 1);
}

bool text_file_finish(struct text_file *file)
{
    flush(file);
    vector_free(&file->pending);
    return !file->has_failed && atomic_file_commit(file->file, file->error);
}
