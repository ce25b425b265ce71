// The functions at which a running collector shows its allocations and its pauses, and what a hit
// at each of them means. All of this is read while the target runs.
#ifndef INSPECTOR_MODEL_PROBES_H
#define INSPECTOR_MODEL_PROBES_H

#include "inspector/access/process/probe_hit.h"
#include "inspector/model/heap.h"

// A thread allocates inline from a buffer of its own, and calls the collector only for a new one.
enum allocation_probe {
    PROBE_REFILL,     // an allocation that did not fit the buffer
    PROBE_UNBUFFERED, // one that never uses a buffer, such as that of a large object
    PROBE_INLINE,     // any allocation, where the inline path is a function; may have no functions
    ALLOCATION_PROBE_COUNT,
};

struct sampled_frame {
    enum frame_kind kind;
    const char *name;           // in the heap's arena
    bool is_the_programs;       // a method that the program is made of, and not the runtime's glue
    struct source_place source; // of such a method only
};

typedef VECTOR(struct sampled_frame) sampled_frame_list;

// The name of a frame in no known method or library.
#define UNKNOWN_CODE "(unknown code)"

struct sampled_stack {
    sampled_frame_list frames; // innermost first
    bool is_cut;               // it goes on beyond the hit's copy
    bool has_unknown_code;     // perhaps of a library that was loaded after the target was opened
};

struct stack_reader; // each decoder's own

// For a hit at any instruction.
struct stack_operations {
    struct stack_reader *(*begin)(struct decoder *decoder, struct heap *heap);
    void (*end)(struct stack_reader *reader);
    // Called before each batch of hits, once the reader's cache has been dropped. May be NULL.
    void (*refresh)(struct stack_reader *reader);
    // The decoder's reader shows the hit's stack.
    struct sampled_stack (*read)(struct stack_reader *reader, const struct probe_hit *hit);
};

enum allocation_route {
    ROUTE_NURSERY,
    ROUTE_DEGRADED, // to the major heap, because the nursery had no room
    ROUTE_UNBUFFERED,
};

struct sampled_allocation {
    const struct heap_type *type;
    uint64_t size;
    uint64_t stands_for; // about how many bytes are allocated for each such hit
    enum allocation_route route;
    // If the collector keeps it: what the thread has allocated by this probe's route before. That
    // is in bytes for PROBE_REFILL, and in objects for PROBE_UNBUFFERED.
    bool has_thread_total;
    uint64_t thread_total;
    sampled_frame_list frames; // innermost first, without the allocator's own
    bool is_stack_cut;         // it goes on beyond the hit's copy
};

// A stretch of the nursery that is handed out from its start.
struct nursery_fragment {
    address_t start, next, end;
};

struct nursery_use {
    uint64_t time_ns;       // of this look, by CLOCK_MONOTONIC
    uint64_t collecting_ns; // all the time that collections have taken
    uint64_t collections;
    uint64_t early_collections; // those that need not have found the nursery full
    uint64_t degraded_bytes;    // since the last collection, at most a nursery's worth
    uint64_t large_objects;     // that have not been freed; 0 if they are not counted
    uint64_t large_bytes;       // that their space has from the system
    // The same ones, in the same order, until the next collection.
    VECTOR(struct nursery_fragment) fragments;
};

enum pause_probe {
    PROBE_PAUSE_BEGINS,
    PROBE_WORLD_STOPPED,
    PROBE_COLLECTS,    // in each collection, and as concurrent marking begins
    PROBE_PAUSE_ENDED, // the only one that every collector has
    PAUSE_PROBE_COUNT,
};

struct pause {
    uint64_t collection; // numbered as pin_queue.collection is; the last, if the pause had two
    uint32_t generation;
    uint64_t collections; // 0 if the world stopped for other work, such as unloading a domain
    uint64_t missed;      // collections since the pause before, whose own pauses were not seen
    uint64_t began_ns;    // since 1970
    uint64_t pause_ns;    // all of it
    uint64_t suspend_ns;  // the part that went to stopping threads
    uint64_t heap_bytes;  // that the three spaces have from the system afterwards; 0 if unknown
};

struct collector_counts {
    uint64_t collections; // including one that is under way
    uint64_t heap_bytes;
    uint64_t paused_ns; // all the time that the world has been stopped
    bool lacks_paused;  // the collector does not time that
    bool is_collecting;
};

// What a collector has noted of its own pauses, at one instant.
struct pause_times {
    uint64_t read_ns;            // that instant, by our CLOCK_MONOTONIC
    uint64_t began_ns, ended_ns; // the latest of each, by the target's
    uint64_t suspended_ns;       // all the time that stopping the world has taken
    uint32_t stops;              // that have begun; it wraps around
    uint64_t collections, major_collections;
};

static inline bool pause_is_under_way(struct pause_times times)
{
    return times.began_ns > times.ended_ns;
}

struct allocation_reader; // each decoder's own
struct crash_signs;       // see access/process/crash_trap.h

struct probe_operations {
    const struct stack_operations *stacks;
    bool keeps_records; // of allocation sites, if the program turns them on

    const char *never_sampled; // the allocations that pass none of the probes, in words
    // Fills a list for each allocation_probe. NULL if this build lacks the functions. The
    // operation itself is NULL if allocations cannot be sampled at all.
    struct allocation_reader *(*begin_allocations)(struct decoder *decoder, struct heap *heap,
                                                   address_list *functions);
    void (*end_allocations)(struct allocation_reader *reader);
    // Called before each batch of hits, once the reader's cache has been dropped. May be NULL.
    void (*refresh_allocations)(struct allocation_reader *reader);
    // The decoder's reader shows the hit's stack. False if the hit is to be passed over.
    bool (*read_allocation)(struct allocation_reader *reader, const struct probe_hit *hit,
                            struct sampled_allocation *allocation);
    // The next two are for a collector whose hits carry no totals, and are otherwise NULL.
    // All the bytes that the thread with this stack has allocated by now, if they are counted.
    bool (*read_thread_bytes)(struct allocation_reader *reader, address_t in_stack,
                              uint64_t *bytes);
    // False during a collection.
    bool (*read_nursery_use)(struct decoder *decoder, struct nursery_use *use);

    // Fills an address for each pause_probe, or 0. False if this build lacks the functions.
    bool (*find_pause_functions)(struct decoder *decoder, address_t *functions);
    // For a collector that reports every step to the function of PROBE_PAUSE_ENDED, and otherwise
    // NULL. Says which probe a hit stands for, or PAUSE_PROBE_COUNT if none.
    enum pause_probe (*classify_pause_hit)(struct decoder *decoder, const struct probe_hit *hit);
    // Fills what a hit at PROBE_PAUSE_ENDED tells: at least `generation`. Without `pause_ns`, the
    // times of the hits give that.
    void (*read_pause)(struct decoder *decoder, const struct probe_hit *hit, struct pause *pause);
    struct collector_counts (*read_counts)(struct decoder *decoder);
    // The next two are for a collector that stops threads by signal, and are otherwise NULL.
    // How many it has to wake for a pause.
    size_t (*count_woken_threads)(struct decoder *decoder);
    // False if this build does not keep them, or they changed in the reading.
    bool (*read_pause_times)(struct decoder *decoder, struct pause_times *times);

    // NULL if the runtime does nothing about crashes.
    void (*find_crash_signs)(struct decoder *decoder, struct crash_signs *signs);
};

#endif
