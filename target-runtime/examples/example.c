#include "target-runtime/examples/example.h"

#include <ctype.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

const tenure_class *text_class;

void require(bool succeeded)
{
    if (!succeeded)
        errx(EXIT_FAILURE, "%s", tenure_error());
}

tenure_thread *start_heap(uint64_t flags)
{
    require(tenure_init(&(tenure_options){.flags = flags}));
    text_class = define_class((tenure_class_spec){.name = "Text", .element_type = TENURE_UTF8});
    tenure_thread *thread = tenure_attach("main");
    require(thread);
    return thread;
}

const tenure_class *define_class(tenure_class_spec spec)
{
    const tenure_class *klass = tenure_define_class(&spec);
    require(klass);
    return klass;
}

void *new_object(tenure_thread *thread, const tenure_class *klass)
{
    void *object = tenure_alloc(thread, klass);
    require(object);
    return object;
}

void *new_array(tenure_thread *thread, const tenure_class *klass, size_t length)
{
    void *array = tenure_alloc_array(thread, klass, length);
    require(array);
    return array;
}

void *new_text(tenure_thread *thread, const char *bytes, size_t length)
{
    void *text = new_array(thread, text_class, length);
    memcpy(tenure_elements(text), bytes, length);
    return text;
}

bool text_equals(const void *text, const char *bytes, size_t length)
{
    return tenure_length(text) == length && memcmp(tenure_elements(text), bytes, length) == 0;
}

// FNV-1a
size_t hash_bytes(const char *bytes, size_t length)
{
    uint32_t hash = 2166136261U;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (uint8_t)bytes[i]) * 16777619U;
    return hash;
}

size_t byte_order_mark_length(const char *bytes, size_t length)
{
    return length >= 3 && memcmp(bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

static void *read_trimmed_line(void *unused)
{
    (void)unused;
    static char *line;
    static size_t capacity;
    fflush(stdout);
    ssize_t length = getline(&line, &capacity, stdin);
    if (length < 0)
        return NULL;
    while (length > 0 && isspace((unsigned char)line[length - 1]))
        line[--length] = '\0';
    return line + strspn(line, " \t");
}

const char *await_line(tenure_thread *thread)
{
    return tenure_call_blocking(thread, read_trimmed_line, NULL);
}

void allow_tracing(void)
{
    // This fails only on a kernel without Yama, where it is not needed.
    (void)prctl(PR_SET_PTRACER, (unsigned long)getppid(), 0UL, 0UL, 0UL);
}
