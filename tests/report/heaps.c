// usage: heaps [CLASSES NAME_LENGTH LINKS]
// A libtenure heap with one of each finding. The arguments add that many classes with long names,
// and make the list that long. Prints "ready" and waits for the end of its input.
#include <tenure.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ORDERS = 20000,
    LINKS = 30000,
    BUFFERS = 25,
    SECRETS = 40,
    DEAD_SOCKETS = 300
};

struct pair {
    tenure_object object;
    tenure_ref next, note;
};

static tenure_thread *thread;
static void *orders, *list, *oddities, *crowd;

static const tenure_class *pair_class(const char *name)
{
    static const tenure_field FIELDS[] = {TENURE_FIELD(struct pair, next, TENURE_REFERENCE),
                                          TENURE_FIELD(struct pair, note, TENURE_REFERENCE)};
    return tenure_define_class(&(tenure_class_spec){
        .name = name, .size = sizeof(struct pair), .fields = FIELDS, .field_count = 2});
}

static const tenure_class *array_class(const char *name, tenure_type elements)
{
    return tenure_define_class(
        &(tenure_class_spec){.name = name, .size = sizeof(tenure_array), .element_type = elements});
}

static void *pair(const tenure_class *klass, void *next, void *note)
{
    struct pair *made = tenure_alloc(thread, klass);
    tenure_store(&made->next, next);
    tenure_store(&made->note, note);
    return made;
}

static void put(void **array, size_t index, void *object)
{
    tenure_store(tenure_slot(*array, index), object);
}

static void finalize(tenure_thread *self, void *object, void *data)
{
    (void)self, (void)object, (void)data;
}

static __attribute__((noinline)) void add_findings(size_t links)
{
    const tenure_class *order = pair_class("Shop.Order"), *line = pair_class("Shop.Line");
    orders = tenure_alloc_array(thread, array_class("Shop.Order[]", TENURE_REFERENCE), ORDERS);
    for (size_t i = 0; i < ORDERS; i++)
        put(&orders, i, pair(order, NULL, pair(line, NULL, NULL)));

    const tenure_class *link = pair_class("Queue.Link");
    for (size_t i = 0; i < links; i++)
        list = pair(link, list, NULL);

    static const char SECRET[] = "the password is <b>swordfish</b>";
    const tenure_class *string = array_class("String", TENURE_UTF8);
    const tenure_class *odd = pair_class("</script><img src=x onerror=alert(1)><!-- @data@");
    for (size_t i = 0; i < SECRETS; i++) {
        void *secret = tenure_alloc_array(thread, string, strlen(SECRET));
        memcpy(tenure_elements(secret), SECRET, tenure_length(secret));
        oddities = pair(odd, oddities, secret);
    }

    const tenure_class *socket = pair_class("Net.Socket");
    for (size_t i = 0; i < DEAD_SOCKETS; i++)
        tenure_add_finalizer(pair(socket, NULL, NULL), finalize, NULL);
}

// Their names are of the character that takes the most room in a page.
static __attribute__((noinline)) void add_classes(size_t count, size_t name_length)
{
    char *name = calloc(1, name_length + 32);
    memset(name, '<', name_length);
    crowd = tenure_alloc_array(thread, array_class("Crowd", TENURE_REFERENCE), count);
    for (size_t i = 0; i < count; i++) {
        sprintf(name + name_length, "%zu", i);
        put(&crowd, i, pair(pair_class(name), NULL, NULL));
    }
    free(name);
}

static __attribute__((noinline)) void mark_a_card(void)
{
    void *young = pair(pair_class("Young"), NULL, NULL);
    tenure_store(&((struct pair *)tenure_load(tenure_slot(orders, 0)))->next, young);
}

static __attribute__((noinline)) void wipe_stack(void)
{
    char below[1 << 14];
    explicit_bzero(below, sizeof below);
}

int main(int argc, char **argv)
{
    if (!tenure_init(&(tenure_options){.flags = TENURE_MANUAL_FINALIZERS}))
        return 1;
    thread = tenure_attach("main");
    tenure_add_root("Shop.orders", &orders);
    tenure_add_root("Queue.head", &list);
    tenure_add_root("<i>oddities</i>", &oddities);
    tenure_add_root("crowd", &crowd);
    add_findings(argc > 3 ? strtoul(argv[3], NULL, 10) : LINKS);
    if (argc > 3)
        add_classes(strtoul(argv[1], NULL, 10), strtoul(argv[2], NULL, 10));
    wipe_stack();
    tenure_collect(thread, TENURE_MAJOR);
    tenure_collect(thread, TENURE_MAJOR);

    const tenure_class *buffer = array_class("Net.Buffer", TENURE_UINT8);
    for (size_t i = 0; i < BUFFERS; i++)
        tenure_handle_new(tenure_alloc_array(thread, buffer, 1008), TENURE_PINNED);
    mark_a_card();
    wipe_stack();
    puts("ready");
    fflush(stdout);
    while (getchar() != EOF)
        continue;
    return 0;
}
