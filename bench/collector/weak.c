/* Workloads on objects whose death the program sees: weak slots, ephemerons and finalizers. */
#include "bench/collector/language.h"

enum {
    WEAK_SLOTS = 2000000,
    WEAK_HELD = 500000,
    WEAK_REQUESTS = 4000000,
    MAP_ENTRIES = 1 << 21,
    MAP_KEYS = 400000,
    MAP_INSERTIONS = 2400000,
    RESOURCES = 4000000,
    RESOURCES_OPEN = 1000,
    RESOURCE_BUFFER_SIZE = 64,
};

/* A table that gives each key one object, for as long as one of the latest requests holds it. */
int64_t weak_table(struct worker *worker)
{
    reference *table = ELEMENTS(NEW_WEAK_REFERENCES(worker->thread, WEAK_SLOTS));
    reference *held = ELEMENTS(NEW_REFERENCES(worker->thread, WEAK_HELD));
    int64_t sum = 0;
    for (int i = 0; i < WEAK_REQUESTS; i++) {
        uint32_t key = random_below(worker, WEAK_SLOTS);
        struct entry *entry = LOAD(table[key]);
        if (!entry) {
            entry = NEW(worker->thread, entry);
            entry->key = key;
            STORE_WEAK(table[key], entry);
        }
        STORE(held[i % WEAK_HELD], entry);
        sum += entry->key;
        if (i % 256 == 0)
            tick(worker);
    }
    return sum;
}

/* The first entry from the object's own on that has `key`. The caller knows that there is one. */
static struct binding *find_entry(struct binding *map, const void *object, value key)
{
    uint32_t index = IDENTITY_HASH(object);
    while (map[index % MAP_ENTRIES].key != key)
        index++;
    return &map[index % MAP_ENTRIES];
}

/* Attaches a value to each object by its identity, as a WeakMap does, and looks up others. */
int64_t weak_map(struct worker *worker)
{
    struct binding *map = ELEMENTS(NEW_EPHEMERONS(worker->thread, MAP_ENTRIES));
    reference *keys = ELEMENTS(NEW_REFERENCES(worker->thread, MAP_KEYS));
    double sum = 0;
    for (uint32_t i = 0; i < MAP_INSERTIONS; i++) {
        struct entry *key = NEW(worker->thread, entry);
        value attached = new_number(worker, i);
        struct binding *entry = find_entry(map, key, 0);
        STORE_WEAK_KEY(entry->key, key);
        STORE_VALUE(entry->value, attached);
        STORE(keys[i % MAP_KEYS], key);
        struct entry *other = LOAD(keys[random_below(worker, i < MAP_KEYS ? i + 1 : MAP_KEYS)]);
        sum += real_of(find_entry(map, other, WEAK_KEY(other))->value);
        if (i % 64 == 0)
            tick(worker);
    }
    return (int64_t)sum;
}

static FINALIZER(release)
{
    free(((struct resource *)object)->buffer);
}

/* Each object owns a little of malloc's memory, and is soon dropped. */
int64_t finalizers(struct worker *worker)
{
    reference *open = ELEMENTS(NEW_REFERENCES(worker->thread, RESOURCES_OPEN));
    int64_t sum = 0;
    for (int i = 0; i < RESOURCES; i++) {
        struct resource *resource = NEW_PLAIN(worker->thread, resource);
        resource->buffer = malloc(RESOURCE_BUFFER_SIZE);
        if (!resource->buffer)
            abort();
        *resource->buffer = i;
        ADD_FINALIZER(resource, release);
        const struct resource *oldest = LOAD(open[i % RESOURCES_OPEN]);
        sum += oldest ? *oldest->buffer : 0;
        STORE(open[i % RESOURCES_OPEN], resource);
        if (i % 64 == 0)
            tick(worker);
    }
    RUN_FINALIZERS(worker->thread); /* so that no backlog goes untimed */
    return sum;
}
