// What Workers.cs is to Mono, for libtenure: "run phases" or "run server", "counts" and "rest".
#include <tenure.h>

#include <err.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static _Atomic uint64_t heavy_ns, light_ns, nap_ns, rounds;
static atomic_bool is_resting;
static volatile uint64_t sink;

static uint64_t now(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

static void timed(_Atomic uint64_t *sum, void (*phase)(void), clockid_t clock)
{
    uint64_t start = now(clock);
    phase();
    *sum += now(clock) - start;
}

APART static uint64_t mix(int count)
{
    uint64_t x = sink;
    while (count--)
        x = x * 6364136223846793005 + (x >> 9);
    return x;
}

APART static void heavy(void)
{
    sink = mix(1500000);
}

APART static void light(void)
{
    sink = mix(500000);
}

APART static void nap(void)
{
    sink = usleep(8000);
}

static void *work(void *is_server)
{
    for (; !is_resting; rounds++) {
        timed(&heavy_ns, heavy, is_server ? CLOCK_MONOTONIC : CLOCK_THREAD_CPUTIME_ID);
        if (is_server)
            timed(&nap_ns, nap, CLOCK_MONOTONIC);
        else
            timed(&light_ns, light, CLOCK_THREAD_CPUTIME_ID);
    }
    return NULL;
}

int main(void)
{
    if (!tenure_init(&(tenure_options){0}))
        errx(EXIT_FAILURE, "%s", tenure_error());
    tenure_define_class(&(tenure_class_spec){.name = "Unused", .size = 32});
    setvbuf(stdout, NULL, _IOLBF, 0);
    puts("ready");
    pthread_t worker = 0;
    for (char line[64]; fgets(line, sizeof line, stdin);) {
        if (strncmp(line, "run ", 4) == 0) {
            is_resting = false;
            pthread_create(&worker, NULL, work, strstr(line, "server") ? &worker : NULL);
        } else if (strcmp(line, "rest\n") == 0) {
            is_resting = true;
            pthread_join(worker, NULL);
        }
        if (strcmp(line, "rounds\n") == 0)
            printf("{\"rounds\": %" PRIu64 "}\n", rounds);
        else
            printf("{\"heavy\": %" PRIu64 ", \"light\": %" PRIu64 ", \"nap\": %" PRIu64 "}\n",
                   heavy_ns, light_ns, nap_ns);
    }
    _exit(EXIT_SUCCESS);
}
