// What the parts of the Boehm reader share.
#ifndef INSPECTOR_DECODER_MONO_BOEHM_INTERNAL_H
#define INSPECTOR_DECODER_MONO_BOEHM_INTERNAL_H

#include "inspector/decoder/mono/boehm/layout.h"
#include "inspector/decoder/mono/containers.h"
#include "inspector/decoder/mono/metadata/root_names.h"
#include "inspector/decoder/mono/stacks/thread_list.h"
#include "inspector/model/probes.h"

enum {
    BOEHM_BLOCK_SIZE = 4096,
    BOEHM_GRANULE = 16,
};

// Offsets in a block's header.
enum {
    HEADER_BLOCK = 16,
    HEADER_KIND = 24,
    HEADER_FLAGS = 25,
    HEADER_LAST_SWEEP = 26,
    HEADER_SLOT_SIZE = 32,
    HEADER_DESCRIPTOR = 40,
    HEADER_MARKS = 64,
};

// And in the table of one kind of GC handle.
enum {
    HANDLE_TABLE_BITMAP = 0,
    HANDLE_TABLE_ENTRIES = 8,
    HANDLE_TABLE_COUNT = 16,
    HANDLE_TABLE_TYPE = 20,
    HANDLE_TABLE_SIZE = 32,
};

struct boehm {
    struct boehm_layout layout;
    // As of the last read_spaces.
    range_list fixed_slots;    // the uncollectable ones that are in use, ascending
    VECTOR(struct area) areas; // all that is no block or large object of the heap
    size_t listed_pages;       // in the index
    // Since when the same stop of the world has been seen waiting for a thread.
    uint64_t awaited_stop;
    double awaited_since_ms;
};

static inline struct boehm *boehm_of(struct mono *mono)
{
    return mono->collector_state;
}

static inline const struct boehm_layout *boehm_layout(struct mono *mono)
{
    return &boehm_of(mono)->layout;
}

// These two give 0 for a variable that this build lacks.
static inline uint64_t boehm_word(struct mono *mono, address_t variable)
{
    return variable ? peek_word(mono, variable) : 0;
}

static inline uint32_t boehm_int(struct mono *mono, address_t variable)
{
    return variable ? reader_unsigned(mono->base.reader, variable, sizeof(uint32_t)) : 0;
}

// collector.c
bool boehm_is_collecting(struct mono *mono);
enum stop_quality boehm_classify_stop(struct mono *mono);
uint64_t boehm_heap_bytes(struct mono *mono);
bool boehm_times_collections(struct mono *mono);
uint64_t boehm_collection_ns(struct mono *mono);
void boehm_describe_collector(struct mono *mono, struct heap *heap);

// blocks.c
bool boehm_read_spaces(struct mono *mono, struct heap *heap, struct error *error);
// The slot that `address` lies in, among those that a collection may free; empty if there is none.
struct range boehm_slot_at(const struct heap *heap, address_t address);

// descriptors.c
bool boehm_read_layout(struct mono *mono, struct heap *heap, address_t vtable,
                       struct type_layout *layout);

// records.c
// For each root from `first` on that points into a record, adds a copy for each object that the
// record leads to. `seen` is a set that keeps any slot from being followed twice.
void boehm_follow_records(struct mono *mono, struct heap *heap, size_t first, struct map *seen);

// roots.c
void boehm_read_roots(struct mono *mono, struct heap *heap, const struct map *thread_by_statics,
                      struct root_namer *namer);

// handles.c
void boehm_read_handles(struct mono *mono, struct heap *heap);
// Whether the roots that start at `address` are a table of handles, and so are read as handles.
bool boehm_is_handle_table(struct mono *mono, address_t address);
void boehm_read_finalizers(struct mono *mono, struct heap *heap);

// threads.c
// Makes the roots on the stacks those that the collector would scan.
void boehm_adjust_stack_roots(struct mono *mono, struct heap *heap);
// Whether the world is being stopped, and some thread has yet to answer.
bool boehm_awaits_a_thread(struct mono *mono);
void boehm_read_world_stop(struct mono *mono, struct heap *heap, const struct mono_thread *threads);

// probes.c
extern const struct probe_operations boehm_probe_operations;

#endif
