/* Workloads in which much of what is allocated outlives the nursery, inside a large container. */
#include "bench/collector/workloads.h"

enum {
    CACHE_ENTRIES = 4200000,
    CACHE_BUCKETS = 1 << 22,
    CACHE_VALUE_SIZE = 72,
    CACHE_REQUESTS = 10000000,
    CACHE_REQUESTS_PER_WRITE = 4,
    FIFO_LENGTH = 2000000,
    FIFO_ITEMS = 30000000,
    BUFFER_WINDOW = 8192,
    BUFFER_SMALLEST = 16,
    BUFFER_DOUBLINGS = 12,
    BUFFERS = 600000,
    GRAPH_NODES = 1000000,
    GRAPH_STEPS = 12000000,
    GRAPH_STEPS_PER_NODE = 4,
};

static void *new_value(struct worker *worker, int64_t fill)
{
    void *value = NEW_BYTES(worker->thread, CACHE_VALUE_SIZE);
    *(uint8_t *)ELEMENTS(value) = (uint8_t)fill;
    return value;
}

/* A hash table of about 500 MB. Each request builds a reply; one in four is stored as a value. */
int64_t cache(struct worker *worker)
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

/* A linked queue. An item is unlinked as it leaves, so that a stale pointer retains only it. */
int64_t fifo(struct worker *worker)
{
    struct entry *head = NEW(worker->thread, entry);
    struct entry *tail = head;
    int64_t sum = 0;
    for (int i = 1; i < FIFO_ITEMS; i++) {
        struct entry *item = NEW(worker->thread, entry);
        item->key = i;
        STORE(tail->next, item);
        tail = item;
        if (i >= FIFO_LENGTH) {
            struct entry *leaving = head;
            head = LOAD(leaving->next);
            STORE(leaving->next, NULL);
            sum += leaving->key;
        }
        if (i % 1024 == 0)
            tick(worker);
    }
    return sum;
}

/* From 16 bytes to 64 KiB, with as many in each doubling. Each is filled, as by a read. */
int64_t buffers(struct worker *worker)
{
    reference *window = ELEMENTS(NEW_REFERENCES(worker->thread, BUFFER_WINDOW));
    int64_t sum = 0;
    for (int i = 0; i < BUFFERS; i++) {
        uint32_t size = (uint32_t)BUFFER_SMALLEST << random_below(worker, BUFFER_DOUBLINGS);
        size += random_below(worker, size);
        void *buffer = NEW_BYTES(worker->thread, size);
        memset(ELEMENTS(buffer), i, size);
        void *oldest = LOAD(window[i % BUFFER_WINDOW]);
        sum += oldest ? *(uint8_t *)ELEMENTS(oldest) : 0;
        STORE(window[i % BUFFER_WINDOW], buffer);
        if (i % 16 == 0)
            tick(worker);
    }
    return sum;
}

/* The node that it replaces loses its edges, or chains of replaced nodes would grow for ever. */
static void replace_node(struct worker *worker, reference *slot, int32_t label)
{
    struct node *node = NEW(worker->thread, node);
    node->i = label;
    struct node *replaced = LOAD(*slot);
    if (replaced) {
        STORE(replaced->tree.left, NULL);
        STORE(replaced->tree.right, NULL);
    }
    STORE(*slot, node);
}

/* Each step points an edge of one random node at another, which one time in four is new. */
int64_t rewire(struct worker *worker)
{
    reference *nodes = ELEMENTS(NEW_REFERENCES(worker->thread, GRAPH_NODES));
    for (int i = 0; i < GRAPH_NODES; i++) {
        replace_node(worker, &nodes[i], i);
        if (i % 256 == 0)
            tick(worker);
    }
    int64_t sum = 0;
    for (int i = 0; i < GRAPH_STEPS; i++) {
        reference *target = &nodes[random_below(worker, GRAPH_NODES)];
        if (i % GRAPH_STEPS_PER_NODE == 0)
            replace_node(worker, target, i);
        struct node *source = LOAD(nodes[random_below(worker, GRAPH_NODES)]);
        reference *edge = random_below(worker, 2) ? &source->tree.left : &source->tree.right;
        STORE(*edge, LOAD(*target));
        sum += source->i;
        if (i % 256 == 0)
            tick(worker);
    }
    return sum;
}
