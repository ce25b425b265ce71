// Events that a collector recorded about itself. Each table is absent unless it was turned on.
#ifndef INSPECTOR_MODEL_RECORDS_H
#define INSPECTOR_MODEL_RECORDS_H

#include "support/vector.h"

enum promotion_route {
    PROMOTED_IN_PLAB,
    PROMOTED_IN_NEW_PLAB,
    PROMOTED_OUTSIDE_PLAB
};

struct promotion {
    const char *class_name;
    uint64_t collection, size;
    uint32_t age;
    bool is_tenured;
    enum promotion_route route;
    uint64_t plab_size; // of a new PLAB
};

// All the promotions of one class at one age, including those that the list has dropped.
struct promotion_sum {
    const char *class_name;
    uint32_t age;
    bool is_tenured;
    uint64_t objects, bytes, new_plabs, new_plab_bytes, outside_plab;
};

struct site {
    const char *class_name, *method;
    bool while_compiling;
    uint64_t objects, bytes;
};

struct method_record {
    const char *name;
    uint64_t calls, compilations, compile_nanoseconds;
};

enum trace_kind {
    TRACE_ALLOCATED,
    TRACE_MOVED,
    TRACE_PINNED,
    TRACE_PROMOTED,
    TRACE_DIED,
    TRACE_DEAD_REFERRER, // an unreachable object that still pointed at it when it died
};

struct trace_event {
    uint64_t id; // the allocation number of the traced object
    enum trace_kind kind;
    uint64_t collection;
    address_t address;      // of the object after the event, or of the referrer
    const char *class_name; // likewise
    uint64_t offset;        // of the referrer's slot
};

struct record_table {
    bool is_enabled;
    uint64_t dropped;
};

struct records {
    bool are_supported; // the collector can keep records at all
    struct record_table promotion_table, site_table, trace_table;
    VECTOR(struct promotion) promotions; // the latest, oldest first
    VECTOR(struct promotion_sum) promotion_sums;
    uint64_t promotion_sums_dropped;
    VECTOR(struct site) sites;
    VECTOR(struct method_record) methods;
    VECTOR(struct trace_event) trace_events; // oldest first
};

#endif
