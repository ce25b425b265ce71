// A host whose objects each own a block from malloc. It prints mallinfo2, and waits.
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <tenure.h>
#include <unistd.h>

enum {
    BUFFERS = 100,
    BUFFER_SIZE = 5000,
};

struct buffer {
    tenure_object header;
    tenure_ref next;
    void *data;
};

static const tenure_field FIELDS[] = {
    TENURE_FIELD(struct buffer, next, TENURE_REFERENCE),
    TENURE_FIELD(struct buffer, data, TENURE_POINTER),
};

static struct buffer *buffers;

int main(void)
{
    // So that printing allocates nothing.
    setvbuf(stdout, NULL, _IONBF, 0);
    if (!tenure_init(NULL) || !tenure_add_root("buffers", &buffers))
        return 1;
    tenure_thread *thread = tenure_attach("main");
    const tenure_class *class = tenure_define_class(&(tenure_class_spec){
        .name = "Buffer", .size = sizeof(struct buffer), .fields = FIELDS, .field_count = 2});
    for (int i = 0; i < BUFFERS; i++) {
        struct buffer *buffer = tenure_alloc(thread, class);
        buffer->data = malloc(BUFFER_SIZE);
        tenure_store(&buffer->next, buffers);
        buffers = buffer;
    }
    struct mallinfo2 totals = mallinfo2();
    printf("{\"used\": %zu, \"free\": %zu, \"mapped\": %zu}\n", totals.uordblks, totals.fordblks,
           totals.hblkhd);
    char end;
    return read(STDIN_FILENO, &end, 1) < 0;
}
