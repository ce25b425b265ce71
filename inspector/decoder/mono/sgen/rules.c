// How SGen's variables and functions are found in a file that has no symbols. The numbers are
// offsets and allocation tags that 6.8 and 6.12 share.
#include "inspector/decoder/mono/sgen/internal.h"

enum {
    HASH_TAG = 0,
    HASH_ENTRY_TAG = 4,
    HASH_ENTRY_COUNT = 44,
    HASH_SIZE = 48,
    LIST_CAPACITY = 256,
    LIST_NEXT_SLOT = 264,
    LIST_TAG = 296,
    HANDLES_TYPE = 304,
    HANDLES_SIZE = 312,
    QUEUE_NEXT_SLOT = 16,
    QUEUE_TAG = 24,
    MAJOR_IS_CONCURRENT = 8,
    MAJOR_ALLOCATE_DEGRADED = 48,
    MINOR_RELEASE_FRAGMENTS = 208,
    MINOR_FINISH_FRAGMENTS = 216,
};

// Functions that several rules look at.
#define STARTS_COLLECTOR SAYING("nursery-canaries")
#define REMEMBERS_SLOT SAYING("Global remsets can")
#define BUILDS_FRAGMENTS SAYING("%s Nursery fully")
#define ALLOCATES_BLOCK SAYING("major heap section")
#define FREES_BLOCKS SAYING("empty block count")
#define MEASURES_SWEEP SAYING("Can only query unswept")
#define ALLOCATES_LARGE SAYING("!((mword)obj->data")
#define SWEEPS_LARGE SAYING("los_num_sections ==")
#define DESCRIBES_LARGE SAYING("huge-los-ptr")
#define QUEUES_SCANS SAYING("scan finalizer entries")
#define STAGES_FINALIZER SAYING("Invalid next entry index")
#define WALKS_HEAP EXPORTED("mono_gc_walk_heap")
#define ADDS_TOGGLE EXPORTED("mono_gc_toggleref_add")
#define BRIDGE_PARTS STORED(0, EXPORTED("mono_gc_register_bridge_callbacks"))
#define STOPS_WORLD USERS(REFERENCE_ADD, COUNTER("World stop"))
#define RESTARTS_WORLD USERS(REFERENCE_ADD, COUNTER("World restart"))
#define MARKS_THREAD_STATICS FIRST_POINTED_TO(SAYING("ThreadStatic Fields"))
#define MARKS_CONTEXT_STATICS                                                                      \
    EXCEPT(POINTED_TO(SAYING("ThreadStatic Fields")), MARKS_THREAD_STATICS)
#define MAY_COLLECT_FIRST SAYING("collect-before-alloc-triggered")
#define ALLOCATES_SMALL                                                                            \
    EXCEPT(ALL(SAYING("*p == NULL"), CALLED(MAY_COLLECT_FIRST)), MAY_COLLECT_FIRST)
#define ALLOCATES_OBJECT ALL(MAY_COLLECT_FIRST, CALLERS(ALLOCATES_SMALL))
#define ALLOCATES_PINNED EXCEPT(CALLERS(ALLOCATES_LARGE), MAY_COLLECT_FIRST)
#define ALLOCATES_FOR_RUNTIME                                                                      \
    EXCEPT(CALLERS(EITHER(ALLOCATES_SMALL, ALLOCATES_OBJECT, ALLOCATES_PINNED)), MAY_COLLECT_FIRST)
#define USES_HANDLES CALLERS(CALLED(REPORTS_UNHANDLED))

// Variables that several rules start from.
#define CARD_TABLE                                                                                 \
    ALL(STORED(8, SAYING("shadow card table")), LOADED(8, SAYING("How did we get an object")))
#define BLOCK_SIZE ALL(LOADED(4, MEASURES_SWEEP), LOADED(4, ALLOCATES_BLOCK))
#define DEBUG_LEVEL ALL(LOADED(4, STOPS_WORLD), LOADED(4, BUILDS_FRAGMENTS))
#define PIN_COUNT STORED(8, SAYING("Pin queue trimming"))
#define LAST_PIN_COUNT EXCEPT(STORED(8, SHORT(TINY, USERS(REFERENCE_LOAD, PIN_COUNT))), PIN_COUNT)
#define FINALIZABLE ALL(HOLDING(HASH_ENTRY_TAG, 5), HOLDING(HASH_TAG, 4), HOLDING(8, 0))
#define OLD_FINALIZABLE                                                                            \
    ALL(FINALIZABLE, OWNER_OF(HASH_ENTRY_COUNT, ADDED_TO(4, USERS(REFERENCE_ANY, FINALIZABLE))))
#define STAGE ALL(ADDRESSED(STAGES_FINALIZER), ADDRESSED(SAYING("Invalid stage entry")))
#define HANDLE_TABLES                                                                              \
    ALL(HOLDING(LIST_TAG, -1), HOLDING(HANDLES_TYPE, 0), HOLDING(HANDLES_SIZE + HANDLES_TYPE, 1),  \
        HOLDING(4 * HANDLES_SIZE + LIST_TAG, -1), HOLDING(4 * HANDLES_SIZE + HANDLES_TYPE, 4))

const struct rule SGEN_RULES[] = {
    // The collector
    {"sgen_current_collection_generation", ALL(LOADED(4, QUEUES_SCANS), HOLDING(0, -1)), ESSENTIAL},
    {"sgen_concurrent_collection_in_progress",
     EXCEPT(ALL(LOADED(4, SAYING("Degraded mode overflow")), LOADED(4, REMEMBERS_SLOT)),
            DEBUG_LEVEL),
     ESSENTIAL},
    {"sgen_degraded_mode",
     ALL(LOADED(8, SAYING("Degraded mode overflow")), USED(SAYING("mature allocation failure"))),
     ESSENTIAL},
    {"sgen_gc_mutex",
     EXCEPT(ALL(ADDRESSED(SAYING("user request")), ADDRESSED(SAYING("!pending_unqueued"))),
            DEBUG_LEVEL),
     ESSENTIAL},
    {"sgen_major_collector",
     ALL(OWNER_OF(MAJOR_IS_CONCURRENT, LOADED(4, REMEMBERS_SLOT)),
         OWNER_OF(MAJOR_ALLOCATE_DEGRADED, LOADED(8, SAYING("mature allocation failure")))),
     ESSENTIAL},
    {"sgen_minor_collector",
     ALL(LOADED(4, REMEMBERS_SLOT), OWNER_OF(MINOR_RELEASE_FRAGMENTS, LOADED(8, BUILDS_FRAGMENTS)),
         OWNER_OF(MINOR_FINISH_FRAGMENTS, LOADED(8, BUILDS_FRAGMENTS))),
     ESSENTIAL},
    {"mono_gc_stats", COUNTER("Minor GC collections"), ESSENTIAL},
    {"stat_major_blocks_alloced", ALL(COUNTER("# major blocks allocated"), USED(ALLOCATES_BLOCK)),
     ESSENTIAL},
    {"stat_major_blocks_freed",
     EXCEPT(COUNTER("# major blocks freed"), COUNTER("# major blocks freed ")), ESSENTIAL},
    {"stat_major_blocks_lazy_swept", COUNTER("# major blocks lazy swept"), ESSENTIAL},
    {"time_stop_world", COUNTER("World stop"), PART_WAITS},
    {"time_restart_world", COUNTER("World restart"), PART_WAITS},
    {"max_heap_size",
     ALL(STORED(8, SAYING("`max-heap-size` must be at least")), HOLDING(0, -1),
         LOADED(8, SAYING("Memory shouldn't run out"))),
     0},
    {"sgen_cardtable", CARD_TABLE, PART_CARDS | PART_AREAS},
    {"sgen_shadow_cardtable", EXCEPT(STORED(8, SAYING("shadow card table")), CARD_TABLE),
     PART_AREAS},

    // The nursery
    {"sgen_nursery_section", ALL(LOADED(8, SAYING("Array fill produced")), LOADED(8, WALKS_HEAP)),
     ESSENTIAL},
    {"sgen_nursery_end",
     EXCEPT(ALL(LOADED(8, SAYING("!object_is_pinned (cur)")), LOADED(8, BUILDS_FRAGMENTS)),
            LOADED(8, EXPORTED("mono_gc_get_generation"))),
     PART_AREAS},
    {"enable_nursery_canaries", ALL(SET_TO(1, STARTS_COLLECTOR), LOADED(0, CALLED(WALKS_HEAP))),
     ESSENTIAL},
    {"mutator_allocator",
     ALL(ADDRESSED(SAYING("Invalid nursery object size")), STORED(0, BUILDS_FRAGMENTS)), ESSENTIAL},
    {"collector_allocator",
     ALL(STORED(0, SAYING("res->fragment_end")), USED(SAYING("byte < sgen_space"))), ESSENTIAL},

    // Major blocks and large objects
    {"allocated_blocks", ALL(ADDRESSED(ALLOCATES_BLOCK), HOLDING(LIST_CAPACITY, 0)), ESSENTIAL},
    {"ms_block_size", BLOCK_SIZE, ESSENTIAL},
    {"sweep_state", EXCEPT(LOADED(4, MEASURES_SWEEP), BLOCK_SIZE), ESSENTIAL},
    {"empty_blocks",
     EXCEPT(ALL(SWAPPED(8, ALLOCATES_BLOCK), STORED(8, FREES_BLOCKS)), ADDED_TO(8, FREES_BLOCKS)),
     PART_AREAS},
    {"num_empty_blocks", ALL(SWAPPED(8, ALLOCATES_BLOCK), ADDED_TO(8, FREES_BLOCKS)), ESSENTIAL},
    {"sgen_los_object_list",
     ALL(LOADED(8, SWEEPS_LARGE), STORED(8, ALLOCATES_LARGE), LOADED(8, DESCRIBES_LARGE)),
     ESSENTIAL},
    {"sgen_los_object_array_list",
     ALL(ADDRESSED(ALLOCATES_LARGE), OWNER_OF(LIST_NEXT_SLOT, LOADED(4, SWEEPS_LARGE)),
         HOLDING(LIST_CAPACITY, 0)),
     ESSENTIAL},
    {"sgen_los_memory_usage_total", RAISED_BY(-(1 << 20), 8, SWEEPS_LARGE), ESSENTIAL},
    {"los_num_objects", RAISED_BY(1, 8, ALLOCATES_LARGE), ESSENTIAL},
    {"los_sections",
     EXCEPT(ALL(LOADED(8, SWEEPS_LARGE), STORED(8, SWEEPS_LARGE), STORED(8, ALLOCATES_LARGE)),
            USED(DESCRIBES_LARGE)),
     PART_AREAS},

    // Pins
    {"pin_queue", OWNER_OF(QUEUE_NEXT_SLOT, PIN_COUNT), PART_LAST_PINS},
    {"last_num_pinned", LAST_PIN_COUNT, PART_LAST_PINS},
    {"sgen_finish_pinning", SHORT(TINY, USERS(REFERENCE_STORE, LAST_PIN_COUNT)), WATCHING},
    {"cement_hash",
     EXCEPT(ALL(ADDRESSED(SAYING("Cementing hash")), ADDRESSED(SAYING("Can only cement"))),
            DEBUG_LEVEL),
     PART_PINNING_ROOTS | PART_CARDS},

    // Objects
    {"array_fill_vtable",
     ALL(LOADED(8, SAYING("(size - MONO_SIZEOF_MONO_ARRAY)")),
         STORED(8, SAYING("(size - MONO_SIZEOF_MONO_ARRAY)"))),
     ESSENTIAL},
    {"complex_descriptors",
     ALL(HOLDING(LIST_TAG, 37), HOLDING(0, 0), HOLDING(LIST_CAPACITY, 0),
         HOLDING(LIST_NEXT_SLOT, 0)),
     ESSENTIAL},

    // Roots
    {"sgen_roots_hash",
     ALL(HOLDING(HASH_TAG, 9), HOLDING(HASH_ENTRY_TAG, 10), HOLDING(HASH_SIZE + HASH_TAG, 9),
         HOLDING(2 * HASH_SIZE + HASH_TAG, 9), HOLDING(2 * HASH_SIZE + HASH_ENTRY_TAG, 10)),
     ESSENTIAL},
    {"gc_handles", HANDLE_TABLES, ESSENTIAL},
    {"user_descriptors",
     EXCEPT(ADDRESSED(SAYING("user_descriptors_next <")),
            LOADED(4, SAYING("user_descriptors_next <"))),
     ALL_ROOTS},
    {"sgen_mark_normal_gc_handles", ALL(SAYING("revealed"), USERS(REFERENCE_ANY, HANDLE_TABLES)),
     PART_ROOTS},
    {"mark_tls_slots", MARKS_THREAD_STATICS, PART_ROOTS},
    {"mark_ctx_slots", MARKS_CONTEXT_STATICS, PART_ROOTS},
    {"thread_reference_bitmaps", USED(MARKS_THREAD_STATICS), PART_ROOTS},
    {"context_reference_bitmaps", USED(MARKS_CONTEXT_STATICS), PART_ROOTS},
    {"toggleref_array", STORED(8, ADDS_TOGGLE), PART_ROOTS},
    {"toggleref_array_size", EXCEPT(STORED(4, ADDS_TOGGLE), SET_TO(32, ADDS_TOGGLE)), PART_ROOTS},
    // It is copied in pieces of 8 or 16 bytes. So few hosts have one that no answer depends on
    // this.
    {"pending_bridge_callbacks",
     EXCEPT(BRIDGE_PARTS, EITHER(MEMBER_AT(8, BRIDGE_PARTS), MEMBER_AT(16, BRIDGE_PARTS))), 0},

    // Finalizers
    {"fin_ready_queue",
     ALL(AFTER("scan finalizer entries", REFERENCE_ADDRESS), HOLDING(QUEUE_TAG, 6)),
     PART_FINALIZERS},
    {"critical_fin_queue",
     ALL(AFTER("scan critical finalizer", REFERENCE_ADDRESS), HOLDING(QUEUE_TAG, 6)),
     PART_FINALIZERS},
    {"major_finalizable_hash", OLD_FINALIZABLE, PART_FINALIZERS},
    {"minor_finalizable_hash", EXCEPT(FINALIZABLE, OLD_FINALIZABLE), PART_FINALIZERS},
    {"fin_stage_entries", STAGE, PART_FINALIZERS},
    {"next_fin_stage_entry", EXCEPT(SWAPPED(4, STAGES_FINALIZER), STAGE), PART_FINALIZERS},

    // Stopping the world
    {"stop_world_time", ALL(STORED(8, STOPS_WORLD), LOADED(8, RESTARTS_WORLD)), PART_WAITS},
    {"end_of_last_stw", EXCEPT(STORED(8, RESTARTS_WORLD), LOADED(8, RESTARTS_WORLD)), 0},
    {"sgen_global_stop_count", RAISED_BY(1, 4, STOPS_WORLD), 0},

    // Where allocations are sampled and pauses are timed
    {"sgen_try_alloc_obj_nolock", ALLOCATES_SMALL, WATCHING},
    {"sgen_los_alloc_large_inner", ALLOCATES_LARGE, WATCHING},
    {"sgen_client_stop_world", STOPS_WORLD, WATCHING},
    {"sgen_memgov_collection_start", EMPTY(CALLED(STOPS_WORLD)), WATCHING},
    {"sgen_memgov_collection_end",
     ALL(SAYING("We can't log if the world is stopped"), CALLED(SAYING("Why are we restarting"))),
     WATCHING},

    // Frames that are recognised by name
    {"sgen_alloc_obj", ALLOCATES_OBJECT, WATCHING},
    {"sgen_alloc_obj_nolock", ALL(MAY_COLLECT_FIRST, CALLERS(ALLOCATES_LARGE)), WATCHING},
    {"sgen_alloc_obj_pinned", ALLOCATES_PINNED, WATCHING},
    {"mono_gc_alloc_*", ALLOCATES_FOR_RUNTIME, WATCHING},
    {"mono_gc_alloc_handle_*", ALL(SHORT(TINY, CALLERS(ALLOCATES_FOR_RUNTIME)), USES_HANDLES),
     WATCHING},
    {0},
};
