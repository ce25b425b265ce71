// A libtenure host that never rests: it allocates, stores young objects into old ones, collects,
// and starts and ends threads, all around a fixed set of objects of class Kept.
// usage: churn FLAGS SEED. Prints the number of those objects, and checks them at each input line.
#include <tenure.h>

#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    KEPT_COUNT = 5000,
    SHELF_LENGTH = 4000,
    WORKERS = 2,
    STEPS_PER_THREAD = 20000,
};

struct node {
    tenure_object header;
    tenure_ref next, attachment;
    int64_t number;
};

static const tenure_class *kept_class, *litter_class, *array_class;
static void *kept, *shelf;

static void *require(const void *result)
{
    if (!result)
        errx(EXIT_FAILURE, "%s", tenure_error());
    return (void *)result;
}

static const tenure_class *define_node_class(const char *name)
{
    static const tenure_field fields[] = {
        TENURE_FIELD(struct node, next, TENURE_REFERENCE),
        TENURE_FIELD(struct node, attachment, TENURE_REFERENCE),
        TENURE_FIELD(struct node, number, TENURE_INT64),
    };
    return require(tenure_define_class(&(tenure_class_spec){
        .name = name, .size = sizeof(struct node), .fields = fields, .field_count = 3}));
}

static void *new_litter(tenure_thread *thread, unsigned *seed)
{
    int choice = rand_r(seed) % 1000;
    if (choice == 0)
        return require(tenure_alloc_array(thread, array_class, 3000));
    if (choice == 1)
        return require(tenure_alloc_fixed(thread, litter_class, 0));
    if (choice < 100)
        return require(tenure_alloc_array(thread, array_class, (size_t)choice));
    return require(tenure_alloc(thread, litter_class));
}

static void *nap(void *unused)
{
    usleep(200);
    return unused;
}

static void take_step(tenure_thread *thread, unsigned *seed)
{
    void *litter = new_litter(thread, seed);
    int choice = rand_r(seed) % 20000;
    struct node *node = tenure_load(tenure_slot(kept, (size_t)rand_r(seed) % KEPT_COUNT));
    if (choice == 0)
        tenure_collect(thread, (tenure_collection)(rand_r(seed) % 4));
    else if (choice < 10)
        tenure_call_blocking(thread, nap, litter);
    else if (choice < 200)
        tenure_handle_free(tenure_handle_new(litter, (tenure_handle_kind)(choice % 3)));
    else if (choice < 3000)
        tenure_store(&node->attachment, choice % 2 ? litter : NULL);
    else if (choice < 6000)
        tenure_store(tenure_slot(shelf, (size_t)rand_r(seed) % SHELF_LENGTH), litter);
}

static void *work(void *seed)
{
    tenure_thread *thread = require(tenure_attach("worker"));
    for (int i = 0; i < STEPS_PER_THREAD; i++)
        take_step(thread, seed);
    tenure_detach(thread);
    return NULL;
}

static void *replace_workers(void *seed)
{
    for (pthread_t worker; pthread_create(&worker, NULL, work, seed) == 0;)
        pthread_join(worker, NULL);
    errx(EXIT_FAILURE, "cannot start a thread");
}

static void create_kept(tenure_thread *thread)
{
    if (!tenure_add_root("kept", &kept) || !tenure_add_root("shelf", &shelf))
        require(NULL);
    kept = require(tenure_alloc_array(thread, array_class, KEPT_COUNT));
    shelf = require(tenure_alloc_array(thread, array_class, SHELF_LENGTH));
    for (int i = 0; i < KEPT_COUNT; i++) {
        struct node *node = require(tenure_alloc(thread, kept_class));
        node->number = i;
        tenure_store(tenure_slot(kept, (size_t)i), node);
    }
}

static int count_intact(void)
{
    int count = 0;
    for (int i = 0; i < KEPT_COUNT; i++) {
        struct node *node = tenure_load(tenure_slot(kept, (size_t)i));
        count += tenure_is(node, kept_class) && node->number == i;
    }
    return count;
}

static void *await_line(void *unused)
{
    (void)unused;
    static char line[64];
    fflush(stdout);
    return fgets(line, sizeof line, stdin);
}

int main(int argc, char **argv)
{
    if (argc != 3 || !tenure_init(&(tenure_options){.flags = strtoull(argv[1], NULL, 0),
                                                    .nursery_size = 1 << 20}))
        require(NULL);
    kept_class = define_node_class("Kept");
    litter_class = define_node_class("Litter");
    array_class = require(tenure_define_class(
        &(tenure_class_spec){.name = "Object[]", .element_type = TENURE_REFERENCE}));
    tenure_thread *thread = require(tenure_attach("main"));
    create_kept(thread);

    static unsigned seeds[WORKERS];
    for (unsigned i = 0; i < WORKERS; i++) {
        pthread_t manager;
        seeds[i] = (unsigned)strtoul(argv[2], NULL, 0) + i;
        if (pthread_create(&manager, NULL, replace_workers, &seeds[i]))
            errx(EXIT_FAILURE, "cannot start a thread");
    }
    do
        printf("%d\n", count_intact());
    while (tenure_call_blocking(thread, await_line, NULL));
    _exit(EXIT_SUCCESS);
}
