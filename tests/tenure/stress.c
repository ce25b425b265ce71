/*
 * Threads mutate one shared object graph at random and mirror each change in a model in malloc
 * memory. The library verifies the heap around every collection; this program checks that the
 * graph is still the model's, and that exactly the reachable objects survive a major collection.
 *
 * usage: stress SEED OPERATIONS [concurrent] [evacuation] [compressed] [records] [tight] [wide]
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "target-runtime/include/tenure.h"

enum {
    THREADS = 4,
    ROUNDS = 6,
    FEW_ROOTS = 1024,
    MANY_ROOTS = 16384,
    HANDLES = 64,
    LOCALS = 8,
    MAX_WALK = 6,
    LARGE_EDGES = 2200,
    STRIPES = 64,
};

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: %s is false\n", __FILE__, __LINE__, #condition);               \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

enum shape {
    PAIR,    /* two reference fields */
    ARRAY,   /* an array of references */
    RECORDS, /* an array of structs, each with one */
    BLOB,    /* bytes */
    SHAPES
};

/* Every shape has its id at the same offset. */
struct pair {
    tenure_object header;
    uint64_t unused;
    uint64_t id;
    tenure_ref edges[2];
};

struct sequence {
    tenure_array header;
    uint64_t id;
};

struct record {
    uint64_t tag;
    tenure_ref edge;
};

struct model {
    enum shape shape;
    uint32_t length;
    uint32_t *edges; /* ids; 0 is NULL */
    void *fixed_at;  /* its address, if it must never move */
    tenure_handle weak;
    bool has_finalizer;
    bool finalized;
    bool reachable;
};

struct worker {
    tenure_thread *thread;
    uint64_t random;
    size_t operations;
    char *locals[LOCALS]; /* on the worker's stack, pointing anywhere inside an object */
    uint32_t local_ids[LOCALS];
    uint32_t local_offsets[LOCALS];
};

static const tenure_class *classes[SHAPES];
static struct model *models;
static uint32_t model_count = 1;
static size_t failed_allocations;
static bool tight;
static uint32_t root_count;

static void *roots[MANY_ROOTS];
static uint32_t root_ids[MANY_ROOTS];
static tenure_handle handles[HANDLES]; /* the even ones are strong, the odd ones pinned */
static uint32_t handle_ids[HANDLES];
static void *handle_addresses[HANDLES];

/* Each keeps some slots and their mirrors in step. No safepoint is reached while one is held. */
static pthread_mutex_t stripes[STRIPES];

static uint32_t below(struct worker *worker, uint32_t limit)
{
    worker->random = worker->random * 6364136223846793005 + 1442695040888963407;
    return (uint32_t)((worker->random >> 32) * limit >> 32);
}

static uint32_t id_of(const void *object)
{
    return object ? (uint32_t)((const struct sequence *)object)->id : 0;
}

static uint32_t edge_count(const struct model *model)
{
    return model->shape == BLOB ? 0 : model->length;
}

static void *edge_slot(void *object, uint32_t index)
{
    char *elements = (char *)object + sizeof(struct sequence);
    switch (models[id_of(object)].shape) {
    case PAIR:
        return &((struct pair *)object)->edges[index];
    case ARRAY:
        return elements + index * tenure_reference_size();
    default:
        return &((struct record *)elements)[index].edge;
    }
}

static void check_object(const void *object, uint32_t id)
{
    CHECK(id_of(object) == id);
    if (!object)
        return;
    const struct model *model = &models[id];
    CHECK(tenure_is(object, classes[model->shape]));
    CHECK(model->shape == PAIR || tenure_length(object) == model->length);
    CHECK(!model->fixed_at || model->fixed_at == object);
    CHECK(!model->finalized);
    const uint8_t *bytes = (const uint8_t *)object + sizeof(struct sequence);
    for (size_t i = 0; model->shape == BLOB && i < model->length; i += 7)
        CHECK(bytes[i] == (uint8_t)(id + i));
}

static void *read_edge(void *object, uint32_t index)
{
    pthread_mutex_lock(&stripes[id_of(object) % STRIPES]);
    void *target = tenure_load(edge_slot(object, index));
    check_object(target, models[id_of(object)].edges[index]);
    pthread_mutex_unlock(&stripes[id_of(object) % STRIPES]);
    return target;
}

static void write_edge(struct worker *worker, void *object, void *target)
{
    if (!object || !edge_count(&models[id_of(object)]))
        return;
    uint32_t index = below(worker, edge_count(&models[id_of(object)]));
    pthread_mutex_lock(&stripes[id_of(object) % STRIPES]);
    tenure_store(edge_slot(object, index), target);
    models[id_of(object)].edges[index] = id_of(target);
    pthread_mutex_unlock(&stripes[id_of(object) % STRIPES]);
}

static void *read_root(uint32_t index)
{
    pthread_mutex_lock(&stripes[index % STRIPES]);
    void *object = roots[index];
    check_object(object, root_ids[index]);
    pthread_mutex_unlock(&stripes[index % STRIPES]);
    return object;
}

static void write_root(uint32_t index, void *object)
{
    pthread_mutex_lock(&stripes[index % STRIPES]);
    roots[index] = object;
    root_ids[index] = id_of(object);
    pthread_mutex_unlock(&stripes[index % STRIPES]);
}

static void *read_handle(uint32_t index)
{
    pthread_mutex_lock(&stripes[index % STRIPES]);
    void *object = tenure_handle_get(handles[index]);
    check_object(object, handle_ids[index]);
    CHECK(index % 2 == 0 || object == handle_addresses[index]);
    pthread_mutex_unlock(&stripes[index % STRIPES]);
    return object;
}

static void write_handle(uint32_t index, void *object)
{
    pthread_mutex_lock(&stripes[index % STRIPES]);
    tenure_handle_free(handles[index]);
    handles[index] = tenure_handle_new(object, index % 2 ? TENURE_PINNED : TENURE_STRONG);
    handle_ids[index] = id_of(object);
    handle_addresses[index] = object;
    pthread_mutex_unlock(&stripes[index % STRIPES]);
}

static void *read_local(const struct worker *worker, uint32_t index)
{
    void *object = worker->locals[index] ? worker->locals[index] - worker->local_offsets[index] : 0;
    check_object(object, worker->local_ids[index]);
    return object;
}

static void write_local(struct worker *worker, uint32_t index, void *object)
{
    worker->local_ids[index] = id_of(object);
    worker->local_offsets[index] = below(worker, sizeof(struct sequence));
    worker->locals[index] = object ? (char *)object + worker->local_offsets[index] : NULL;
}

/* Some object a few steps from a root, or NULL. */
static void *pick(struct worker *worker)
{
    uint32_t source = below(worker, 8);
    void *object = source == 0   ? read_handle(below(worker, HANDLES))
                   : source == 1 ? read_local(worker, below(worker, LOCALS))
                                 : read_root(below(worker, root_count));
    for (uint32_t steps = below(worker, MAX_WALK); object && steps; steps--) {
        uint32_t edges = edge_count(&models[id_of(object)]);
        void *next = edges ? read_edge(object, below(worker, edges)) : NULL;
        if (!next)
            break;
        object = next;
    }
    return object;
}

static void note_finalized(tenure_thread *thread, void *object, void *data)
{
    struct model *model = data;
    CHECK(tenure_alloc(thread, classes[PAIR]) || tight);
    check_object(object, (uint32_t)(model - models));
    for (uint32_t i = 0; i < edge_count(model); i++)
        CHECK(id_of(tenure_load(edge_slot(object, i))) == model->edges[i]);
    model->finalized = true;
}

static uint32_t choose_length(struct worker *worker, enum shape shape)
{
    uint32_t scale = shape == BLOB ? 8 : 1;
    uint32_t rarity = below(worker, 400);
    if (shape == PAIR)
        return 2;
    return below(worker, scale * (rarity == 0 ? 2 * LARGE_EDGES : rarity < 8 ? 400 : 8));
}

static void *create(struct worker *worker)
{
    enum shape shape = below(worker, 2) ? PAIR : below(worker, SHAPES);
    uint32_t length = choose_length(worker, shape);
    bool fixed = below(worker, 50) == 0;
    struct sequence *object =
        fixed ? tenure_alloc_fixed(worker->thread, classes[shape], shape == PAIR ? 0 : length)
        : shape == PAIR ? tenure_alloc(worker->thread, classes[shape])
                        : tenure_alloc_array(worker->thread, classes[shape], length);
    if (!object) {
        CHECK(tight);
        __atomic_fetch_add(&failed_allocations, 1, __ATOMIC_RELAXED);
        for (uint32_t i = 0; i < root_count; i++)
            write_root(below(worker, root_count), NULL);
        return NULL;
    }
    CHECK(!object->id);
    object->id = __atomic_fetch_add(&model_count, 1, __ATOMIC_RELAXED);
    struct model *model = &models[object->id];
    *model = (struct model){.shape = shape, .length = length, .fixed_at = fixed ? object : NULL};
    model->edges = calloc(edge_count(model) + 1, sizeof *model->edges);
    CHECK(model->edges);
    for (uint32_t i = 0; i < edge_count(model); i++)
        CHECK(!tenure_load(edge_slot(object, i)));
    for (size_t i = 0; shape == BLOB && i < length; i++)
        ((uint8_t *)(object + 1))[i] = (uint8_t)(object->id + i);

    if (below(worker, 16) == 0)
        model->weak = tenure_handle_new(object, TENURE_WEAK);
    if (below(worker, 64) == 0)
        model->has_finalizer = tenure_add_finalizer(object, note_finalized, model);
    return object;
}

static void shift_edges(struct worker *worker, void *object)
{
    struct model *model = &models[id_of(object)];
    if (!object || model->shape != ARRAY || model->length < 2)
        return;
    uint32_t count = 1 + below(worker, model->length - 1);
    uint32_t from = below(worker, model->length - count + 1);
    uint32_t to = below(worker, model->length - count + 1);
    pthread_mutex_lock(&stripes[id_of(object) % STRIPES]);
    tenure_copy_references(edge_slot(object, to), edge_slot(object, from), count);
    memmove(&model->edges[to], &model->edges[from], count * sizeof *model->edges);
    pthread_mutex_unlock(&stripes[id_of(object) % STRIPES]);
}

/* The case that a concurrent marker can miss: the only reference moves behind its back. */
static void move_edge(struct worker *worker, void *from, void *to)
{
    struct model *model = &models[id_of(from)];
    if (!from || !edge_count(model))
        return;
    uint32_t index = below(worker, edge_count(model));
    void *target = read_edge(from, index);
    pthread_mutex_lock(&stripes[id_of(from) % STRIPES]);
    tenure_store(edge_slot(from, index), NULL);
    model->edges[index] = 0;
    pthread_mutex_unlock(&stripes[id_of(from) % STRIPES]);
    write_edge(worker, to, target);
}

static void *yield(void *unused)
{
    sched_yield();
    return unused;
}

static void interrupt(struct worker *worker)
{
    static const tenure_collection kinds[] = {TENURE_MINOR, TENURE_START_MARKING,
                                              TENURE_START_MARKING, TENURE_FINISH_MARKING};
    uint32_t choice = below(worker, 160);
    if (choice == 0)
        tenure_collect(worker->thread, TENURE_MAJOR);
    else if (choice < 12)
        tenure_collect(worker->thread, kinds[below(worker, 4)]);
    else if (choice < 16)
        tenure_await_marker(worker->thread);
    else if (choice < 80)
        tenure_run_finalizers(worker->thread);
    else
        tenure_call_blocking(worker->thread, yield, NULL);
}

static void insert(struct worker *worker)
{
    void *parent = pick(worker);
    void *object = create(worker);
    uint32_t edges = parent ? edge_count(&models[id_of(parent)]) : 0;
    write_edge(worker, object, edges ? read_edge(parent, below(worker, edges)) : NULL);
    write_edge(worker, parent, object);
}

static void push_on_root(struct worker *worker)
{
    uint32_t index = below(worker, root_count);
    void *object = create(worker);
    write_edge(worker, object, read_root(index));
    write_root(index, object);
}

static void operate(struct worker *worker)
{
    uint32_t choice = below(worker, 1000);
    if (choice < 400)
        insert(worker);
    else if (choice < 500)
        push_on_root(worker);
    else if (choice < 650)
        create(worker);
    else if (choice < 750)
        write_edge(worker, pick(worker), pick(worker));
    else if (choice < 900)
        move_edge(worker, pick(worker), pick(worker));
    else if (choice < 920)
        shift_edges(worker, pick(worker));
    else if (choice < 960)
        write_local(worker, below(worker, LOCALS), choice % 2 ? create(worker) : pick(worker));
    else if (choice < 985)
        write_handle(below(worker, HANDLES), choice % 2 ? create(worker) : pick(worker));
    else if (choice < 990)
        write_root(below(worker, root_count), pick(worker));
    else
        interrupt(worker);
    tenure_safepoint(worker->thread);
}

static void *run_worker(void *plan)
{
    struct worker worker = *(const struct worker *)plan;
    worker.thread = tenure_attach("worker");
    CHECK(worker.thread);
    for (size_t i = 0; i < worker.operations; i++)
        operate(&worker);
    tenure_detach(worker.thread);
    return NULL;
}

static void reach(void *object, void **stack, size_t *depth)
{
    if (object && !models[id_of(object)].reachable) {
        models[id_of(object)].reachable = true;
        stack[(*depth)++] = object;
    }
}

/* Compares every reachable edge with the model's. */
static size_t check_graph(void)
{
    void **stack = calloc(model_count, sizeof *stack);
    size_t depth = 0;
    size_t count = 0;
    CHECK(stack);
    for (uint32_t id = 1; id < model_count; id++)
        models[id].reachable = false;
    for (uint32_t i = 0; i < root_count; i++)
        reach(read_root(i), stack, &depth);
    for (uint32_t i = 0; i < HANDLES; i++)
        reach(read_handle(i), stack, &depth);
    for (; depth; count++) {
        void *object = stack[--depth];
        struct model *model = &models[id_of(object)];
        CHECK(!model->weak || tenure_handle_get(model->weak) == object);
        for (uint32_t i = 0; i < edge_count(model); i++)
            reach(read_edge(object, i), stack, &depth);
    }
    free(stack);
    return count;
}

static void check_unreachable_are_dead(void)
{
    for (uint32_t id = 1; id < model_count; id++) {
        struct model *model = &models[id];
        if (model->reachable)
            continue;
        CHECK(model->finalized == model->has_finalizer);
        CHECK(!model->weak || !tenure_handle_get(model->weak));
        tenure_handle_free(model->weak);
        model->weak = 0;
    }
}

static void *run_checker(void *reachable)
{
    tenure_thread *thread = tenure_attach("checker");
    *(size_t *)reachable = check_graph();
    tenure_detach(thread);
    return NULL;
}

static void *run_finalizers(void *count)
{
    tenure_thread *thread = tenure_attach("finalizers");
    *(size_t *)count = tenure_run_finalizers(thread);
    tenure_detach(thread);
    return NULL;
}

static size_t on_another_thread(void *(*function)(void *))
{
    pthread_t thread;
    size_t result = 0;
    CHECK(!pthread_create(&thread, NULL, function, &result) && !pthread_join(thread, NULL));
    return result;
}

/* The main thread touches no object, so its stack keeps none alive. */
static size_t check_round(void)
{
    on_another_thread(run_checker);
    on_another_thread(run_finalizers);
    do {
        tenure_thread *thread = tenure_attach("main");
        tenure_collect(thread, TENURE_MAJOR);
        tenure_detach(thread);
    } while (on_another_thread(run_finalizers));
    size_t reachable = on_another_thread(run_checker);
    check_unreachable_are_dead();
    return reachable;
}

static void run_round(uint64_t seed, size_t operations)
{
    pthread_t threads[THREADS];
    struct worker plans[THREADS];
    for (int i = 0; i < THREADS; i++) {
        plans[i] = (struct worker){.random = (seed * THREADS + i) * 0x9e3779b97f4a7c15,
                                   .operations = operations};
        CHECK(!pthread_create(&threads[i], NULL, run_worker, &plans[i]));
    }
    for (int i = 0; i < THREADS; i++)
        CHECK(!pthread_join(threads[i], NULL));
}

static void define_classes(void)
{
    static const tenure_field edges[] = {TENURE_FIELD(struct pair, edges[0], TENURE_REFERENCE),
                                         TENURE_FIELD(struct pair, edges[1], TENURE_REFERENCE)};
    static const tenure_field edge[] = {TENURE_FIELD(struct record, edge, TENURE_REFERENCE)};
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
    };
    for (int shape = 0; shape < SHAPES; shape++) {
        classes[shape] = tenure_define_class(&specs[shape]);
        CHECK(classes[shape]);
    }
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
    root_count = has_word(words, "wide") ? MANY_ROOTS : FEW_ROOTS;
    tenure_options options = {
        .flags = TENURE_VERIFY | TENURE_MANUAL_FINALIZERS,
        .nursery_size = (size_t)64 * 1024 << seed % 3,
        .tenuring_age = 1 + seed / 3 % 3,
    };
    options.max_heap_size = tight ? options.nursery_size + (size_t)640 * 1024 : 0;
    options.flags |= has_word(words, "concurrent") ? 0 : TENURE_NO_CONCURRENT;
    options.flags |= has_word(words, "evacuation") ? 0 : TENURE_NO_EVACUATION;
    options.flags |= has_word(words, "compressed") ? TENURE_COMPRESSED : 0;
    if (has_word(words, "records"))
        options.flags |= TENURE_RECORD_PROMOTIONS | TENURE_RECORD_SITES | TENURE_RECORD_TRACE;
    CHECK(tenure_init(&options));
    for (uint64_t number = 1; has_word(words, "records") && number < 200; number++)
        CHECK(tenure_trace(number * number));
    define_classes();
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
    models = calloc(operations + 1, sizeof *models);
    CHECK(models);
    start_heap(seed, argv + 3);

    size_t reachable = 0;
    for (int round = 0; round < ROUNDS; round++) {
        run_round(seed * ROUNDS + round, operations / ROUNDS / THREADS);
        reachable = check_round();
    }

    tenure_stats stats;
    tenure_get_stats(&stats);
    tenure_shutdown();
    printf("{\"objects\": %u, \"reachable\": %zu, \"minor\": %lu, \"major\": %lu, "
           "\"concurrent\": %lu, \"evacuated\": %lu, \"lazily_swept\": %lu, \"finalized\": %lu, "
           "\"degraded\": %lu, \"failed_allocations\": %zu}\n",
           model_count - 1, reachable, stats.minor_collections, stats.major_collections,
           stats.concurrent_collections, stats.objects_evacuated, stats.blocks_lazily_swept,
           stats.finalizers_run, stats.bytes_degraded, failed_allocations);
    return 0;
}
