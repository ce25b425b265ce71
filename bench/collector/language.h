/*
 * What a language's runtime needs from a collector beyond adapter.h: tagged values, weak slots,
 * hashes and finalizers. Each is done in the way that is usual for that collector.
 */
#ifndef BENCH_COLLECTOR_LANGUAGE_H
#define BENCH_COLLECTOR_LANGUAGE_H

#include "bench/collector/workloads.h"

/* An object, 0, or an integer with the lowest bit set. */
typedef uint64_t value;

static inline value from_integer(int64_t integer)
{
    return (value)integer << 1 | 1;
}

static inline int64_t to_integer(value tagged)
{
    return (int64_t)tagged >> 1;
}

struct number {
    OBJECT_HEADER
    double real;
};

struct pair {
    OBJECT_HEADER
    value first;
    value rest;
};

struct closure {
    OBJECT_HEADER
    value (*code)(struct worker *worker, struct closure *self, value argument);
    reference environment; /* values, of which the first is the enclosing environment */
};

/* A growing array or a hash table, whose storage is an object of its own. */
struct container {
    OBJECT_HEADER
    uint32_t count;
    uint32_t capacity;
    reference storage;
};

struct syntax {
    OBJECT_HEADER
    int32_t kind;
    int32_t child_count;
    reference text;
    reference children;
};

struct resource {
    OBJECT_HEADER
    int64_t *buffer; /* from malloc */
};

/* An element of a hash table. A key of 0 is none. */
struct binding {
    value key;
    value value;
};

void define_language_classes(void);

#ifdef USE_BOEHM

#define NEW_PLAIN(thread, type) ((void)(thread), GC_MALLOC_ATOMIC(sizeof(struct type)))
#define NEW_VALUES(thread, length) NEW_REFERENCES(thread, length)
#define NEW_BINDINGS(thread, length) NEW_REFERENCES(thread, 2 * (size_t)(length))
#define STORE_VALUE(slot, tagged) ((slot) = (value)(tagged))
#define COPY_REFERENCES(to, from, count) memcpy(to, from, (count) * sizeof(reference))
#define COPY_VALUES(to, from, count) memcpy(to, from, (count) * sizeof(value))
#define IDENTITY_HASH(object) ((uint32_t)((uintptr_t)(object)*0x9e3779b97f4a7c15 >> 32))

/* A weak slot is a disappearing link, in memory that is not scanned. It must be empty when set. */
#define NEW_WEAK_REFERENCES(thread, length)                                                        \
    memset(NEW_BYTES(thread, (length) * sizeof(reference)), 0, (length) * sizeof(reference))
#define STORE_WEAK(slot, object)                                                                   \
    ((slot) = (object), GC_general_register_disappearing_link(&(slot), object))

/* There are no ephemerons, so the key is a hidden link and the value stays until it is replaced. */
#define NEW_EPHEMERONS(thread, length) NEW_BINDINGS(thread, length)
#define WEAK_KEY(object) ((value)GC_HIDE_POINTER(object))
#define STORE_WEAK_KEY(slot, object)                                                               \
    ((slot) = WEAK_KEY(object), GC_general_register_disappearing_link((void **)&(slot), object))

/* Begins a function that has the parameter `object`. */
#define FINALIZER(name) void name(void *object, __attribute__((unused)) void *data)
#define ADD_FINALIZER(object, name) GC_register_finalizer_no_order(object, name, NULL, NULL, NULL)
#define RUN_FINALIZERS(thread) ((void)(thread), GC_invoke_finalizers())

#else

extern const tenure_class *number_class, *pair_class, *closure_class, *container_class;
extern const tenure_class *syntax_class, *resource_class, *values_class, *bindings_class;
extern const tenure_class *weak_references_class, *ephemerons_class;

#define NEW_PLAIN(thread, type) NEW(thread, type)
#define NEW_VALUES(thread, length) tenure_alloc_array(thread, values_class, length)
#define NEW_BINDINGS(thread, length) tenure_alloc_array(thread, bindings_class, length)
#define STORE_VALUE(slot, tagged) tenure_store_value(&(slot), (value)(tagged))
#define COPY_REFERENCES(to, from, count) tenure_copy_references(to, from, count)
#define COPY_VALUES(to, from, count) tenure_copy_values(to, from, count)
#define IDENTITY_HASH(object) tenure_hash(object)

#define NEW_WEAK_REFERENCES(thread, length)                                                        \
    tenure_alloc_array(thread, weak_references_class, length)
#define STORE_WEAK(slot, object) STORE(slot, object)

#define NEW_EPHEMERONS(thread, length) tenure_alloc_array(thread, ephemerons_class, length)
#define WEAK_KEY(object) ((value)(object))
#define STORE_WEAK_KEY(slot, object) STORE_VALUE(slot, object)

#define FINALIZER(name)                                                                            \
    void name(__attribute__((unused)) tenure_thread *thread, void *object,                         \
              __attribute__((unused)) void *data)
#define ADD_FINALIZER(object, name) tenure_add_finalizer(object, name, NULL)
#define RUN_FINALIZERS(thread) tenure_run_finalizers(thread)

#endif

static inline value new_number(struct worker *worker, double real)
{
    struct number *number = NEW_PLAIN(worker->thread, number);
    number->real = real;
    return (value)number;
}

static inline double real_of(value number)
{
    return ((const struct number *)number)->real;
}

#endif
