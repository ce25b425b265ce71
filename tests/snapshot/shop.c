// A libtenure heap with something in every part. It obeys lines such as "orders 5", as Shop.cs
// does.
#include <tenure.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct order {
    tenure_object header;
    tenure_ref next, note, lines;
    double price;
    int32_t id;
    bool is_paid;
};

struct line {
    tenure_ref product;
    uint16_t quantity;
};

enum {
    LINES_PER_ORDER = 2,
    BUFFER_SIZE = 1000,
    LINE_SIZE = 64
};

static tenure_thread *thread;
static const tenure_class *order_class, *lines_class, *string_class, *bytes_class, *scrap_class;
static tenure_method *take_order;
static struct order *orders;
static void *archive;

static void define_classes(void)
{
    static const tenure_field order_fields[] = {
        TENURE_FIELD(struct order, next, TENURE_REFERENCE),
        TENURE_FIELD(struct order, note, TENURE_REFERENCE),
        TENURE_FIELD(struct order, lines, TENURE_REFERENCE),
        TENURE_FIELD(struct order, price, TENURE_DOUBLE),
        TENURE_FIELD(struct order, id, TENURE_INT32),
        TENURE_FIELD(struct order, is_paid, TENURE_BOOL),
    };
    static const tenure_field line_fields[] = {
        TENURE_FIELD(struct line, product, TENURE_REFERENCE),
        TENURE_FIELD(struct line, quantity, TENURE_UINT16),
    };
    order_class = tenure_define_class(&(tenure_class_spec){.name = "Shop.Order",
                                                           .size = sizeof(struct order),
                                                           .fields = order_fields,
                                                           .field_count = 6});
    lines_class = tenure_define_class(&(tenure_class_spec){.name = "Shop.Line[]",
                                                           .element_type = TENURE_STRUCT,
                                                           .element_size = sizeof(struct line),
                                                           .element_fields = line_fields,
                                                           .element_field_count = 2});
    string_class =
        tenure_define_class(&(tenure_class_spec){.name = "String", .element_type = TENURE_UTF8});
    bytes_class = tenure_define_class(
        &(tenure_class_spec){.name = "System.SByte[]", .element_type = TENURE_INT8});
    scrap_class = tenure_define_class(&(tenure_class_spec){.name = "Shop.Scrap", .size = 24});
}

static void *new_string(const char *text)
{
    void *string = tenure_alloc_array(thread, string_class, strlen(text));
    memcpy(tenure_elements(string), text, tenure_length(string));
    return string;
}

static void add_order(void)
{
    tenure_method_enter(thread, take_order);
    struct order *order = tenure_alloc(thread, order_class);
    order->id = orders ? orders->id + 1 : 1;
    order->price = 2.5;
    order->is_paid = true;
    tenure_store(&order->next, orders);
    tenure_store(&order->lines, tenure_alloc_array(thread, lines_class, LINES_PER_ORDER));
    ((struct line *)tenure_elements(tenure_load(&order->lines)))[1].quantity = 7;
    orders = order;
    tenure_method_exit(thread, take_order);
}

static void finalize(tenure_thread *finalizing, void *object, void *data)
{
    (void)finalizing;
    (void)object;
    (void)data;
}

static void repeat(const char *verb)
{
    if (strcmp(verb, "orders") == 0)
        add_order();
    else if (strcmp(verb, "scraps") == 0)
        tenure_alloc(thread, scrap_class);
    else if (strcmp(verb, "buffers") == 0)
        tenure_handle_new(tenure_alloc_array(thread, bytes_class, BUFFER_SIZE), TENURE_PINNED);
    else if (strcmp(verb, "handles") == 0)
        tenure_handle_new(orders, TENURE_STRONG);
    else if (strcmp(verb, "collect") == 0)
        tenure_collect(thread, TENURE_MAJOR);
    else if (strcmp(verb, "note") == 0)
        tenure_store(&orders->note, new_string("rush \xc3\xa9"));
    else
        abort();
}

// Not inlined, so that the frame which waits for input never held an order.
static __attribute__((noinline)) void obey(char *line)
{
    const char *verb = strsep(&line, " ");
    size_t count = line ? strtoul(line, NULL, 10) : 0;
    if (strcmp(verb, "archive") == 0) {
        archive = tenure_alloc_array(thread, bytes_class, count);
        ((int8_t *)tenure_elements(archive))[count - 1] = 42;
        tenure_handle_new(archive, TENURE_WEAK);
        tenure_add_finalizer(archive, finalize, NULL);
        return;
    }
    while (count--)
        repeat(verb);
}

static __attribute__((noinline)) void wipe_stack(void)
{
    char below[1 << 15];
    explicit_bzero(below, sizeof below);
}

static void *answer_and_read(void *line)
{
    puts("ok");
    fflush(stdout);
    return fgets(line, LINE_SIZE, stdin);
}

int main(int argc, char **argv)
{
    tenure_options options = {
        .flags = TENURE_RECORD_PROMOTIONS | TENURE_RECORD_SITES | TENURE_RECORD_TRACE,
        .tenuring_age = 1,
        .nursery_size = 1 << 20,
    };
    if (argc > 1 && strcmp(argv[1], "compressed") == 0)
        options.flags |= TENURE_COMPRESSED;
    if (!tenure_init(&options))
        return 1;
    thread = tenure_attach("clerk");
    define_classes();
    take_order = tenure_define_method("Shop.Store.TakeOrder");
    tenure_add_root("Shop.Store.orders", &orders);
    tenure_add_root("Shop.Store.archive", &archive);
    tenure_trace(2);
    void *held = new_string("held by the stack");
    for (char line[LINE_SIZE]; tenure_call_blocking(thread, answer_and_read, line); wipe_stack())
        obey(line);
    tenure_keep_alive(held);
    return 0;
}
