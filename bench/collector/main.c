/*
 * Runs one workload. Prints its checksum, the seconds taken, the longest time in milliseconds that
 * a thread saw pass between two nearby points, and the peak resident size in MB.
 */
#include <time.h>

#include "bench/collector/workloads.h"

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* getrusage() would count the memory of the parent that the process was forked from. */
static double peak_mb(void)
{
    static const char name[] = "VmHWM:";
    FILE *status = fopen("/proc/self/status", "r");
    double kib = 0;
    for (char line[256]; status && fgets(line, sizeof line, status);)
        if (strncmp(line, name, strlen(name)) == 0)
            kib = strtod(line + strlen(name), NULL);
    if (status)
        fclose(status);
    return kib * 1024 / 1e6;
}

void tick(struct worker *worker)
{
    SAFEPOINT(worker->thread); /* which tenure(3) asks of long loops that do not allocate */
    double time = now();
    if (time - worker->last_tick > worker->longest_gap)
        worker->longest_gap = time - worker->last_tick;
    worker->last_tick = time;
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
    {"splay", splay, 1},
    {"fifo", fifo, 1},
    {"buffers", buffers, 1},
    {"rewire", rewire, 1},
    {"tree-walk", tree_walk, 1},
    {"weak-table", weak_table, 1},
    {"weak-map", weak_map, 1},
    {"finalizers", finalizers, 1},
    {"hash-trie", hash_trie, 2},
    {"closures", closures, 1},
    {"strings", strings, 1},
    {"tables", tables, 1},
    {"objects", objects, 1},
    {"compiler", compiler, 1},
    {"sleeping-fibers", sleeping_fibers, 1},
    {"fiber-turns", fiber_turns, 1},
    {"idle-threads", idle_threads, 1},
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
    double seconds = now() - start;
    printf("%ld %f %f %f\n", first.worker.checksum + second.worker.checksum, seconds, gap * 1e3,
           peak_mb());
    return 0;
}

int main(int argc, char **argv)
{
    for (size_t i = 0; argc == 2 && i < sizeof workloads / sizeof *workloads; i++)
        if (strcmp(argv[1], workloads[i].name) == 0)
            return run(&workloads[i]);
    fprintf(stderr, "usage: %s WORKLOAD, which is one of:\n", argv[0]);
    for (size_t i = 0; i < sizeof workloads / sizeof *workloads; i++)
        fprintf(stderr, "  %s\n", workloads[i].name);
    return 2;
}
