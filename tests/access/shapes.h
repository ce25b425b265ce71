// Declarations that are awkward in DWARF, with values that the tests know.
#ifndef TESTS_ACCESS_SHAPES_H
#define TESTS_ACCESS_SHAPES_H

enum shade {
    SHADE_NEGATIVE = -3,
    SHADE_HIGH_BYTE = 200,
    SHADE_LARGE = 70000,
};

typedef struct shape {
    char first;
    short negative;
    unsigned low : 3, middle : 11, high : 18;
    unsigned long wide : 41;
    struct inner {
        long before;
        unsigned flag : 1, count : 7;
    } inner;
    union {
        long number;
        struct {
            int half, other_half;
        };
    };
    enum shade shade;
    struct hidden *hidden;
    int table[5];
    long rest[];
} shape_t;

struct __attribute__((packed)) squeezed {
    char first;
    unsigned lead : 5, straddling : 30;
};

extern int exported_counter;
extern int (*volatile shapes_twin)(int);
int shapes_turn(int all);
int shapes_touch(void);

#endif
