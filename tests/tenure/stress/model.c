/* Reads and writes each kind of slot together with its mirror in the model. */
#include "tests/tenure/stress/stress.h"

const tenure_class *classes[SHAPES];
struct model *models;
uint32_t model_count = 1;
size_t failed_allocations;
bool tight;
bool pretenures;
uint32_t root_count;
bool nan_boxing;
struct anchor anchor;
uint32_t anchor_id;

void *roots[MANY_ROOTS];
uint32_t root_ids[MANY_ROOTS];
tenure_handle handles[HANDLES];
uint32_t handle_ids[HANDLES];
void *handle_addresses[HANDLES];

pthread_mutex_t stripes[STRIPES];

uint32_t below(struct worker *worker, uint32_t limit)
{
    worker->random = worker->random * 6364136223846793005 + 1442695040888963407;
    return (uint32_t)((worker->random >> 32) * limit >> 32);
}

uint32_t id_of(const void *object)
{
    return object ? (uint32_t)((const struct sequence *)object)->id : 0;
}

void define_tags(void)
{
    static const tenure_tag boxed[] = {
        {"object", TENURE_REFERENCE, NAN_MASK, NAN_MASK, ~NAN_MASK, 0},
        {"cleared", TENURE_NONE, UINT64_MAX, CLEARED, 0, 0},
        {"number", TENURE_DOUBLE, 0, 0, UINT64_MAX, 0},
    };
    static const tenure_tag low[] = {
        {"integer", TENURE_INT64, 3, 0, ~UINT64_C(3), 0},
        {"odd", TENURE_REFERENCE, 3, 1, ~UINT64_C(3), 0},
        {"even", TENURE_REFERENCE, 3, 2, ~UINT64_C(3), 0},
    };
    CHECK(tenure_define_tags(nan_boxing ? boxed : low, 3, CLEARED));
}

enum {
    MOST_FIELDS = 3
};

static const tenure_class *classes_with_fields[SHAPES][MOST_FIELDS + 1];

static void define_with_fields(enum shape shape, uint32_t length, const tenure_type *types,
                               size_t count, size_t stride)
{
    tenure_field fields[MOST_FIELDS];
    for (size_t i = 0; i < count; i++)
        fields[i] = (tenure_field){"edge", types[i], sizeof(struct sequence) + i * stride};
    classes_with_fields[shape][length] =
        tenure_define_class(&(tenure_class_spec){.name = "Fields",
                                                 .size = sizeof(struct sequence) + count * stride,
                                                 .fields = fields,
                                                 .field_count = count});
    CHECK(classes_with_fields[shape][length]);
}

static void define_classes_with_fields(void)
{
    static const tenure_type references[] = {TENURE_REFERENCE, TENURE_REFERENCE, TENURE_REFERENCE};
    static const tenure_type values[] = {TENURE_VALUE, TENURE_VALUE, TENURE_VALUE};
    static const tenure_type weak[] = {TENURE_WEAK_REFERENCE, TENURE_WEAK_VALUE};
    for (uint32_t length = 1; length <= MOST_FIELDS; length++) {
        define_with_fields(ARRAY, length, references, length, tenure_reference_size());
        define_with_fields(VALUES, length, values, length, sizeof(tenure_value));
    }
    define_with_fields(WEAK, 1, weak, 2, sizeof(tenure_value));
    define_with_fields(TABLE, 1, &(tenure_type){TENURE_EPHEMERON}, 1, sizeof(tenure_ephemeron));
}

const tenure_class *class_with_fields(enum shape shape, uint32_t length)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, define_classes_with_fields);
    return length <= MOST_FIELDS ? classes_with_fields[shape][length] : NULL;
}

static tenure_value box(const void *object)
{
    if (!object)
        return 0;
    return (uintptr_t)object | (nan_boxing ? NAN_MASK : 2 - id_of(object) % 2);
}

/* NULL for an immediate or the anchor. */
void *unbox(tenure_value value)
{
    bool is_object = nan_boxing ? (value & NAN_MASK) == NAN_MASK : value % 4 == 1 || value % 4 == 2;
    void *object = (void *)(value & (nan_boxing ? ~NAN_MASK : ~UINT64_C(3)));
    if (!is_object || object == &anchor)
        return NULL;
    CHECK(box(object) == value);
    return object;
}

/* The edges that any operation may read and write, weak ones included. */
uint32_t edge_count(const struct model *model)
{
    if (model->shape == BLOB || model->shape == TABLE)
        return 0;
    return model->shape == WEAK ? 2 * model->length : model->length;
}

void *edge_slot(void *object, uint32_t index)
{
    char *elements = (char *)object + sizeof(struct sequence);
    switch (models[id_of(object)].shape) {
    case PAIR:
        return &((struct pair *)object)->edges[index];
    case ARRAY:
        return elements + index * tenure_reference_size();
    case RECORDS:
        return &((struct record *)elements)[index].edge;
    default:
        return (tenure_value *)elements + index;
    }
}

bool edge_is_value(const void *object, uint32_t index)
{
    enum shape shape = models[id_of(object)].shape;
    return shape == VALUES || shape == TABLE || (shape == WEAK && index % 2);
}

void *load_edge(void *object, uint32_t index)
{
    void *slot = edge_slot(object, index);
    return edge_is_value(object, index) ? unbox(tenure_load_value(slot)) : tenure_load(slot);
}

/* For NULL, a value gets the anchor or a number that looks like an address and will go stale. */
void store_edge(void *object, uint32_t index, void *target)
{
    void *slot = edge_slot(object, index);
    if (!edge_is_value(object, index))
        tenure_store(slot, target);
    else if (target)
        tenure_store_value(slot, box(target));
    else
        tenure_store_value(slot, index % 3 ? (uintptr_t)object
                                           : (uintptr_t)&anchor | (nan_boxing ? NAN_MASK : 1));
    models[id_of(object)].edges[index] = id_of(target);
}

void check_hash(const void *object)
{
    uint32_t hash = tenure_hash(object);
    uint32_t before = __atomic_exchange_n(&models[id_of(object)].hash, hash, __ATOMIC_RELAXED);
    CHECK(hash && (!before || before == hash));
}

void check_contents(const void *object, uint32_t id)
{
    CHECK(id_of(object) == id);
    if (!object)
        return;
    const struct model *model = &models[id];
    CHECK(tenure_is(object, model->klass));
    CHECK(!model->klass->element_size || tenure_length(object) == model->length);
    CHECK(!model->fixed_at || model->fixed_at == object);
    CHECK(!model->finalized);
    const uint8_t *bytes = (const uint8_t *)object + sizeof(struct sequence);
    for (size_t i = 0; model->shape == BLOB && i < model->length; i += 7)
        CHECK(bytes[i] == (uint8_t)(id + i));
}

void check_object(const void *object, uint32_t id)
{
    check_contents(object, id);
    CHECK(!__atomic_load_n(&models[id].cleared, __ATOMIC_RELAXED));
}

void *read_edge(void *object, uint32_t index)
{
    pthread_mutex_lock(&stripes[id_of(object) % STRIPES]);
    void *target = load_edge(object, index);
    uint32_t *id = &models[id_of(object)].edges[index];
    if (models[id_of(object)].shape == WEAK && *id && !target) {
        CHECK(index % 2 == 0 || tenure_load_value(edge_slot(object, index)) == CLEARED);
        __atomic_store_n(&models[*id].cleared, true, __ATOMIC_RELAXED);
        *id = 0;
    }
    check_object(target, *id);
    pthread_mutex_unlock(&stripes[id_of(object) % STRIPES]);
    return target;
}

void write_edge(struct worker *worker, void *object, void *target)
{
    if (!object || !edge_count(&models[id_of(object)]))
        return;
    uint32_t index = below(worker, edge_count(&models[id_of(object)]));
    pthread_mutex_lock(&stripes[id_of(object) % STRIPES]);
    store_edge(object, index, target);
    pthread_mutex_unlock(&stripes[id_of(object) % STRIPES]);
}

void *shared_table(void)
{
    return tenure_load(&anchor.table);
}

void write_entry(void *table, void *key, void *value)
{
    if (!table || !key || models[id_of(table)].shape != TABLE || !models[id_of(table)].length)
        return;
    check_hash(key);
    uint32_t index = 2 * (tenure_hash(key) % models[id_of(table)].length);
    pthread_mutex_lock(&stripes[id_of(table) % STRIPES]);
    store_edge(table, index, key);
    store_edge(table, index + 1, value);
    pthread_mutex_unlock(&stripes[id_of(table) % STRIPES]);
}

/* The value that the shared table has for `key`, or NULL. */
void *read_entry(void *key)
{
    void *table = shared_table();
    check_hash(key);
    uint32_t index = 2 * (tenure_hash(key) % SHARED_ENTRIES);
    void *value = NULL;
    pthread_mutex_lock(&stripes[id_of(table) % STRIPES]);
    bool is_present = models[id_of(table)].edges[index] == id_of(key);
    CHECK(is_present == (tenure_load_value(edge_slot(table, index)) == box(key)));
    if (is_present) {
        value = load_edge(table, index + 1);
        check_object(value, models[id_of(table)].edges[index + 1]);
    }
    pthread_mutex_unlock(&stripes[id_of(table) % STRIPES]);
    return value;
}

/* Stores `object` in the anchor, and returns what was there. */
void *exchange_with_anchor(void *object)
{
    pthread_mutex_lock(&stripes[0]);
    void *before = unbox(anchor.value);
    check_object(before, anchor_id);
    anchor.value = box(object);
    anchor_id = id_of(object);
    pthread_mutex_unlock(&stripes[0]);
    return before;
}

void *read_root(uint32_t index)
{
    pthread_mutex_lock(&stripes[index % STRIPES]);
    void *object = roots[index];
    check_object(object, root_ids[index]);
    pthread_mutex_unlock(&stripes[index % STRIPES]);
    return object;
}

void write_root(uint32_t index, void *object)
{
    pthread_mutex_lock(&stripes[index % STRIPES]);
    roots[index] = object;
    root_ids[index] = id_of(object);
    pthread_mutex_unlock(&stripes[index % STRIPES]);
}

void *read_handle(uint32_t index)
{
    pthread_mutex_lock(&stripes[index % STRIPES]);
    void *object = tenure_handle_get(handles[index]);
    check_object(object, handle_ids[index]);
    CHECK(index % 2 == 0 || object == handle_addresses[index]);
    pthread_mutex_unlock(&stripes[index % STRIPES]);
    return object;
}

void write_handle(uint32_t index, void *object)
{
    pthread_mutex_lock(&stripes[index % STRIPES]);
    tenure_handle_free(handles[index]);
    handles[index] = tenure_handle_new(object, index % 2 ? TENURE_PINNED : TENURE_STRONG);
    handle_ids[index] = id_of(object);
    handle_addresses[index] = object;
    pthread_mutex_unlock(&stripes[index % STRIPES]);
}

void *read_local(const struct worker *worker, uint32_t index)
{
    void *object = worker->locals[index] ? worker->locals[index] - worker->local_offsets[index] : 0;
    check_object(object, worker->local_ids[index]);
    return object;
}

void write_local(struct worker *worker, uint32_t index, void *object)
{
    worker->local_ids[index] = id_of(object);
    worker->local_offsets[index] = below(worker, sizeof(struct sequence));
    worker->locals[index] = object ? (char *)object + worker->local_offsets[index] : NULL;
}

void *exchange_with_boxed_local(struct worker *worker, void *object)
{
    void *before = unbox(worker->boxed);
    check_object(before, worker->boxed_id);
    worker->boxed = box(object);
    worker->boxed_id = id_of(object);
    return before;
}

/* What is left above the top goes stale, so the collector must not look there. */
void *pop(struct worker *worker)
{
    if (worker->stack_top == worker->stack)
        return NULL;
    void *object = unbox(*--worker->stack_top);
    check_object(object, worker->stack_ids[worker->stack_top - worker->stack]);
    return object;
}

void push(struct worker *worker, void *object)
{
    size_t depth = (size_t)(worker->stack_top - worker->stack);
    if (depth == STACK_DEPTH)
        return;
    if (depth % 4 == 0) {
        pthread_mutex_lock(&stripes[MOVING_STACKS_STRIPE]);
        worker->stack = realloc(worker->stack, (depth + 4) * sizeof *worker->stack);
        CHECK(worker->stack);
        worker->stack_top = worker->stack + depth;
        pthread_mutex_unlock(&stripes[MOVING_STACKS_STRIPE]);
    }
    worker->stack[depth] = box(object);
    worker->stack_ids[depth] = id_of(object);
    worker->stack_top = worker->stack + depth + 1;
}
