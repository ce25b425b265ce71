/*
 * Threads mutate one shared object graph at random and mirror each change in a model in malloc
 * memory. The library verifies the heap around every collection; this program checks that the
 * graph is still the model's, and that exactly the reachable objects survive a major collection.
 *
 * usage: stress SEED OPERATIONS [concurrent] [evacuation] [compressed] [records] [tight] [wide]
 *               [fork] [sleepers] [quarantine] [pretenure]
 */
#include "tests/tenure/stress/stress.h"

static void collect(tenure_collection kind)
{
    tenure_thread *thread = tenure_attach("main");
    CHECK(thread);
    tenure_collect(thread, kind);
    tenure_detach(thread);
}

/* Marking is open at both ends, so that even a short run has the marker race with the workers. */
static void run_round(uint64_t seed, size_t operations)
{
    pthread_t threads[THREADS];
    struct worker plans[THREADS];
    collect(TENURE_START_MARKING);
    for (int i = 0; i < THREADS; i++) {
        plans[i] = (struct worker){.random = (seed * THREADS + i) * 0x9e3779b97f4a7c15,
                                   .operations = operations};
        CHECK(!pthread_create(&threads[i], NULL, run_worker, &plans[i]));
    }
    for (int i = 0; i < THREADS; i++)
        CHECK(!pthread_join(threads[i], NULL));
    collect(TENURE_START_MARKING);
    collect(TENURE_FINISH_MARKING);
}

static void define_classes(void)
{
    static const tenure_field edges[] = {TENURE_FIELD(struct pair, edges[0], TENURE_REFERENCE),
                                         TENURE_FIELD(struct pair, edges[1], TENURE_REFERENCE)};
    static const tenure_field edge[] = {TENURE_FIELD(struct record, edge, TENURE_REFERENCE)};
    static const tenure_field weak[] = {
        TENURE_FIELD(struct weak_pair, reference, TENURE_WEAK_REFERENCE),
        TENURE_FIELD(struct weak_pair, value, TENURE_WEAK_VALUE)};
    static const tenure_class_spec specs[SHAPES] = {
        {.name = "Pair", .size = sizeof(struct pair), .fields = edges, .field_count = 2},
        {.name = "Array", .size = sizeof(struct sequence), .element_type = TENURE_REFERENCE},
        {.name = "Records",
         .size = sizeof(struct sequence),
         .element_type = TENURE_STRUCT,
         .element_size = sizeof(struct record),
         .element_fields = edge,
         .element_field_count = 1},
        {.name = "Blob", .size = sizeof(struct sequence), .element_type = TENURE_UINT8},
        {.name = "Values", .size = sizeof(struct sequence), .element_type = TENURE_VALUE},
        {.name = "Weak",
         .size = sizeof(struct sequence),
         .element_type = TENURE_STRUCT,
         .element_size = sizeof(struct weak_pair),
         .element_fields = weak,
         .element_field_count = 2},
        {.name = "Table", .size = sizeof(struct sequence), .element_type = TENURE_EPHEMERON},
    };
    for (int shape = 0; shape < SHAPES; shape++) {
        classes[shape] = tenure_define_class(&specs[shape]);
        CHECK(classes[shape]);
    }
}

static void *create_anchor(void *unused)
{
    static const tenure_field fields[] = {TENURE_FIELD(struct anchor, table, TENURE_REFERENCE),
                                          TENURE_FIELD(struct anchor, value, TENURE_VALUE)};
    const tenure_class *anchor_class = tenure_define_class(&(tenure_class_spec){
        .name = "Anchor", .size = sizeof anchor, .fields = fields, .field_count = 2});
    CHECK(tenure_add_static("anchor", &anchor, anchor_class, 0));
    struct worker worker = {.thread = tenure_attach("founder")};
    tenure_store(&anchor.table, create_as(&worker, TABLE, SHARED_ENTRIES));
    tenure_detach(worker.thread);
    return unused;
}

static bool has_word(char **words, const char *word)
{
    while (*words && strcmp(*words, word) != 0)
        words++;
    return *words;
}

static void start_heap(uint64_t seed, char **words)
{
    tight = has_word(words, "tight");
    pretenures = has_word(words, "pretenure");
    may_fork = has_word(words, "fork");
    has_sleepers = has_word(words, "sleepers");
    root_count = has_word(words, "wide") ? MANY_ROOTS : FEW_ROOTS;
    tenure_options options = {
        .flags = TENURE_VERIFY | TENURE_MANUAL_FINALIZERS,
        .nursery_size = (size_t)(pretenures ? 1024 : 64) * 1024 << seed % 3,
        .tenuring_age = 1 + seed / 3 % 3,
    };
    options.max_heap_size = tight ? options.nursery_size + (size_t)640 * 1024 : 0;
    /* Only the default nursery grows. */
    if (tight && has_sleepers)
        options.nursery_size = 0;
    options.flags |= has_word(words, "concurrent") ? 0 : TENURE_NO_CONCURRENT;
    options.flags |= has_word(words, "evacuation") ? 0 : TENURE_NO_EVACUATION;
    options.flags |= has_word(words, "quarantine") ? 0 : TENURE_NO_QUARANTINE;
    options.flags |= has_word(words, "compressed") ? TENURE_COMPRESSED : 0;
    if (has_word(words, "records"))
        options.flags |= TENURE_RECORD_PROMOTIONS | TENURE_RECORD_SITES | TENURE_RECORD_TRACE;
    CHECK(tenure_init(&options));
    for (uint64_t number = 1; has_word(words, "records") && number < 200; number++)
        CHECK(tenure_trace(number * number));
    nan_boxing = seed % 2;
    define_tags();
    define_classes();
    on_another_thread(create_anchor);
    CHECK(tenure_add_range("roots", roots, sizeof roots, TENURE_PRECISE));
    for (int i = 0; i < STRIPES; i++)
        pthread_mutex_init(&stripes[i], NULL);
    for (uint32_t i = 0; i < HANDLES; i++)
        write_handle(i, NULL);
}

int main(int argc, char **argv)
{
    CHECK(argc >= 3);
    uint64_t seed = strtoul(argv[1], NULL, 10);
    size_t operations = strtoul(argv[2], NULL, 10);
    models = calloc(CHAIN_LINKS * operations + 2, sizeof *models);
    CHECK(models);
    start_heap(seed, argv + 3);

    size_t reachable = 0;
    for (int round = 0; round < ROUNDS; round++) {
        run_round(seed * ROUNDS + round, operations / ROUNDS / THREADS);
        abandon_fibers();
        on_another_thread(abandon_sleepers);
        reachable = check_round();
    }

    tenure_stats stats;
    tenure_get_stats(&stats);
    tenure_shutdown();
    printf("{\"objects\": %u, \"reachable\": %zu, \"minor\": %lu, \"major\": %lu, "
           "\"concurrent\": %lu, \"evacuated\": %lu, \"lazily_swept\": %lu, \"finalized\": %lu, "
           "\"degraded\": %lu, \"pretenured\": %lu, \"failed_allocations\": %zu, \"forks\": %zu}\n",
           model_count - 1, reachable, stats.minor_collections, stats.major_collections,
           stats.concurrent_collections, stats.objects_evacuated, stats.blocks_lazily_swept,
           stats.finalizers_run, stats.bytes_degraded, stats.bytes_pretenured, failed_allocations,
           forks);
    return 0;
}
