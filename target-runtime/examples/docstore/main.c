// docstore: worker threads load JSON files, then keep editing them while the main thread answers
// searches.
#include "target-runtime/examples/docstore/input.h"
#include "target-runtime/examples/docstore/store.h"

#include <argp.h>
#include <err.h>
#include <glob.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DEFAULT_FILES "/usr/share/iso-codes/json/iso_*.json"

enum {
    MAX_WORKERS = 64,
    EDIT_INTERVAL_MICROSECONDS = 100000,
};

static char **paths;
static size_t path_count;
static size_t worker_count = 3;

static atomic_size_t next_path, next_worker;
static atomic_bool has_failed, is_closing;
static pthread_barrier_t meeting;

static void *wait_at_barrier(void *barrier)
{
    pthread_barrier_wait(barrier);
    return NULL;
}

// Returns once the main thread and all workers have come.
static void meet(tenure_thread *thread)
{
    tenure_call_blocking(thread, wait_at_barrier, &meeting);
}

static void *rest(void *unused)
{
    usleep(EDIT_INTERVAL_MICROSECONDS);
    return unused;
}

static struct posting *load_files(tenure_thread *thread, tenure_handle buffer)
{
    struct posting *records = NULL;
    for (size_t i = next_path++; i < path_count; i = next_path++) {
        json_t *json = input_parse(thread, buffer, paths[i]);
        if (json)
            records = store_add(thread, paths[i], json, records);
        else
            has_failed = true;
        json_decref(json);
    }
    return records;
}

// Edits the record at `next`, or else the first, and returns the one after it.
static struct posting *edit_next(tenure_thread *thread, struct posting *first, struct posting *next)
{
    next = next ? next : first;
    if (!next)
        return NULL;
    store_edit(thread, tenure_load(&next->record));
    return tenure_load(&next->next);
}

static void *work(void *unused)
{
    char name[32];
    snprintf(name, sizeof name, "worker %zu", ++next_worker);
    tenure_thread *thread = tenure_attach(name);
    require(thread);
    tenure_handle buffer = input_new_buffer(thread);
    struct posting *records = load_files(thread, buffer);
    meet(thread); // all is loaded
    meet(thread); // and tenured
    struct posting *next = edit_next(thread, records, NULL);
    meet(thread);
    while (!is_closing) {
        tenure_call_blocking(thread, rest, NULL);
        next = edit_next(thread, records, next);
    }
    tenure_handle_free(buffer);
    tenure_detach(thread);
    return unused;
}

static void start_workers(tenure_thread *thread, pthread_t *workers)
{
    pthread_barrier_init(&meeting, NULL, worker_count + 1);
    for (size_t i = 0; i < worker_count; i++) {
        int failure = pthread_create(&workers[i], NULL, work, NULL);
        if (failure)
            errx(EXIT_FAILURE, "cannot start a worker: %s", strerror(failure));
    }
    meet(thread);
    // The documents are here to stay, so they leave the nursery now rather than during a search.
    tenure_collect(thread, TENURE_MINOR);
    tenure_collect(thread, TENURE_MAJOR);
    meet(thread);
    meet(thread);
}

static void answer_searches(tenure_thread *thread)
{
    struct store_totals totals = store_totals(thread);
    printf("process %d holds %zu documents, %zu records and %zu terms\n", getpid(),
           totals.documents, totals.records, totals.terms);
    for (const char *line = await_line(thread); line; line = await_line(thread))
        if (*line)
            printf("%zu found\n", store_find(thread, line, stdout));
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    char *end;
    switch (key) {
    case 'j':
        worker_count = strtoul(argument, &end, 10);
        if (*end || worker_count < 1 || worker_count > MAX_WORKERS)
            argp_error(state, "the number of workers must be from 1 to %d", MAX_WORKERS);
        return 0;
    case 't':
        allow_tracing();
        return 0;
    case ARGP_KEY_ARGS:
        paths = state->argv + state->next;
        path_count = (size_t)(state->argc - state->next);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static void parse_arguments(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"workers", 'j', "N", 0, "load and edit on N threads (default 3)", 0},
        {"allow-tracing", 't', NULL, 0, "let programs started from the same shell attach", 0},
        {0},
    };
    static const struct argp parser = {
        .options = options,
        .parser = parse_option,
        .args_doc = "[FILE...]",
        .doc = "Loads JSON files (by default " DEFAULT_FILES ") into a libtenure heap, and prints "
               "the records that have each line of standard input as a value.",
    };
    static glob_t defaults;
    argp_err_exit_status = 2;
    argp_parse(&parser, argc, argv, 0, NULL, NULL);
    if (path_count)
        return;
    if (glob(DEFAULT_FILES, 0, NULL, &defaults) != 0)
        errx(EXIT_FAILURE, "there is no " DEFAULT_FILES "; install iso-codes, or name JSON files");
    paths = defaults.gl_pathv;
    path_count = defaults.gl_pathc;
}

int main(int argc, char **argv)
{
    parse_arguments(argc, argv);
    tenure_thread *thread = start_heap(0);
    store_create(thread);
    input_define_classes();
    pthread_t workers[MAX_WORKERS] = {0};
    start_workers(thread, workers);
    if (!has_failed)
        answer_searches(thread);

    is_closing = true;
    tenure_detach(thread);
    for (size_t i = 0; i < worker_count; i++)
        pthread_join(workers[i], NULL);
    tenure_shutdown();
    return has_failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
