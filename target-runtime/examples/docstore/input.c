#include "target-runtime/examples/docstore/input.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    BUFFER_SIZE = 4096
};

struct input {
    const char *path;
    int fd;
    int failure; // an errno, or 0
    bool has_started;
    char *buffer;
    size_t next, end;
};

static const tenure_class *buffer_class;

void input_define_classes(void)
{
    buffer_class =
        define_class((tenure_class_spec){.name = "IoBuffer", .element_type = TENURE_UINT8});
}

tenure_handle input_new_buffer(tenure_thread *thread)
{
    tenure_handle handle =
        tenure_handle_new(new_array(thread, buffer_class, BUFFER_SIZE), TENURE_PINNED);
    require(handle);
    return handle;
}

static size_t read_more(void *to, size_t size, void *context)
{
    struct input *input = context;
    if (input->next == input->end) {
        ssize_t count = TEMP_FAILURE_RETRY(read(input->fd, input->buffer, BUFFER_SIZE));
        if (count < 0) {
            input->failure = errno;
            return 0;
        }
        input->end = (size_t)count;
        input->next = input->has_started ? 0 : byte_order_mark_length(input->buffer, input->end);
        input->has_started = true;
    }
    if (size > input->end - input->next)
        size = input->end - input->next;
    memcpy(to, input->buffer + input->next, size);
    input->next += size;
    return size;
}

static void *parse_file(void *context)
{
    struct input *input = context;
    input->fd = open(input->path, O_RDONLY | O_CLOEXEC);
    if (input->fd < 0) {
        warn("%s", input->path);
        return NULL;
    }
    json_error_t error;
    json_t *json = json_load_callback(
        read_more, input, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &error);
    close(input->fd);
    if (json && !input->failure)
        return json;
    if (input->failure)
        warnx("%s: %s", input->path, strerror(input->failure));
    else
        warnx("%s:%d:%d: not JSON in UTF-8: %s", input->path, error.line, error.column, error.text);
    json_decref(json);
    return NULL;
}

json_t *input_parse(tenure_thread *thread, tenure_handle buffer, const char *path)
{
    struct input input = {.path = path, .buffer = tenure_elements(tenure_handle_get(buffer))};
    return tenure_call_blocking(thread, parse_file, &input);
}
