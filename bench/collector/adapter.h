/* The little that the workloads need from a collector: libtenure, or Boehm under USE_BOEHM. */
#ifndef BENCH_COLLECTOR_ADAPTER_H
#define BENCH_COLLECTOR_ADAPTER_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef USE_BOEHM

#define GC_THREADS
#include <gc.h>

/* Boehm's objects need no header, and it is given every hint that it can use. */
#define OBJECT_HEADER
typedef void *reference;
typedef void mutator;

#else

#include "target-runtime/include/tenure.h"

#define OBJECT_HEADER tenure_object header;
#if TENURE_REFERENCE_BITS == 32
typedef tenure_ref32 reference;
#else
typedef tenure_ref reference;
#endif
typedef tenure_thread mutator;

#endif

struct tree {
    OBJECT_HEADER
    reference left;
    reference right;
};

struct node {
    struct tree tree;
    int32_t i;
    int32_t j;
};

struct entry {
    OBJECT_HEADER
    int64_t key;
    reference next;
    reference value;
};

struct branch {
    OBJECT_HEADER
    int64_t key;
    reference children[2];
    reference payload;
};

void collector_start(void);

#ifdef USE_BOEHM

#define NEW(thread, type) ((void)(thread), GC_MALLOC(sizeof(struct type)))
#define NEW_REFERENCES(thread, length) ((void)(thread), GC_MALLOC((length) * sizeof(reference)))
#define NEW_BYTES(thread, length) ((void)(thread), GC_MALLOC_ATOMIC(length))
#define ELEMENTS(array) ((void *)(array))
#define LOAD(slot) (slot)
#define STORE(slot, value) ((slot) = (value))
#define SAFEPOINT(thread) ((void)(thread))

#define collector_attach() NULL
#define collector_detach(thread) ((void)(thread))

#else

extern const tenure_class *tree_class, *node_class, *entry_class, *branch_class;
extern const tenure_class *references_class, *bytes_class;

const tenure_class *define_class(const char *name, size_t size, const tenure_field *fields,
                                 size_t count);
const tenure_class *define_array(const char *name, tenure_type element_type);

#define NEW(thread, type) tenure_alloc(thread, type##_class)
#define NEW_REFERENCES(thread, length) tenure_alloc_array(thread, references_class, length)
#define NEW_BYTES(thread, length) tenure_alloc_array(thread, bytes_class, length)
#define ELEMENTS(array) tenure_elements(array)
#define LOAD(slot) tenure_load(&(slot))
#define STORE(slot, value) tenure_store(&(slot), value)
#define SAFEPOINT(thread) tenure_safepoint(thread)

#define collector_attach() tenure_attach("bench")
#define collector_detach(thread) tenure_detach(thread)

#endif

#endif
