/* The model that the stress test keeps of its heap; main.c explains the test. */
#ifndef TESTS_TENURE_STRESS_H
#define TESTS_TENURE_STRESS_H

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

#include "target-runtime/include/tenure.h"

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#else
#define __tsan_get_current_fiber() NULL
#define __tsan_create_fiber(flags) NULL
#define __tsan_destroy_fiber(fiber) (void)(fiber)
#define __tsan_switch_to_fiber(fiber, flags) (void)(fiber)
#endif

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
    MOVING_STACKS_STRIPE = 0, /* a child must not inherit a stack of values in mid-move */
    STACK_DEPTH = 32,
    SHARED_ENTRIES = 700,
    CHAIN_LINKS = 8,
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
    VALUES,  /* an array of tagged values */
    WEAK,    /* an array of structs, each with a weak reference and a weak value */
    TABLE,   /* an array of ephemerons, indexed by the key's hash */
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

struct weak_pair {
    tenure_ref reference;
    tenure_value value;
};

/* Outside the heap. It holds the table that all threads share. */
struct anchor {
    tenure_object header;
    tenure_ref table;
    tenure_value value;
};

struct model {
    enum shape shape;
    uint32_t length;
    const tenure_class *klass;
    uint32_t *edges; /* ids; 0 is NULL. A table has a key, then its value. */
    uint32_t hash;   /* 0 until it is asked for */
    void *address;   /* during a check, if it is reachable */
    void *fixed_at;  /* its address, if it must never move */
    tenure_handle weak;
    uint32_t external_size;
    bool has_finalizer;
    bool finalized;
    bool cleared; /* a weak slot has lost it, so nothing but a finalizer may see it again */
    bool reachable;
};

/* Of a switch between fibers. */
struct side {
    ucontext_t context;
    tenure_fiber *fiber;
    void *sanitizer_fiber;
};

struct worker {
    tenure_thread *thread;
    uint64_t random;
    size_t operations;
    char *locals[LOCALS]; /* on the worker's stack, pointing anywhere inside an object */
    tenure_value boxed;   /* likewise, under a tag */
    uint32_t boxed_id;
    bool is_on_fiber;
    tenure_value *stack, *stack_top; /* in malloc memory, which moves */
    uint32_t stack_ids[STACK_DEPTH];
    uint32_t local_ids[LOCALS];
    uint32_t local_offsets[LOCALS];
};

#define NAN_BITS UINT64_C(0x7ffc000000000000)
#define NAN_MASK UINT64_C(0xfffc000000000000)
#define CLEARED (NAN_BITS | 3)

extern const tenure_class *classes[SHAPES];
extern struct model *models;
extern uint32_t model_count;
extern size_t failed_allocations;
extern bool tight;
extern bool pretenures;
extern uint32_t root_count;
extern bool nan_boxing;
extern struct anchor anchor;
extern uint32_t anchor_id;

extern void *roots[MANY_ROOTS];
extern uint32_t root_ids[MANY_ROOTS];
extern tenure_handle handles[HANDLES]; /* the even ones are strong, the odd ones pinned */
extern uint32_t handle_ids[HANDLES];
extern void *handle_addresses[HANDLES];

/* Each keeps some slots and their mirrors in step. No safepoint is reached while one is held. */
extern pthread_mutex_t stripes[STRIPES];

/* model.c */
uint32_t below(struct worker *worker, uint32_t limit);
uint32_t id_of(const void *object);
void define_tags(void);
/* A class that is no array, but has fields where the shape has elements. NULL if there is none. */
const tenure_class *class_with_fields(enum shape shape, uint32_t length);
void *unbox(tenure_value value);
uint32_t edge_count(const struct model *model);
void *edge_slot(void *object, uint32_t index);
bool edge_is_value(const void *object, uint32_t index);
void *load_edge(void *object, uint32_t index);
void store_edge(void *object, uint32_t index, void *target);
void check_hash(const void *object);
void check_contents(const void *object, uint32_t id);
void check_object(const void *object, uint32_t id);
void *read_edge(void *object, uint32_t index);
void write_edge(struct worker *worker, void *object, void *target);
void *shared_table(void);
void write_entry(void *table, void *key, void *value);
void *read_entry(void *key);
void *exchange_with_anchor(void *object);
void *read_root(uint32_t index);
void write_root(uint32_t index, void *object);
void *read_handle(uint32_t index);
void write_handle(uint32_t index, void *object);
void *read_local(const struct worker *worker, uint32_t index);
void write_local(struct worker *worker, uint32_t index, void *object);
void *exchange_with_boxed_local(struct worker *worker, void *object);
void *pop(struct worker *worker);
void push(struct worker *worker, void *object);

/* fibers.c */
void give_a_fiber_a_turn(struct worker *worker);
void abandon_fibers(void);

/* sleepers.c */
extern bool has_sleepers;
/* Returns one of its objects, or NULL. */
void *visit_a_sleeper(struct worker *worker);
void *abandon_sleepers(void *unused);

/* fork.c */
extern bool may_fork;
extern size_t forks;
void fork_and_collect(struct worker *worker);

/* operations.c */
void begin_work(struct worker *worker);
void operate(struct worker *worker);
void end_work(struct worker *worker);
void *create_as(struct worker *worker, enum shape shape, uint32_t length);
void *run_worker(void *plan);

/* check.c */
size_t on_another_thread(void *(*function)(void *));
size_t check_round(void);

#endif
