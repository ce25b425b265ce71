#include "shapes.h"

#define KEPT __attribute__((used))

struct hidden {
    long padding, secret;
};

typedef struct {
    char bytes[24];
} namesake_t;

KEPT static struct hidden hidden = {1, 2};
KEPT static volatile namesake_t namesake;
KEPT static struct squeezed squeezed = {1, 17, 0x2aaaaaab};
KEPT static struct {
    int left, right;
} nameless[3] = {{1, 2}};
KEPT static shape_t shape = {
    .negative = -2,
    .low = 5,
    .middle = 1234,
    .high = 200000,
    .wide = 0x10000000001,
    .inner = {.flag = 1, .count = 99},
    .other_half = 8,
    .shade = SHADE_NEGATIVE,
    .hidden = &hidden,
};
KEPT _Thread_local int per_thread = 1;
int exported_counter = 1;

// Each only ever has two values, so clang -O2 keeps it in a byte.
static int turned_on, turned_off = 1, turned_negative = 1000, never_turned = 7;

int shapes_turn(int all)
{
    int before = turned_on + turned_off + turned_negative + never_turned;
    turned_on = 1;
    turned_off = 0;
    turned_negative = -5;
    if (all)
        never_turned = 8;
    return before;
}

// The host has a namesake, so link-time optimisation renames both.
__attribute__((noinline)) static int twin(int number)
{
    return number + exported_counter;
}

int (*volatile shapes_twin)(int) = twin;

int shapes_touch(void)
{
    return exported_counter;
}
