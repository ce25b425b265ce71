/* A fresh heap for each unit test, with a few classes, roots and ways to collect. */
#ifndef TESTS_TENURE_SUPPORT_H
#define TESTS_TENURE_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "target-runtime/src/layout.h"

#define KIB ((size_t)1024)
#define MIB (1024 * KIB)
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define HEAP_TEST(function) cmocka_unit_test_teardown(function, end_heap)

enum {
    ROOT_COUNT = 20000,
    LARGE_LENGTH = 20000
};

struct cell {
    tenure_object header;
    tenure_ref next;
    int64_t value;
};

extern tenure_thread *thread;
extern const tenure_class *cell_class, *bytes_class, *references_class;
extern void *roots[ROOT_COUNT]; /* precise */

/* The nursery is 1 MiB unless `options` gives its size or a pause goal. */
void start_heap(tenure_options options);
int end_heap(void **state);

/* Runs the tests with each width of reference. */
int run_heap_tests(const struct CMUnitTest *tests, size_t count);

/* Collects while the test's thread is detached, so that its stack pins nothing. */
void collect(tenure_collection kind);
/* Collects until everything that is young and not pinned is old. */
void tenure_survivors(void);

struct cell *new_cell(int64_t value, void *next);
void fill_roots(size_t count);
void assert_roots_hold_their_index(size_t count);
/* Leaves every `stride`th of ROOT_COUNT old cells alive, in blocks that have not been swept. */
void make_sparse_blocks(size_t stride);

struct tenure_block *block_containing(const void *object);
bool card_is_dirty(const void *slot);
bool in_pin_queue(const void *object);
tenure_stats stats(void);

/* Runs `misuse` in a child process, which must abort with `message`. */
void assert_aborts(void (*misuse)(void), const char *message);

#endif
