// libtenure's structures as the target's DWARF describes them. target-runtime/src/layout.h says
// what each member means.
#ifndef INSPECTOR_DECODER_TENURE_LAYOUT_H
#define INSPECTOR_DECODER_TENURE_LAYOUT_H

#include "inspector/decoder/resolver.h"
#include "inspector/model/heap.h"
#include "symbols/symbols.h"

enum {
    TENURE_COUNTERS = 14,
    TENURE_VALUE_TYPES = 14,
    TENURE_TRACE_KINDS = 6,
};

struct table_layout {
    struct member items, count, capacity;
    uint32_t row_size;
    const char *contents; // for messages
};

struct extent_layout {
    struct member start, end, committed;
};

struct tenure_layout {
    // Members of the variable `tenure_heap`.
    struct {
        struct member class_mask, forwarded_bit, length_offset, max_small_size, block_size;
        struct member first_slot_offset, card_shift, reference_shift;
    } constants;
    struct {
        struct member limit; // may be missing
        struct member release, phase, busy, concurrent, evacuation, compressed, reference_base;
        struct member threads, handles, finalizer_thread, collection, generation, mappings;
        struct member card_bytes, card_origin, card_mask;
        struct member partial_card_bytes;   // has a size in layout 3 only
        struct member pin_queue_overflowed; // no size in older heaps
        struct extent_layout major, large;
        struct table_layout classes, blocks, large_objects, roots, pin_queue;
        struct table_layout registered_finalizers, ready_finalizers;
        int64_t uninitialized, marking, pause;
    } heap;
    struct {
        struct member start, end, filler, min_fragment_size, degraded;
        struct table_layout fragments;
        struct table_layout cemented; // not in layout 1, where `count` has no size
    } nursery;
    struct counter_layout {
        const char *name;
        struct member member;
    } counters[TENURE_COUNTERS];
    struct member pretenured_bytes; // not in earlier libraries
    struct {
        struct member promotions_enabled, sites_enabled, trace_enabled;
        struct member promotions_dropped, sums_dropped, sites_dropped, traced_dropped;
        struct table_layout promotions, sums, sites, methods, traced;
    } records;

    // Members of the structures that it leads to.
    struct {
        struct member start, end;
    } range;
    struct block_format block_format; // all but the sizes, which are among the constants
    struct member block_mod_union;
    struct {
        struct member object, size, mod_union;
    } large;

    struct {
        struct member header, name, base_size, element_size, element_type;
        struct list_layout {
            struct member items, count;
        } references, element_references, fields, element_fields;
    } descriptor;
    struct {
        struct member name, type, offset;
        uint32_t size;
    } field;
    struct value_layout {
        int64_t code;
        struct value_type type; // a reference's size depends on the heap, and is 0 here
    } value_types[TENURE_VALUE_TYPES];
    int64_t utf8_code, struct_code;

    struct {
        struct member next, tid, pthread, name, tlab_start, tlab_next, tlab_end;
        struct member stack_start, stack_end, state, stack_pointer, saved_registers, finalizing;
        struct member frames, frame_count, frames_dropped;
        int64_t running, blocking;
    } mutator;
    struct {
        struct variable state; // tenure_inline_state
        struct member is_requested;
        struct member waited; // of `tenure_heap`
    } stop;
    struct {
        struct member method, compiling;
        uint32_t size;
    } frame;
    struct {
        struct member name, kind, start, words;
        int64_t global, conservative;
    } root;
    struct {
        struct table_layout slots;
        int64_t strong, weak, pinned;
    } handles;
    struct member finalizable_object;

    struct {
        struct member descriptor, collection, size, age, tenured, placement, plab_size;
        int64_t in_new_plab, outside_plab;
    } promotion;
    struct {
        struct member descriptor, age, tenured, objects, bytes;
        struct member new_plabs, new_plab_bytes, outside_plab;
    } sum;
    struct {
        struct member descriptor, method, compiling, objects, bytes;
    } site;
    struct {
        struct member name, calls, compilations, compile_ns;
    } method;
    struct {
        struct member number, descriptor, died_in, events, event_count, events_dropped;
        struct member referrers, referrer_count, referrers_dropped;
    } traced;
    struct {
        struct member kind, address, collection;
        struct trace_kind_layout {
            int64_t code;
            enum trace_kind kind;
        } kinds[TENURE_TRACE_KINDS];
    } event;
    struct {
        struct member address, descriptor, offset;
    } referrer;
};

// A table in `tenure_heap`. `row_type` is NULL for one of words.
struct table_layout tenure_heap_table(struct resolver *resolver, const char *path,
                                      const char *row_type, const char *contents);
struct list_layout tenure_descriptor_list(struct resolver *resolver, const char *items,
                                          const char *count);

bool tenure_layout_resolve(struct tenure_layout *layout, struct module *module,
                           struct error *error);

#endif
