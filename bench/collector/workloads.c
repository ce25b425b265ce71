/*
 * The collector benchmarks; Workloads.cs is the same work for Mono. Prints a checksum, the seconds
 * taken, and the longest time in milliseconds that a thread saw pass between two nearby points.
 */
#include <time.h>

#include "bench/collector/adapter.h"

enum {
    TICK_DEPTH = 9, /* the clock is read once for each subtree this deep: every few microseconds */
    TREES_DEPTH = 18,
    GCBENCH_STRETCH_DEPTH = 18,
    GCBENCH_DEPTH = 16,
    GCBENCH_DOUBLES = 500000,
    GCBENCH_ROUNDS = 4,
    CACHE_ENTRIES = 4200000,
    CACHE_BUCKETS = 1 << 22,
    CACHE_VALUE_SIZE = 72,
    CACHE_REQUESTS = 10000000,
    CACHE_REQUESTS_PER_WRITE = 4,
};

struct worker {
    mutator *thread;
    int64_t (*work)(struct worker *worker);
    int64_t checksum;
    double last_tick;
    double longest_gap;
};

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static __attribute__((noinline)) void tick(struct worker *worker)
{
    double time = now();
    if (time - worker->last_tick > worker->longest_gap)
        worker->longest_gap = time - worker->last_tick;
    worker->last_tick = time;
}

static struct tree *make_tree(struct worker *worker, int depth)
{
    if (!depth)
        return NEW(worker->thread, tree);
    if (depth == TICK_DEPTH)
        tick(worker);
    struct tree *left = make_tree(worker, depth - 1);
    struct tree *right = make_tree(worker, depth - 1);
    struct tree *tree = NEW(worker->thread, tree);
    STORE(tree->left, left);
    STORE(tree->right, right);
    return tree;
}

static int64_t count_nodes(struct worker *worker, const struct tree *tree, int depth)
{
    const struct tree *left = LOAD(tree->left);
    if (!left)
        return 1;
    if (depth == TICK_DEPTH)
        tick(worker);
    return 1 + count_nodes(worker, left, depth - 1) +
           count_nodes(worker, LOAD(tree->right), depth - 1);
}

static int64_t binary_trees(struct worker *worker)
{
    int64_t sum = count_nodes(worker, make_tree(worker, TREES_DEPTH + 1), TREES_DEPTH + 1);
    struct tree *long_lived = make_tree(worker, TREES_DEPTH);
    for (int depth = 4; depth <= TREES_DEPTH; depth += 2) {
        for (int i = 0; i < 1 << (TREES_DEPTH - depth + 4); i++) {
            sum += count_nodes(worker, make_tree(worker, depth), depth);
            if (i % 64 == 0)
                tick(worker);
        }
    }
    return sum + count_nodes(worker, long_lived, TREES_DEPTH);
}

static struct tree *populate(struct worker *worker, struct tree *tree, int depth)
{
    if (!depth)
        return tree;
    if (depth == TICK_DEPTH)
        tick(worker);
    struct tree *left = NEW(worker->thread, node);
    STORE(tree->left, left);
    struct tree *right = NEW(worker->thread, node);
    STORE(tree->right, right);
    populate(worker, left, depth - 1);
    populate(worker, right, depth - 1);
    return tree;
}

static struct tree *make_nodes(struct worker *worker, int depth)
{
    if (!depth)
        return NEW(worker->thread, node);
    if (depth == TICK_DEPTH)
        tick(worker);
    struct tree *left = make_nodes(worker, depth - 1);
    struct tree *right = make_nodes(worker, depth - 1);
    struct tree *tree = NEW(worker->thread, node);
    STORE(tree->left, left);
    STORE(tree->right, right);
    return tree;
}

static int tree_size(int depth)
{
    return (1 << (depth + 1)) - 1;
}

/* Ellis, Kovac and Boehm's benchmark, with its usual parameters. */
static int64_t gcbench_round(struct worker *worker)
{
    int64_t sum = make_nodes(worker, GCBENCH_STRETCH_DEPTH) != NULL;
    struct tree *long_lived = populate(worker, NEW(worker->thread, node), GCBENCH_DEPTH);
    double *doubles = ELEMENTS(NEW_BYTES(worker->thread, GCBENCH_DOUBLES * sizeof(double)));
    for (int i = 0; i < GCBENCH_DOUBLES / 2; i++)
        doubles[i] = 1.0 / (i + 1);
    for (int depth = 4; depth <= GCBENCH_DEPTH; depth += 2) {
        int iterations = 2 * tree_size(GCBENCH_STRETCH_DEPTH) / tree_size(depth);
        for (int i = 0; i < 2 * iterations; i++) {
            struct tree *tree = i < iterations ? populate(worker, NEW(worker->thread, node), depth)
                                               : make_nodes(worker, depth);
            sum += LOAD(tree->left) != NULL;
            if (i % 64 == 0)
                tick(worker);
        }
    }
    return sum + count_nodes(worker, long_lived, GCBENCH_DEPTH) + (int64_t)(1 / doubles[1023]);
}

static int64_t gcbench(struct worker *worker)
{
    int64_t sum = 0;
    for (int round = 0; round < GCBENCH_ROUNDS; round++)
        sum += gcbench_round(worker);
    return sum;
}

static void *new_value(struct worker *worker, int64_t fill)
{
    void *value = NEW_BYTES(worker->thread, CACHE_VALUE_SIZE);
    *(uint8_t *)ELEMENTS(value) = (uint8_t)fill;
    return value;
}

/* A hash table of about 500 MB. Each request builds a reply; one in four is stored as a value. */
static int64_t cache(struct worker *worker)
{
    reference *buckets = ELEMENTS(NEW_REFERENCES(worker->thread, CACHE_BUCKETS));
    for (int64_t key = 0; key < CACHE_ENTRIES; key++) {
        struct entry *entry = NEW(worker->thread, entry);
        void *value = new_value(worker, key);
        entry->key = key;
        STORE(entry->value, value);
        STORE(entry->next, LOAD(buckets[key % CACHE_BUCKETS]));
        STORE(buckets[key % CACHE_BUCKETS], entry);
        if (key % 256 == 0)
            tick(worker);
    }
    int64_t sum = 0;
    uint64_t random = 1;
    for (int i = 0; i < CACHE_REQUESTS; i++) {
        random = random * 6364136223846793005 + 1442695040888963407;
        int64_t key = (int64_t)(random >> 33) % CACHE_ENTRIES;
        struct entry *entry = LOAD(buckets[key % CACHE_BUCKETS]);
        while (entry->key != key)
            entry = LOAD(entry->next);
        uint8_t first = *(uint8_t *)ELEMENTS(LOAD(entry->value));
        void *reply = new_value(worker, first + 1);
        if (i % CACHE_REQUESTS_PER_WRITE == 0)
            STORE(entry->value, reply);
        sum += first;
        if (i % 256 == 0)
            tick(worker);
    }
    return sum;
}

static void *run_worker(void *data)
{
    struct worker *worker = data;
    worker->thread = collector_attach();
    worker->last_tick = now();
    worker->checksum = worker->work(worker);
    tick(worker);
    collector_detach(worker->thread);
    return NULL;
}

static const struct workload {
    const char *name;
    int64_t (*work)(struct worker *worker);
    int threads;
} workloads[] = {
    {"binary-trees", binary_trees, 1},
    {"gcbench", gcbench, 1},
    {"cache", cache, 1},
    {"two-threads", binary_trees, 2},
};

static int run(const struct workload *workload)
{
    struct {
        _Alignas(64) struct worker worker;
    } first = {{.work = workload->work}}, second = first;
    collector_start();
    double start = now();
    pthread_t other = 0;
    if (workload->threads == 2 && pthread_create(&other, NULL, run_worker, &second.worker))
        return 1;
    run_worker(&first.worker);
    if (workload->threads == 2)
        pthread_join(other, NULL);
    double gap = first.worker.longest_gap > second.worker.longest_gap ? first.worker.longest_gap
                                                                      : second.worker.longest_gap;
    printf("%ld %f %f\n", first.worker.checksum + second.worker.checksum, now() - start, gap * 1e3);
    return 0;
}

int main(int argc, char **argv)
{
    for (size_t i = 0; argc == 2 && i < sizeof workloads / sizeof *workloads; i++)
        if (strcmp(argv[1], workloads[i].name) == 0)
            return run(&workloads[i]);
    fprintf(stderr, "usage: %s binary-trees|gcbench|cache|two-threads\n", argv[0]);
    return 2;
}
