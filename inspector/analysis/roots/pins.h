// Which objects cannot move, and why.
#ifndef INSPECTOR_ANALYSIS_ROOTS_PINS_H
#define INSPECTOR_ANALYSIS_ROOTS_PINS_H

#include "inspector/analysis/roots/resolved_roots.h"
#include "inspector/analysis/walk/class_pattern.h"

enum pin_kind {
    PIN_HANDLE,
    PIN_STACK,
    PIN_REGISTER,
    PIN_ROOT,
    PIN_CEMENTED
};

struct pin_reason {
    struct resolved_root root; // of a cemented object, only `object` and `name`
    enum pin_kind kind;
};

struct pin {
    struct object object;
    const struct pin_reason *reasons;
    size_t reason_count;
};

// Reasons of one kind and name.
struct pin_cause {
    const struct pin_reason *example; // its object is the cause's largest
    struct tally tally;               // of its objects, each counted once
    uint64_t young;                   // how many of them are in the nursery
};

struct pins {
    VECTOR(struct pin) pins;         // largest first
    VECTOR(struct pin_cause) causes; // most objects first
    VECTOR(struct pin_reason) reasons;
    struct tally total;
    uint64_t young; // how many are in the nursery
};

// What a collection starting now would pin. Needs PART_THREADS and PART_PINNING_ROOTS.
struct pins pins_find(struct heap_bytes *heap_bytes);
// The same, for the objects of the classes that match `pattern`.
struct pins pins_find_matching(struct heap_bytes *heap_bytes, struct class_pattern pattern);
void pins_free(struct pins *pins);

const char *pin_kind_name(enum pin_kind kind);

// The objects of a pin queue, largest first.
object_list pins_of_queue(struct heap_bytes *heap_bytes, const struct pin_queue *queue);
// Reads the bytes that pins_of_queue will need, while the target waits.
void pins_prepare_queue(struct heap_bytes *heap_bytes, const struct pin_queue *queue);

// What the nursery would be like if a collection left only these pins in it.
struct fragmentation {
    struct tally pinned;
    struct tally usable, unusable; // gaps between the pins, by whether the collector reuses them
    uint64_t largest_gap;
};

struct fragmentation pins_fragmentation(const struct heap *heap, const struct pins *pins);

#endif
