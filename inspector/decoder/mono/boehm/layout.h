// Where one build keeps Boehm's state. The collector has no debug information even where Mono does,
// but it exports its private variables, and its code shows the rest. An address of 0 is unknown.
#ifndef INSPECTOR_DECODER_MONO_BOEHM_LAYOUT_H
#define INSPECTOR_DECODER_MONO_BOEHM_LAYOUT_H

#include "inspector/decoder/resolver.h"

struct mono;

struct boehm_layout {
    address_t index;     // the first node of the block index, by ascending address
    bool has_mark_bytes; // one for each granule, in place of a bit

    address_t mutex, spin_lock; // a build has one of them
    address_t list_builders;    // threads that fill a free list without the lock
    address_t is_initialized, is_incremental, marker_threads;
    address_t collections, mark_state, is_world_stopped, stop_count;
    address_t heap_size, unmapped_size, heap_limit;
    address_t typed_kind, has_struct_arrays;
    address_t event_handler;

    address_t threads, main_stack_end;
    address_t finalizers, finalizer_count, weak_links, long_weak_links;
    address_t toggles, toggle_count;

    // Mono's half.
    address_t root_table;
    address_t handle_tables;
    // Later releases of Unity have lists of blocks instead, by kind: of all, and of those with
    // room.
    address_t handle_lists[2];
    struct variable statistics;
    struct member collection_time;
};

bool boehm_is_in(struct module *module);
void boehm_resolve_layout(struct resolver *resolver, struct boehm_layout *layout);
// Unless the handles have been found, looks for their blocks in the process.
void boehm_find_handle_blocks(struct mono *mono);

#endif
