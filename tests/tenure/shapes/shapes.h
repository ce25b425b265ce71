/* What the generated shapes share with the program that runs them. */
#ifndef TESTS_TENURE_SHAPES_H
#define TESTS_TENURE_SHAPES_H

#include <tenure.h>

/* Reads and writes arrays that only its locals hold, and returns a checksum of what it read. */
struct shape {
    uint64_t (*function)(long n, long x, long y, long z, long u, long v);
    long arguments[6];
};

extern const struct shape shapes[];
extern const size_t shape_count;

extern tenure_thread *thread;
extern const tenure_class *bytes_class;
extern void *old_object;
extern volatile int yes;

void *new_array(size_t size);
/* For an array of bytes_class that the shape allocated itself. */
void watch_array(void *array);
void safepoint(void);
void safepoint_with(long number);

#endif
