/* What scripts do: strings, arrays and hash tables that grow, and objects made of such tables. */
#include "bench/collector/language.h"

enum {
    FIRST_CAPACITY = 8,
    LINES = 300000,
    WORDS_PER_LINE = 12,
    VOCABULARY_DOUBLINGS = 19,
    LINES_KEPT = 20000,
    GROUPED_ROWS = 12000000,
    ROW_DOUBLINGS = 13,
    FEWEST_ROWS = 16,
    ROWS_PER_GROUP = 8,
    RESULTS_KEPT = 32,
    OBJECT_DEPTH = 8,
    OBJECT_CHILDREN = 5,
    OBJECT_TREES = 2,
    OBJECT_WALKS = 8,
};

static uint32_t hash_of(value key);

/* The binding that has `key`, or else the free one where it belongs. */
static struct binding *find_binding(const struct container *table, value key)
{
    struct binding *bindings = ELEMENTS(LOAD(table->storage));
    uint32_t index = hash_of(key) & (table->capacity - 1);
    while (bindings[index].key && bindings[index].key != key)
        index = (index + 1) & (table->capacity - 1);
    return &bindings[index];
}

static void grow_table(struct worker *worker, struct container *table)
{
    uint32_t capacity = table->capacity;
    const struct binding *old = capacity ? ELEMENTS(LOAD(table->storage)) : NULL;
    table->capacity = capacity ? 2 * capacity : FIRST_CAPACITY;
    void *storage = NEW_BINDINGS(worker->thread, table->capacity);
    STORE(table->storage, storage);
    for (uint32_t i = 0; i < capacity; i++) {
        if (i % 256 == 255)
            tick(worker);
        if (!old[i].key)
            continue;
        struct binding *binding = find_binding(table, old[i].key);
        STORE_VALUE(binding->key, old[i].key);
        STORE_VALUE(binding->value, old[i].value);
    }
}

/* For a key that the table lacks. */
static void bind(struct worker *worker, struct container *table, value key, value bound)
{
    if (4 * ++table->count > 3 * table->capacity)
        grow_table(worker, table);
    struct binding *binding = find_binding(table, key);
    STORE_VALUE(binding->key, key);
    STORE_VALUE(binding->value, bound);
}

static value look_up(const struct container *table, value key)
{
    return table->count ? find_binding(table, key)->value : 0;
}

static void append(struct worker *worker, struct container *array, value item)
{
    if (array->count == array->capacity) {
        array->capacity = array->count ? 2 * array->count : FIRST_CAPACITY / 2;
        void *storage = NEW_VALUES(worker->thread, array->capacity);
        if (array->count)
            COPY_VALUES(ELEMENTS(storage), ELEMENTS(LOAD(array->storage)), array->count);
        STORE(array->storage, storage);
    }
    value *items = ELEMENTS(LOAD(array->storage));
    STORE_VALUE(items[array->count++], item);
}

/* The contents of an array of bytes. */
struct text {
    uint32_t length;
    uint32_t hash; /* once it is interned */
    char characters[];
};

static struct text *text_of(value string)
{
    return ELEMENTS((void *)string);
}

static uint32_t hash_of(value key)
{
    return key & 1 ? (uint32_t)(key * 0x9e3779b97f4a7c15 >> 32) : text_of(key)->hash;
}

static value new_string(struct worker *worker, uint32_t length)
{
    value string = (value)NEW_BYTES(worker->thread, sizeof(struct text) + length);
    text_of(string)->length = length;
    return string;
}

static value string_from(struct worker *worker, const char *characters, uint32_t length)
{
    value string = new_string(worker, length);
    memcpy(text_of(string)->characters, characters, length);
    return string;
}

static value concatenate(struct worker *worker, value first, value second)
{
    const struct text *head = text_of(first);
    const struct text *tail = text_of(second);
    value string = new_string(worker, head->length + tail->length);
    memcpy(text_of(string)->characters, head->characters, head->length);
    memcpy(text_of(string)->characters + head->length, tail->characters, tail->length);
    return string;
}

/* With a space after it. A word is about as frequent as the inverse of its rank. */
static value random_word(struct worker *worker)
{
    uint32_t rank = UINT32_C(1) << random_below(worker, VOCABULARY_DOUBLINGS);
    char letters[VOCABULARY_DOUBLINGS + 1];
    uint32_t length = 0;
    for (rank += random_below(worker, rank); rank; rank /= 4)
        letters[length++] = (char)('a' + rank % 4);
    letters[length++] = ' ';
    return string_from(worker, letters, length);
}

/* Returns the string's number, which is the next one if it is new. */
static int64_t intern(struct worker *worker, struct container *table, value string)
{
    struct text *text = text_of(string);
    uint32_t hash = 2166136261;
    for (uint32_t i = 0; i < text->length; i++)
        hash = (hash ^ (uint8_t)text->characters[i]) * 16777619;
    text->hash = hash;
    const struct binding *bindings = ELEMENTS(LOAD(table->storage));
    for (const struct binding *at; (at = &bindings[hash++ & (table->capacity - 1)])->key;) {
        const struct text *known = text_of(at->key);
        if (known->hash == text->hash && !memcmp(known, text, sizeof *text + text->length))
            return to_integer(at->value);
    }
    bind(worker, table, string, from_integer(table->count));
    return table->count - 1;
}

/* Joins words into lines, splits those again, and interns the pieces. */
int64_t strings(struct worker *worker)
{
    value *kept = ELEMENTS(NEW_VALUES(worker->thread, LINES_KEPT));
    struct container *table = NEW(worker->thread, container);
    grow_table(worker, table);
    int64_t sum = 0;
    for (int i = 0; i < LINES; i++) {
        value line = random_word(worker);
        for (int words = 1; words < WORDS_PER_LINE; words++)
            line = concatenate(worker, line, random_word(worker));
        STORE_VALUE(kept[i % LINES_KEPT], line);
        const struct text *text = text_of(line);
        for (uint32_t start = 0, end = 0; end < text->length; end++) {
            if (text->characters[end] != ' ')
                continue;
            sum +=
                intern(worker, table, string_from(worker, text->characters + start, end - start));
            start = end + 1;
        }
        if (i % 4 == 0)
            tick(worker);
    }
    return sum;
}

/* A table from each key to an array of its rows' numbers. */
static struct container *group_rows(struct worker *worker, uint32_t rows)
{
    struct container *groups = NEW(worker->thread, container);
    for (uint32_t row = 0; row < rows; row++) {
        value key =
            from_integer(random_below(worker, 1 + random_below(worker, rows / ROWS_PER_GROUP)));
        struct container *group = (struct container *)look_up(groups, key);
        if (!group) {
            group = NEW(worker->thread, container);
            bind(worker, groups, key, (value)group);
        }
        append(worker, group, new_number(worker, row));
        if (row % 128 == 0)
            tick(worker);
    }
    return groups;
}

/* Groups batches of 16 to 131,072 rows, with as many batches in each doubling. */
int64_t tables(struct worker *worker)
{
    reference *results = ELEMENTS(NEW_REFERENCES(worker->thread, RESULTS_KEPT));
    int64_t sum = 0;
    for (uint32_t done = 0, rows, i = 0; done < GROUPED_ROWS; done += rows, i++) {
        rows = (uint32_t)FEWEST_ROWS << random_below(worker, ROW_DOUBLINGS);
        rows += random_below(worker, rows);
        struct container *groups = group_rows(worker, rows);
        STORE(results[i % RESULTS_KEPT], groups);
        const struct container *first = (struct container *)look_up(groups, from_integer(0));
        sum += groups->count;
        sum += first ? (int64_t)real_of(*(value *)ELEMENTS(LOAD(first->storage))) : 0;
    }
    return sum;
}

/* The fields are named 0, for the depth, and 1 to 5. */
static value new_object(struct worker *worker, int depth)
{
    struct container *object = NEW(worker->thread, container);
    bind(worker, object, from_integer(0), from_integer(depth));
    if (depth == 3)
        tick(worker);
    for (int name = 1; depth && name <= OBJECT_CHILDREN; name++)
        bind(worker, object, from_integer(name), new_object(worker, depth - 1));
    return (value)object;
}

static int64_t walk_object(struct worker *worker, value object)
{
    const struct container *fields = (const struct container *)object;
    int64_t depth = to_integer(look_up(fields, from_integer(0)));
    int64_t sum = depth;
    if (depth == 4)
        tick(worker);
    for (int name = 1; depth && name <= OBJECT_CHILDREN; name++)
        sum += walk_object(worker, look_up(fields, from_integer(name)));
    return sum;
}

/* The trees benchmark of clox: the order of a hash table's fields is not that of the walk. */
int64_t objects(struct worker *worker)
{
    int64_t sum = 0;
    for (int i = 0; i < OBJECT_TREES; i++) {
        value tree = new_object(worker, OBJECT_DEPTH);
        for (int walk = 0; walk < OBJECT_WALKS; walk++)
            sum += walk_object(worker, tree);
    }
    return sum;
}
