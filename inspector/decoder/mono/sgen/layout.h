// Where one build of SGen keeps things. What layout/layout.h says of names holds here too.
#ifndef INSPECTOR_DECODER_MONO_SGEN_LAYOUT_H
#define INSPECTOR_DECODER_MONO_SGEN_LAYOUT_H

#include "inspector/decoder/mono/layout/layout.h"

// Macros, which no build describes.
enum {
    SGEN_FORWARDED_BIT = 1,
    SGEN_MAX_SMALL_OBJECT_SIZE = 8000,
    SGEN_MAX_NURSERY_WASTE = 512,
    SGEN_DEFAULT_BLOCK_SIZE = 16384,
    SGEN_LOS_SECTION_SIZE = 1 << 20,
    SGEN_CARD_SHIFT = 9,
    SGEN_CARD_COUNT = 1 << 23,
    SGEN_CANARY_SIZE = 8,
    SGEN_CEMENT_THRESHOLD = 1000,
    NANOSECONDS_PER_TICK = 100,
};

struct collector_layout {
    struct variable generation, concurrent_in_progress, gc_mutex, degraded_mode;
    struct member mutex_lock, mutex_owner;
    int64_t generation_old;
    struct variable major, minor;
    struct member major_is_concurrent, major_is_parallel, minor_is_split, minor_is_parallel;
    struct variable stats, blocks_allocated, blocks_freed, blocks_lazily_swept;
    struct member minor_count, major_count, minor_time, major_time, concurrent_time;
    struct variable stop_world_time, restart_world_time; // totals; may be missing
    struct variable stop_began, stop_ended, stop_count;
    struct variable heap_limit; // may be missing
    struct variable cards, shadow_cards;
};

struct space_layout {
    struct {
        struct variable section, reserved_end, canaries, mutator_allocator, collector_allocator;
        struct member data, end_data, region_head;
        struct member next_in_order, fragment_start, fragment_next, fragment_end;
    } nursery;
    struct {
        struct variable list, size, sweep_state, empty, empty_count;
        struct member obj_size, state, free_list, mark_words, mod_union;
        struct member pinned, has_references, has_pinned, is_to_space;
        int64_t marking, checking, need_sweeping, sweeping, first_state_after_marking;
    } block;
    struct {
        struct variable chain, count, array_list, committed, sections;
        struct member next, size, mod_union, data, next_section;
    } large;
};

struct pinning_layout {
    struct variable queue, last_count, cement_hash;
    struct member first_entry, last_entry, cement_object, cement_count;
    address_t done_function;
};

struct root_layout {
    struct variable tables, markers, thread_bitmaps, context_bitmaps;
    struct member end, descriptor, source, label;
    int64_t pinned_table;
    struct {
        int64_t conservative, bitmap, complex, vector, user;
    } kind;
    int64_t static_source, handle_source;
    address_t thread_marker, context_marker, handle_marker, hash_marker;
    struct {
        struct variable array, count;
        uint32_t size;
        struct member strong_ref;
    } toggle;
    struct variable bridge; // the callbacks that a host registered, which start with a version
    struct {
        struct variable tables;
        struct member entries;
        int64_t weak, weak_tracking, normal, pinned;
    } handle;
    struct {
        struct variable ready, critical_ready, minor_hash, major_hash, stage, stage_count;
        struct member stage_state, stage_object, stage_data;
    } finalizer;
};

// Where allocations are sampled and pauses are timed. Any may be 0, and only that feature is lost.
struct probe_layout {
    address_t allocate_small, allocate_large; // both take a vtable and a size
    struct member thread_bytes;               // all that a thread has allocated, since 6.x
    address_t stop_world;
    address_t world_stopped;   // any instruction that runs once, as soon as all have stopped
    address_t world_restarted; // takes the generation and the length of the pause
};

struct descriptor_layout {
    struct variable filler_vtable, complex_table;
    int64_t run_length, bitmap, small_pointer_free, complex, vector, complex_array,
        complex_pointer_free;
};

// What follows the runtime's own record of a thread.
struct mutator_layout {
    struct member gc_disabled, in_critical_region, skip, stack_start, stack_end;
    struct member tlab_start, tlab_next, tlab_end;
};

struct sgen_layout {
    struct {
        struct member entries, next_slot;
    } array_list;
    struct {
        struct member data, next_slot;
    } pointer_queue;
    struct hash_layout hash;
    struct collector_layout collector;
    struct space_layout space;
    struct pinning_layout pinning;
    struct descriptor_layout descriptor;
    struct root_layout root;
    struct mutator_layout mutator;
    struct probe_layout probe;
};

// After a change to what it asks for, `make mono-tables` brings the built-in tables up to date.
void sgen_resolve_layout(struct resolver *resolver, struct sgen_layout *layout);

#endif
