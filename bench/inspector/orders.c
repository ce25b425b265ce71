// The benchmark's heap on libtenure: the objects and the requests of Orders.cs.
#include "support/clock.h"
#include "target-runtime/include/tenure.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct order {
    tenure_object object;
    int64_t id;
    tenure_ref previous, note, line;
};

struct line {
    tenure_object object;
    int32_t quantity;
    double price;
};

static void *orders;
static _Atomic double longest_stall;

static void *must(const void *result)
{
    if (!result) {
        fprintf(stderr, "orders: %s\n", tenure_error());
        exit(EXIT_FAILURE);
    }
    return (void *)result;
}

static const tenure_class *define(tenure_class_spec spec)
{
    return must(tenure_define_class(&spec));
}

static void fill(tenure_thread *thread, size_t count)
{
    const tenure_field order_fields[] = {TENURE_FIELD(struct order, id, TENURE_INT64),
                                         TENURE_FIELD(struct order, previous, TENURE_REFERENCE),
                                         TENURE_FIELD(struct order, note, TENURE_REFERENCE),
                                         TENURE_FIELD(struct order, line, TENURE_REFERENCE)};
    const tenure_class *order_class = define((tenure_class_spec){.name = "Shop.Order",
                                                                 .size = sizeof(struct order),
                                                                 .fields = order_fields,
                                                                 .field_count = 4});
    const tenure_class *line_class =
        define((tenure_class_spec){.name = "Shop.Line", .size = sizeof(struct line)});
    const tenure_class *string_class =
        define((tenure_class_spec){.name = "String", .element_type = TENURE_UTF8});
    const tenure_class *list_class =
        define((tenure_class_spec){.name = "Shop.Order[]", .element_type = TENURE_REFERENCE});

    tenure_add_root("orders", &orders);
    orders = must(tenure_alloc_array(thread, list_class, count));
    for (size_t i = 0; i < count; i++) {
        char text[32];
        size_t length = snprintf(text, sizeof text, "order number %zu", i);
        struct order *order = must(tenure_alloc(thread, order_class));
        void *note = must(tenure_alloc_array(thread, string_class, length));
        memcpy(tenure_elements(note), text, length);
        order->id = i;
        tenure_store(&order->note, note);
        tenure_store(&order->line, must(tenure_alloc(thread, line_class)));
        tenure_store(&order->previous, i ? tenure_load(tenure_slot(orders, i / 2)) : NULL);
        tenure_store(tenure_slot(orders, i), order);
    }
}

static void *watch_for_stalls(void *unused)
{
    for (double last = clock_milliseconds();;) {
        usleep(1000);
        double now = clock_milliseconds();
        if (now - last > longest_stall)
            longest_stall = now - last;
        last = now;
    }
    return unused;
}

int main(int argc, char **argv)
{
    if (argc != 2 || !tenure_init(NULL))
        return EXIT_FAILURE;
    tenure_thread *thread = must(tenure_attach("main"));
    fill(thread, strtoul(argv[1], NULL, 10));
    tenure_collect(thread, TENURE_MAJOR);
    pthread_t watcher;
    pthread_create(&watcher, NULL, watch_for_stalls, NULL);
    setlinebuf(stdout);
    puts("ready");
    for (char request[32]; fgets(request, sizeof request, stdin);) {
        usleep(5000); // lets the watcher see a stall that has only just ended
        double milliseconds = atomic_exchange(&longest_stall, 0);
        if (strcmp(request, "major\n") == 0) {
            double start = clock_milliseconds();
            tenure_collect(thread, TENURE_MAJOR);
            milliseconds = clock_milliseconds() - start;
        }
        printf("%f\n", milliseconds);
    }
    return EXIT_SUCCESS;
}
