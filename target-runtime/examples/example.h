// What both example hosts need around libtenure. They end on any failure.
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <tenure.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

// For a tenure_class_spec: the size of `type`, and its TENURE_FIELDs.
#define LAYOUT(type, ...)                                                                          \
    .size = sizeof(type), .fields = (const tenure_field[]){__VA_ARGS__},                           \
    .field_count = sizeof((const tenure_field[]){__VA_ARGS__}) / sizeof(tenure_field)

// Ends the program with libtenure's own message unless `succeeded`.
void require(bool succeeded);

// Creates the heap and the class Text, and attaches the calling thread as "main".
tenure_thread *start_heap(uint64_t flags);
const tenure_class *define_class(tenure_class_spec spec);

void *new_object(tenure_thread *thread, const tenure_class *klass);
void *new_array(tenure_thread *thread, const tenure_class *klass, size_t length);

extern const tenure_class *text_class;
void *new_text(tenure_thread *thread, const char *bytes, size_t length);
bool text_equals(const void *text, const char *bytes, size_t length);
size_t hash_bytes(const char *bytes, size_t length);

// The length of the byte order mark that some editors put before UTF-8, or 0.
size_t byte_order_mark_length(const char *bytes, size_t length);

// A line of standard input without the space around it, or NULL at the end. It lasts until the
// next call. Collections go on during the wait.
const char *await_line(tenure_thread *thread);

// Under Yama only an ancestor may attach. This lets in whatever our parent starts as well.
void allow_tracing(void);

#endif
