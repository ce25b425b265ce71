// The libtenure half of residents.py.
#include <tenure.h>

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
    LINKS = 1000,
    TINY_LINKS = 8,
    LINE_SIZE = 32,
};

struct link {
    tenure_object object;
    tenure_ref next, payload;
    int64_t number;
};

static const tenure_class *link_class, *numbers_class, *references_class;
static struct link *head;
static void *large;
static int links = LINKS;
static atomic_long rounds;

static void define_classes(void)
{
    static const tenure_field fields[] = {
        TENURE_FIELD(struct link, next, TENURE_REFERENCE),
        TENURE_FIELD(struct link, payload, TENURE_REFERENCE),
        TENURE_FIELD(struct link, number, TENURE_INT64),
    };
    link_class = tenure_define_class(&(tenure_class_spec){
        .name = "Resident.Link", .size = sizeof(struct link), .fields = fields, .field_count = 3});
    numbers_class =
        tenure_define_class(&(tenure_class_spec){.name = "int64[]", .element_type = TENURE_INT64});
    references_class = tenure_define_class(
        &(tenure_class_spec){.name = "object[]", .element_type = TENURE_REFERENCE});
}

static void renew(tenure_thread *thread)
{
    for (struct link *link = head; link; link = tenure_load(&link->next)) {
        void *payload = tenure_alloc_array(thread, numbers_class, 1);
        *(int64_t *)tenure_elements(payload) = link->number;
        tenure_store(&link->payload, payload);
    }
}

static void check(void)
{
    int64_t expected = links;
    for (struct link *link = head; link; link = tenure_load(&link->next))
        if (link->number != --expected ||
            *(int64_t *)tenure_elements(tenure_load(&link->payload)) != expected)
            exit(1);
    if (expected)
        exit(1);
}

static void *help(void *unused)
{
    tenure_thread *thread = tenure_attach("helper");
    renew(thread);
    tenure_collect(thread, rounds % 8 ? TENURE_MINOR : TENURE_MAJOR);
    tenure_detach(thread);
    return unused;
}

static void *work(void *unused)
{
    for (pthread_t helper; pthread_create(&helper, NULL, help, NULL) == 0; rounds++) {
        pthread_join(helper, NULL);
        usleep(2000);
    }
    return unused;
}

static void *allocate(void *unused)
{
    for (tenure_thread *thread = tenure_attach("allocator");; usleep(1000))
        renew(thread);
    return unused;
}

static void finalize(tenure_thread *thread, void *object, void *data)
{
    (void)thread, (void)object, (void)data;
}

static void *read_line(void *line)
{
    return fgets(line, LINE_SIZE, stdin);
}

static void populate(tenure_thread *thread)
{
    tenure_add_root("head", &head);
    tenure_add_root("large", &large);
    for (int i = 0; i < links; i++) {
        struct link *link = tenure_alloc(thread, link_class);
        link->number = i;
        tenure_store(&link->next, head);
        head = link;
    }
    large = tenure_alloc_array(thread, references_class, 1100);
    tenure_add_finalizer(large, finalize, NULL);
    tenure_collect(thread, TENURE_MAJOR);
    tenure_collect(thread, TENURE_MAJOR);
    tenure_method_enter(thread, tenure_define_method("populate"));
    renew(thread);
    tenure_store(tenure_slot(large, 1), tenure_alloc_array(thread, numbers_class, 2));
    tenure_handle_new(tenure_alloc_array(thread, numbers_class, 12), TENURE_PINNED);
    tenure_handle_new(large, TENURE_WEAK);
}

int main(int argc, char **argv)
{
    bool is_tiny = argc > 1 && strcmp(argv[1], "tiny") == 0;
    if (is_tiny)
        links = TINY_LINKS;
    tenure_options options = {.flags = TENURE_RECORD_PROMOTIONS | TENURE_RECORD_SITES,
                              .nursery_size = (is_tiny ? 64 : 512) << 10,
                              .max_heap_size = 64 << 20};
    if (!tenure_init(&options))
        return 1;
    tenure_thread *thread = tenure_attach("main");
    define_classes();
    populate(thread);
    for (char line[LINE_SIZE]; tenure_call_blocking(thread, read_line, line);) {
        pthread_t worker;
        if (strcmp(line, "busy\n") == 0)
            pthread_create(&worker, NULL, work, NULL);
        if (strcmp(line, "allocate\n") == 0)
            pthread_create(&worker, NULL, allocate, NULL);
        if (strcmp(line, "crash\n") == 0)
            abort();
        if (strcmp(line, "exit\n") == 0)
            _exit(0);
        if (strcmp(line, "exec\n") == 0)
            execl("/bin/sh", "sh", "-c", "echo; read line", NULL);
        if (strcmp(line, "fork\n") == 0 && fork() == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            pause();
        }
        check();
        printf("%ld\n", (long)rounds);
        fflush(stdout);
    }
    return 0;
}
