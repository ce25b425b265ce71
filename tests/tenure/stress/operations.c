/* What a worker does at random. */
#include <sanitizer/asan_interface.h>
#include <setjmp.h>

#include "tests/tenure/stress/stress.h"

#include "target-runtime/src/layout.h"

/* Some object a few steps from a root, or NULL. */
static void *pick(struct worker *worker)
{
    uint32_t source = below(worker, 8);
    void *object = source == 0                   ? read_handle(below(worker, HANDLES))
                   : source == 2 && has_sleepers ? visit_a_sleeper(worker)
                   : source == 1                 ? read_local(worker, below(worker, LOCALS))
                                                 : read_root(below(worker, root_count));
    for (uint32_t steps = below(worker, MAX_WALK); object && steps; steps--) {
        uint32_t edges = edge_count(&models[id_of(object)]);
        void *next = edges ? read_edge(object, below(worker, edges)) : NULL;
        if (!next && below(worker, 2))
            next = read_entry(object);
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
    check_contents(object, (uint32_t)(model - models));
    check_hash(object);
    for (uint32_t i = 0; i < edge_count(model); i++) {
        uint32_t id = id_of(load_edge(object, i));
        CHECK(id == model->edges[i] || (!id && model->shape == WEAK));
    }
    model->finalized = true;
}

static uint32_t choose_length(struct worker *worker, enum shape shape)
{
    uint32_t scale = shape == BLOB ? 8 : 1;
    uint32_t rarity = below(worker, 400);
    if (shape == PAIR)
        return 2;
    /* The largest small object, whose hash needs a size class of its own. */
    if (shape == BLOB && rarity == 8)
        return TENURE_MAX_SMALL_SIZE - sizeof(struct sequence);
    return below(worker, scale * (rarity == 0 ? 2 * LARGE_EDGES : rarity < 8 ? 400 : 8));
}

void *create_as(struct worker *worker, enum shape shape, uint32_t length)
{
    bool fixed = below(worker, 50) == 0;
    const tenure_class *klass = class_with_fields(shape, length);
    if (!klass || below(worker, 2))
        klass = classes[shape];
    size_t elements = klass->element_size ? length : 0;
    struct sequence *object = fixed ? tenure_alloc_fixed(worker->thread, klass, elements)
                              : klass->element_size
                                  ? tenure_alloc_array(worker->thread, klass, elements)
                                  : tenure_alloc(worker->thread, klass);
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
    *model = (struct model){
        .shape = shape, .length = length, .klass = klass, .fixed_at = fixed ? object : NULL};
    model->edges = calloc(shape == BLOB ? 1 : 2 * length + 1, sizeof *model->edges);
    CHECK(model->edges);
    for (uint32_t i = 0; i < edge_count(model); i++)
        CHECK(!load_edge(object, i));
    for (size_t i = 0; shape == BLOB && i < length; i++)
        ((uint8_t *)(object + 1))[i] = (uint8_t)(object->id + i);

    if (below(worker, 16) == 0)
        check_hash(object);
    if (below(worker, 16) == 0)
        model->weak = tenure_handle_new(object, TENURE_WEAK);
    if (below(worker, 64) == 0)
        model->has_finalizer = tenure_add_finalizer(object, note_finalized, model);
    if (below(worker, 64) == 0) {
        model->external_size = below(worker, 1 << 18);
        CHECK(tenure_set_external_size(worker->thread, object, model->external_size));
    }
    return object;
}

static void *create(struct worker *worker)
{
    enum shape shape = below(worker, 3) ? below(worker, SHAPES) : PAIR;
    return create_as(worker, shape, choose_length(worker, shape));
}

/* Each key is held only by the entry before it, in whatever order the hashes put them. */
static void chain_entries(struct worker *worker)
{
    void *key = pick(worker);
    for (int i = 0; i < CHAIN_LINKS; i++) {
        void *value = create(worker);
        write_entry(shared_table(), key, value);
        key = value;
    }
}

static void shift_edges(struct worker *worker, void *object)
{
    struct model *model = &models[id_of(object)];
    if (!object || (model->shape != ARRAY && model->shape != VALUES) || model->length < 2)
        return;
    uint32_t count = 1 + below(worker, model->length - 1);
    uint32_t from = below(worker, model->length - count + 1);
    uint32_t to = below(worker, model->length - count + 1);
    pthread_mutex_lock(&stripes[id_of(object) % STRIPES]);
    if (model->shape == ARRAY)
        tenure_copy_references(edge_slot(object, to), edge_slot(object, from), count);
    else
        tenure_copy_values(edge_slot(object, to), edge_slot(object, from), count);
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
    store_edge(from, index, NULL);
    pthread_mutex_unlock(&stripes[id_of(from) % STRIPES]);
    write_edge(worker, to, target);
}

static void *yield(void *unused)
{
    sched_yield();
    return unused;
}

static void *operate_in_callback(tenure_thread *thread, void *worker)
{
    (void)thread;
    for (int i = 0; i < 10; i++)
        operate(worker);
    return NULL;
}

static void *call_back(void *worker)
{
    tenure_call_back(((struct worker *)worker)->thread, operate_in_callback, worker);
    return yield(NULL);
}

struct landing {
    jmp_buf place;
    char *frame;
};

static void *yield_and_jump(void *data)
{
    struct landing *landing = data;
    yield(NULL);
    /* On a fiber, AddressSanitizer would leave the red zones of the frames that are skipped. */
    char *frame = __builtin_frame_address(0);
    ASAN_UNPOISON_MEMORY_REGION(frame, landing->frame - frame);
    longjmp(landing->place, 1);
}

static void jump_out_of_a_wait(struct worker *worker)
{
    struct landing landing = {.frame = __builtin_frame_address(0)};
    if (!setjmp(landing.place))
        tenure_call_blocking(worker->thread, yield_and_jump, &landing);
    tenure_recover(worker->thread);
}

/* As if most objects had survived for a long time. It does no harm if a store is lost. */
__attribute__((noinline, no_sanitize("thread"))) static void allow_pretenuring(void)
{
    tenure_heap.nursery.bytes_to_pretenure = SIZE_MAX;
    tenure_heap.nursery.tlab_size = 1024; /* which each thread fills first */
}

static void interrupt(struct worker *worker)
{
    static const tenure_collection kinds[] = {TENURE_MINOR, TENURE_START_MARKING,
                                              TENURE_START_MARKING, TENURE_FINISH_MARKING};
    uint32_t choice = below(worker, 160);
    if (pretenures)
        allow_pretenuring();
    /* Each collection sends the threads back to the nursery for a while. */
    if (pretenures && choice < 12 && below(worker, 4))
        return;
    if (choice == 0)
        tenure_collect(worker->thread, TENURE_MAJOR);
    else if (choice < 12)
        tenure_collect(worker->thread, kinds[below(worker, 4)]);
    else if (choice < 16)
        tenure_await_marker(worker->thread);
    else if (choice < 70)
        tenure_run_finalizers(worker->thread);
    else if (choice < 110)
        give_a_fiber_a_turn(worker);
    else if (choice < 125)
        tenure_call_blocking(worker->thread, call_back, worker);
    else if (choice < 135)
        jump_out_of_a_wait(worker);
    else if (choice < 145 && may_fork)
        fork_and_collect(worker);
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

void operate(struct worker *worker)
{
    uint32_t choice = below(worker, 1000);
    if (choice < 300)
        insert(worker);
    else if (choice < 345)
        write_entry(choice % 4 ? pick(worker) : shared_table(), pick(worker),
                    choice % 3 ? create(worker) : pick(worker));
    else if (choice < 350)
        chain_entries(worker);
    else if (choice < 370)
        push(worker, create(worker));
    else if (choice < 390)
        write_edge(worker, pick(worker), pop(worker));
    else if (choice < 400)
        push(worker, exchange_with_anchor(exchange_with_boxed_local(worker, create(worker))));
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

void begin_work(struct worker *worker)
{
    CHECK(tenure_add_stack("values", &worker->stack, &worker->stack_top, TENURE_VALUES));
}

void end_work(struct worker *worker)
{
    CHECK(tenure_remove_root(&worker->stack));
    free(worker->stack);
}

void *run_worker(void *plan)
{
    struct worker worker = *(const struct worker *)plan;
    worker.thread = tenure_attach("worker");
    CHECK(worker.thread);
    begin_work(&worker);
    for (size_t i = 0; i < worker.operations; i++)
        operate(&worker);
    end_work(&worker);
    tenure_detach(worker.thread);
    return NULL;
}
