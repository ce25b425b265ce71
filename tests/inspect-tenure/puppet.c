// A libtenure host that does what each line of its input says, and answers with one line of JSON.
// Objects are named by address. Between commands its main thread refers to none.
// usage: puppet FLAGS NURSERY_SIZE
#include <tenure.h>

#include <err.h>
#include <inttypes.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define OWN_FRAME __attribute__((noinline))

struct node {
    tenure_object header;
    tenure_ref left, right;
    int64_t number;
};

struct sample {
    tenure_object header;
    int8_t small;
    bool flag;
    uint16_t port;
    float ratio;
    int64_t balance;
    double mean;
    void *native;
    tenure_ref link;
};

struct entry {
    int32_t weight;
    tenure_ref key;
};

static const tenure_field node_fields[] = {
    TENURE_FIELD(struct node, left, TENURE_REFERENCE),
    TENURE_FIELD(struct node, right, TENURE_REFERENCE),
    TENURE_FIELD(struct node, number, TENURE_INT64),
};

static const tenure_field sample_fields[] = {
    TENURE_FIELD(struct sample, link, TENURE_REFERENCE), // out of order on purpose
    TENURE_FIELD(struct sample, small, TENURE_INT8),
    TENURE_FIELD(struct sample, flag, TENURE_BOOL),
    TENURE_FIELD(struct sample, port, TENURE_UINT16),
    TENURE_FIELD(struct sample, ratio, TENURE_FLOAT),
    TENURE_FIELD(struct sample, balance, TENURE_INT64),
    TENURE_FIELD(struct sample, mean, TENURE_DOUBLE),
    TENURE_FIELD(struct sample, native, TENURE_POINTER),
};

static const tenure_field entry_fields[] = {
    TENURE_FIELD(struct entry, weight, TENURE_INT32),
    TENURE_FIELD(struct entry, key, TENURE_REFERENCE),
};

// A class, root or method, made when it is first named.
struct named {
    char name[64];
    const tenure_class *klass;
    uint64_t count, bytes; // allocated so far
    size_t size, element_size;
    void *root;
    bool is_root;
    tenure_method *method;
};

static tenure_thread *thread;
static struct named names[256];
static char line[4096], *rest_of_line;
static void *ranges[2][4]; // by tenure_range_kind
static sem_t arrived;

static void require(bool succeeded)
{
    if (!succeeded)
        errx(EXIT_FAILURE, "%s: %s", line, tenure_error());
}

static const char *next_word(void)
{
    const char *word = strsep(&rest_of_line, " \n");
    return word ? word : "";
}

static uint64_t next_number(void)
{
    return strtoull(next_word(), NULL, 0);
}

static void *next_pointer(void)
{
    return (void *)next_number();
}

static struct named *next_named(void)
{
    const char *name = next_word();
    struct named *named = names;
    while (named->name[0] && strcmp(named->name, name) != 0)
        require(++named < names + COUNT_OF(names));
    snprintf(named->name, sizeof named->name, "%s", name);
    return named;
}

// Any name but those below is a class of nodes, or with "[]" an array of references.
static void define_class(struct named *named)
{
    tenure_class_spec spec = {.name = named->name, .size = sizeof(tenure_array)};
    if (strcmp(named->name, "Text") == 0 || strcmp(named->name, "Byte[]") == 0) {
        spec.element_type = named->name[0] == 'T' ? TENURE_UTF8 : TENURE_UINT8;
        named->element_size = 1;
    } else if (strcmp(named->name, "Entry[]") == 0) {
        spec.element_type = TENURE_STRUCT;
        spec.element_size = named->element_size = sizeof(struct entry);
        spec.element_fields = entry_fields;
        spec.element_field_count = COUNT_OF(entry_fields);
    } else if (strstr(named->name, "[]")) {
        spec.element_type = TENURE_REFERENCE;
        named->element_size = tenure_reference_size();
    } else if (strcmp(named->name, "Empty") == 0) {
        spec.size = sizeof(tenure_object);
    } else {
        bool is_sample = strcmp(named->name, "Sample") == 0;
        spec.size = is_sample ? sizeof(struct sample) : sizeof(struct node);
        spec.fields = is_sample ? sample_fields : node_fields;
        spec.field_count = is_sample ? COUNT_OF(sample_fields) : COUNT_OF(node_fields);
    }
    named->size = spec.size;
    named->klass = tenure_define_class(&spec);
    require(named->klass);
}

static void *allocate(struct named *named, size_t length, bool is_fixed)
{
    if (!named->klass)
        define_class(named);
    void *object = is_fixed              ? tenure_alloc_fixed(thread, named->klass, length)
                   : named->element_size ? tenure_alloc_array(thread, named->klass, length)
                                         : tenure_alloc(thread, named->klass);
    require(object);
    named->count++;
    named->bytes += (named->size + named->element_size * length + 7) / 8 * 8;
    return object;
}

// new CLASS [LENGTH]
static uint64_t new_object(void)
{
    struct named *named = next_named();
    return (uintptr_t)allocate(named, next_number(), false);
}

// fixed CLASS [LENGTH]
static uint64_t new_fixed_object(void)
{
    struct named *named = next_named();
    return (uintptr_t)allocate(named, next_number(), true);
}

// chain CLASS COUNT: nodes linked by `left`; answers the first.
static uint64_t new_chain(void)
{
    struct named *named = next_named();
    struct node *first = NULL;
    for (uint64_t left = next_number(); left; left--) {
        struct node *node = allocate(named, 0, false);
        tenure_store(&node->left, first);
        first = node;
    }
    return (uintptr_t)first;
}

// store SLOT OBJECT
static uint64_t store(void)
{
    void *slot = next_pointer();
    tenure_store(slot, next_pointer());
    return 0;
}

// load SLOT
static uint64_t load(void)
{
    return (uintptr_t)tenure_load(next_pointer());
}

// smuggle SLOT OBJECT: a store with no barrier.
static uint64_t store_without_barrier(void)
{
    void *slot = next_pointer();
    tenure_ref encoded = {0};
    tenure_store(&encoded, next_pointer());
    memcpy(slot, &encoded, tenure_reference_size());
    return 0;
}

// poke ADDRESS BYTE...
static uint64_t poke(void)
{
    for (char *at = next_pointer(); rest_of_line && *rest_of_line; at++)
        *at = (char)next_number();
    return 0;
}

// root NAME [OBJECT]: answers what it holds.
static uint64_t root(void)
{
    struct named *named = next_named();
    if (!named->is_root)
        require(tenure_add_root(named->name, &named->root));
    named->is_root = true;
    if (rest_of_line && *rest_of_line)
        named->root = next_pointer();
    return (uintptr_t)named->root;
}

// range KIND NAME VALUE: once for each kind.
static uint64_t add_range(void)
{
    tenure_range_kind kind = next_number();
    require(tenure_add_range(next_word(), ranges[kind], sizeof ranges[kind], kind));
    ranges[kind][2] = next_pointer();
    return 0;
}

// handle KIND OBJECT
static uint64_t new_handle(void)
{
    tenure_handle_kind kind = next_number();
    return tenure_handle_new(next_pointer(), kind);
}

// target HANDLE
static uint64_t handle_target(void)
{
    return (uintptr_t)tenure_handle_get(next_number());
}

// free HANDLE
static uint64_t free_handle(void)
{
    tenure_handle_free(next_number());
    return 0;
}

static void *sleep_for_ever(void *unused)
{
    sem_post(&arrived);
    while (pause())
        continue;
    return unused;
}

static void *await_arrival(void *unused)
{
    while (sem_wait(&arrived))
        continue;
    return unused;
}

static OWN_FRAME void hold_on_stack(tenure_thread *holder)
{
    void *volatile slot = next_pointer();
    tenure_call_blocking(holder, sleep_for_ever, NULL);
    (void)slot;
}

static OWN_FRAME void hold_in_register(tenure_thread *holder)
{
    tenure_call_blocking(holder, sleep_for_ever, next_pointer());
}

// Never reaches a safepoint, so no collection can follow.
static OWN_FRAME void hold_while_running(tenure_thread *holder)
{
    void *volatile slot = next_pointer();
    sleep_for_ever(holder);
    (void)slot;
}

static void sleep_in_handler(int signal)
{
    (void)signal;
    sleep_for_ever(NULL);
}

// Likewise, but inside a signal handler that has a stack of its own.
static OWN_FRAME void hold_under_handler(void)
{
    static char stack[1 << 16];
    void *volatile slot = next_pointer();
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = sleep_in_handler, .sa_flags = SA_ONSTACK},
              NULL);
    raise(SIGUSR1);
    (void)slot;
}

static void *run_holder(void *unused)
{
    const char *how = next_word();
    tenure_thread *holder = tenure_attach(next_word());
    require(holder);
    if (strcmp(how, "stack") == 0)
        hold_on_stack(holder);
    else if (strcmp(how, "register") == 0)
        hold_in_register(holder);
    else if (strcmp(how, "handler") == 0)
        hold_under_handler();
    else
        hold_while_running(holder);
    return unused;
}

// hold stack|register|handler|running THREAD_NAME VALUE
static uint64_t start_holder(void)
{
    pthread_t holder;
    require(pthread_create(&holder, NULL, run_holder, NULL) == 0);
    tenure_call_blocking(thread, await_arrival, NULL);
    return 0;
}

static OWN_FRAME void stuck_finalizer(tenure_thread *finalizer, void *object, void *data)
{
    tenure_call_blocking(finalizer, sleep_for_ever, data);
    tenure_keep_alive(object);
}

// finalizer OBJECT: one that never returns.
static uint64_t add_finalizer(void)
{
    return tenure_add_finalizer(next_pointer(), stuck_finalizer, NULL);
}

static uint64_t await_finalizer(void)
{
    tenure_call_blocking(thread, await_arrival, NULL);
    return 0;
}

// collect KIND
static uint64_t collect(void)
{
    tenure_collect(thread, next_number());
    return 0;
}

static uint64_t await_marker(void)
{
    tenure_await_marker(thread);
    return 0;
}

// space OBJECT
static uint64_t space(void)
{
    return tenure_space_of(next_pointer());
}

// report enter|exit|begin|end METHOD
static uint64_t report(void)
{
    const char *event = next_word();
    struct named *named = next_named();
    if (!named->method)
        named->method = tenure_define_method(named->name);
    (strcmp(event, "enter") == 0   ? tenure_method_enter
     : strcmp(event, "exit") == 0  ? tenure_method_exit
     : strcmp(event, "begin") == 0 ? tenure_compile_begin
                                   : tenure_compile_end)(thread, named->method);
    return 0;
}

// Follows the next object, and answers its number.
static uint64_t trace_next(void)
{
    uint64_t number = tenure_allocation_count() + 1;
    require(tenure_trace(number));
    return number;
}

static void print_tally(void)
{
    const char *separator = "";
    putchar('{');
    for (const struct named *named = names; named->name[0]; named++) {
        if (!named->count)
            continue;
        printf("%s\"%s\": [%" PRIu64 ", %" PRIu64 "]", separator, named->name, named->count,
               named->bytes);
        separator = ", ";
    }
    puts("}");
}

static void print_stats(void)
{
    tenure_stats stats;
    tenure_get_stats(&stats);
#define PRINT(key, member) printf("\"" #key "\": %" PRIu64 ", ", stats.member)
#define PRINT_AS_NAMED(member) PRINT(member, member)
    putchar('{');
    PRINT_AS_NAMED(minor_collections);
    PRINT_AS_NAMED(major_collections);
    PRINT_AS_NAMED(concurrent_collections);
    PRINT_AS_NAMED(total_pause_ns);
    PRINT_AS_NAMED(longest_pause_ns);
    PRINT_AS_NAMED(last_pause_ns);
    PRINT_AS_NAMED(blocks_allocated);
    PRINT_AS_NAMED(blocks_freed);
    PRINT_AS_NAMED(blocks_lazily_swept);
    PRINT_AS_NAMED(objects_evacuated);
    PRINT_AS_NAMED(objects_pinned);
    PRINT_AS_NAMED(finalizers_run);
    PRINT(tenured_bytes, bytes_tenured);
    PRINT(degraded_bytes, bytes_degraded);
    if (stats.bytes_pretenured)
        PRINT(pretenured_bytes, bytes_pretenured);
    printf("\"committed\": %" PRIu64 "}\n", stats.committed_bytes);
}

static const struct {
    const char *name;
    uint64_t (*run)(void);
} commands[] = {
    {"new", new_object},
    {"fixed", new_fixed_object},
    {"chain", new_chain},
    {"store", store},
    {"load", load},
    {"smuggle", store_without_barrier},
    {"poke", poke},
    {"root", root},
    {"range", add_range},
    {"handle", new_handle},
    {"target", handle_target},
    {"free", free_handle},
    {"hold", start_holder},
    {"finalizer", add_finalizer},
    {"await_finalizer", await_finalizer},
    {"collect", collect},
    {"await_marker", await_marker},
    {"space", space},
    {"report", report},
    {"trace", trace_next},
};

static char answer[32];

static OWN_FRAME void obey(void)
{
    rest_of_line = line;
    const char *name = next_word();
    answer[0] = '\0';
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(name, commands[i].name) == 0)
            snprintf(answer, sizeof answer, "%" PRIu64 "\n", commands[i].run());
    if (strcmp(name, "tally") == 0)
        print_tally();
    else if (strcmp(name, "stats") == 0)
        print_stats();
    else
        require(answer[0]);
}

// So that no address from one command is found by a collection in a later one.
static OWN_FRAME void wipe_dead_stack(void)
{
    char dead[16384];
    explicit_bzero(dead, sizeof dead);
}

// The answer goes out from in here, so whoever reads it finds this thread already blocking.
static void *answer_and_read(void *unused)
{
    (void)unused;
    fputs(answer, stdout);
    fflush(stdout);
    return fgets(line, sizeof line, stdin);
}

int main(int argc, char **argv)
{
    require(argc == 3);
    require(tenure_init(&(tenure_options){.flags = strtoull(argv[1], NULL, 0),
                                          .nursery_size = strtoull(argv[2], NULL, 0)}));
    thread = tenure_attach("main");
    require(thread);
    sem_init(&arrived, 0, 0);
    setvbuf(stdout, NULL, _IOFBF, BUFSIZ);
    while (tenure_call_blocking(thread, answer_and_read, NULL)) {
        obey();
        wipe_dead_stack();
    }
    return 0;
}
