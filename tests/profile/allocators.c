// A libtenure host that allocates from known sites and counts what it allocates. It takes the
// requests of Allocators.cs but for `compile`, and `stats` for libtenure's own statistics.
#include <tenure.h>

#include <err.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// clang-format off
#define EACH_SITE(SITE)                                                                            \
    SITE(make_small, tenure_alloc(thread, small_class), 32)                                        \
    SITE(make_bytes, tenure_alloc_array(thread, bytes_class, 1000), 1016)                          \
    SITE(make_page, tenure_alloc_array(thread, bytes_class, 6000), 6016)                           \
    SITE(make_large, tenure_alloc_array(thread, bytes_class, 40000), 40016)                        \
    SITE(make_fixed, tenure_alloc_fixed(thread, bytes_class, 2000), 2016)                          \
    SITE(make_fast, tenure_alloc(thread, small_class), 32)                                         \
    SITE(make_slow, tenure_alloc(thread, small_class), 32)
// clang-format on

enum {
    MAX_WORKERS = 4096
};

#define DECLARE_COUNT(name, allocation, size) volatile uint64_t name;

struct worker {
    _Alignas(64) pthread_t pthread;
    void (*workload)(tenure_thread *, struct worker *);
    void *volatile sink;
    EACH_SITE(DECLARE_COUNT)
};

static const tenure_class *small_class, *bytes_class;
static struct worker workers[MAX_WORKERS];
static size_t worker_count, resting_count;
static atomic_bool is_resting;

#define DEFINE_SITE(name, allocation, size)                                                        \
    __attribute__((noinline)) void name(tenure_thread *thread, struct worker *worker);             \
    void name(tenure_thread *thread, struct worker *worker)                                        \
    {                                                                                              \
        worker->sink = (allocation);                                                               \
        worker->name += (size);                                                                    \
    }
EACH_SITE(DEFINE_SITE)

// With TLABs of one size, the same object would end every one of them.
static void pattern(tenure_thread *thread, struct worker *worker)
{
    for (int round = 0; round < 16; round++) {
        for (int i = 0; i < 100; i++)
            make_small(thread, worker);
        for (int i = 0; i < 5; i++)
            make_bytes(thread, worker);
        if (round % 2)
            make_page(thread, worker);
        else
            make_fixed(thread, worker);
    }
    make_large(thread, worker);
}

static void slow(tenure_thread *thread, struct worker *worker)
{
    make_slow(thread, worker);
    for (volatile int i = 0; i < 10; i++)
        continue;
}

static void *nap(void *unused)
{
    usleep(1000);
    return unused;
}

static void gentle(tenure_thread *thread, struct worker *worker)
{
    make_bytes(thread, worker);
    tenure_call_blocking(thread, nap, NULL);
}

static void *blink(void *unused)
{
    usleep(1);
    return unused;
}

// Gives up its processor some ten thousand times a second.
static void restless(tenure_thread *thread, struct worker *worker)
{
    pattern(thread, worker);
    tenure_call_blocking(thread, blink, NULL);
}

static void *await_request(void *unused)
{
    usleep(20000);
    return unused;
}

static void burst(tenure_thread *thread, struct worker *worker)
{
    for (int i = 0; i < 8000; i++)
        make_fast(thread, worker);
    for (int i = 0; i < 24000; i++)
        make_slow(thread, worker);
}

static void requests(tenure_thread *thread, struct worker *worker)
{
    burst(thread, worker);
    tenure_call_blocking(thread, await_request, NULL);
}

static void computing(tenure_thread *thread, struct worker *worker)
{
    burst(thread, worker);
    for (volatile int i = 0; i < 1000000; i++)
        continue;
}

// Fast as it starts, and slow ever after.
static void tired(tenure_thread *thread, struct worker *worker)
{
    while (worker->make_fixed < 200 << 20)
        make_fixed(thread, worker);
    make_large(thread, worker);
    tenure_call_blocking(thread, await_request, NULL);
}

static void *sleep_for_ever(void *unused)
{
    pause();
    return unused;
}

static void idle(tenure_thread *thread, struct worker *worker)
{
    tenure_call_blocking(thread, sleep_for_ever, worker);
}

static const struct {
    const char *name;
    void (*run)(tenure_thread *, struct worker *);
} WORKLOADS[] = {{"pattern", pattern},   {"fast", make_fast},    {"slow", slow},
                 {"gentle", gentle},     {"restless", restless}, {"idle", idle},
                 {"requests", requests}, {"tired", tired},       {"computing", computing}};

static void *work(void *context)
{
    struct worker *worker = context;
    tenure_thread *thread = tenure_attach("worker");
    while (!is_resting)
        worker->workload(thread, worker);
    tenure_detach(thread);
    return NULL;
}

static void start_worker(const char *name)
{
    struct worker *worker = &workers[worker_count];
    for (size_t i = 0; i < sizeof WORKLOADS / sizeof *WORKLOADS; i++)
        if (strcmp(name, WORKLOADS[i].name) == 0)
            worker->workload = WORKLOADS[i].run;
    if (!worker->workload || ++worker_count == MAX_WORKERS ||
        pthread_create(&worker->pthread, NULL, work, worker))
        errx(EXIT_FAILURE, "cannot start %s", name);
}

static void *collect(void *kind)
{
    tenure_thread *thread = tenure_attach("collector");
    tenure_collect(thread, *(tenure_collection *)kind);
    tenure_detach(thread);
    return NULL;
}

static void collect_on_new_thread(tenure_collection kind)
{
    pthread_t pthread;
    pthread_create(&pthread, NULL, collect, &kind);
    pthread_join(pthread, NULL);
}

// A thread that is attached, and reaches no safepoint, holds up the collection.
static void stall(int milliseconds)
{
    tenure_thread *thread = tenure_attach("deaf");
    pthread_t pthread;
    pthread_create(&pthread, NULL, collect, &(tenure_collection){TENURE_MINOR});
    while (!__atomic_load_n(&tenure_inline_state.stop_requested, __ATOMIC_RELAXED))
        usleep(100);
    usleep(milliseconds * 1000);
    tenure_detach(thread);
    pthread_join(pthread, NULL);
}

static void print_counts(void)
{
    const char *separator = "{";
    uint64_t sum;
#define PRINT_COUNT(name, allocation, size)                                                        \
    sum = 0;                                                                                       \
    for (size_t i = 0; i < worker_count; i++)                                                      \
        sum += workers[i].name;                                                                    \
    printf("%s\"" #name "\": %" PRIu64, separator, sum);                                           \
    separator = ", ";
    EACH_SITE(PRINT_COUNT)
    puts("}");
}

static void print_statistics(void)
{
    tenure_stats stats;
    tenure_get_stats(&stats);
    printf("{\"collections\": %" PRIu64 ", \"last_pause_ns\": %" PRIu64
           ", \"committed_bytes\": %" PRIu64 "}\n",
           stats.minor_collections + stats.major_collections, stats.last_pause_ns,
           stats.committed_bytes);
}

static void obey(const char *request)
{
    if (strcmp(request, "run") == 0) {
        for (const char *name; (name = strtok(NULL, " \n"));)
            start_worker(name);
    } else if (strcmp(request, "rest") == 0) {
        is_resting = true;
        while (resting_count < worker_count)
            pthread_join(workers[resting_count++].pthread, NULL);
        is_resting = false;
    } else if (strcmp(request, "minor") == 0) {
        collect_on_new_thread(TENURE_MINOR);
    } else if (strcmp(request, "minors") == 0) {
        tenure_thread *thread = tenure_attach("collector");
        for (long left = strtol(strtok(NULL, " \n"), NULL, 10); left > 0; left--)
            tenure_collect(thread, TENURE_MINOR);
        tenure_detach(thread);
    } else if (strcmp(request, "major") == 0) {
        collect_on_new_thread(TENURE_MAJOR);
    } else if (strcmp(request, "stall") == 0) {
        stall((int)strtol(strtok(NULL, " \n"), NULL, 10));
    }
}

int main(void)
{
    if (!tenure_init(&(tenure_options){0}))
        errx(EXIT_FAILURE, "%s", tenure_error());
    small_class = tenure_define_class(&(tenure_class_spec){.name = "Small", .size = 32});
    bytes_class =
        tenure_define_class(&(tenure_class_spec){.name = "byte[]", .element_type = TENURE_UINT8});
    setvbuf(stdout, NULL, _IOLBF, 0);
    puts("ready");
    for (char line[8 * MAX_WORKERS]; fgets(line, sizeof line, stdin);) {
        const char *request = strtok(line, " \n");
        obey(request ? request : "");
        if (request && strcmp(request, "stats") == 0)
            print_statistics();
        else
            print_counts();
    }
    _exit(EXIT_SUCCESS);
}
