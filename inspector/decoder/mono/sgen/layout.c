#include "inspector/decoder/mono/sgen/layout.h"

// Where names are given as alternatives, the newest release's comes first.
#define VARIABLE(names) resolve_variable(resolver, names)
#define MEMBER(types, paths) resolve_member(resolver, types, paths)
#define ENUMERATOR(names) resolve_enumerator(resolver, names)
#define FUNCTION(name) resolve_function(resolver, name)

static void resolve_containers(struct resolver *resolver, struct sgen_layout *layout)
{
    layout->array_list.entries = MEMBER("SgenArrayList", "entries");
    layout->array_list.next_slot = MEMBER("SgenArrayList", "next_slot");
    layout->pointer_queue.data = MEMBER("SgenPointerQueue", "data");
    layout->pointer_queue.next_slot = MEMBER("SgenPointerQueue", "next_slot");
    layout->hash = (struct hash_layout){
        .table = MEMBER("SgenHashTable", "table"),
        .size = MEMBER("SgenHashTable", "size"),
        .next = MEMBER("SgenHashTableEntry", "next"),
        .key = MEMBER("SgenHashTableEntry", "key"),
        .value = MEMBER("SgenHashTableEntry", "data"),
    };
}

static void resolve_collector(struct resolver *resolver, struct collector_layout *layout)
{
    *layout = (struct collector_layout){
        .generation = VARIABLE("sgen_current_collection_generation|current_collection_generation"),
        .concurrent_in_progress =
            VARIABLE("sgen_concurrent_collection_in_progress|concurrent_collection_in_progress"),
        .gc_mutex = VARIABLE("sgen_gc_mutex|gc_mutex"),
        .degraded_mode = VARIABLE("sgen_degraded_mode|degraded_mode"),
        .mutex_lock = MEMBER("MonoCoopMutex", "?m.__data.__lock"),
        .mutex_owner = MEMBER("MonoCoopMutex", "?m.__data.__owner"),
        .generation_old = ENUMERATOR("GENERATION_OLD"),
        .major = VARIABLE("sgen_major_collector|major_collector"),
        .minor = VARIABLE("sgen_minor_collector"),
        .major_is_concurrent = MEMBER("SgenMajorCollector", "is_concurrent"),
        .major_is_parallel = MEMBER("SgenMajorCollector", "?is_parallel"),
        .minor_is_split = MEMBER("SgenMinorCollector", "is_split"),
        .minor_is_parallel = MEMBER("SgenMinorCollector", "?is_parallel"),
        .stats = VARIABLE("mono_gc_stats|gc_stats"),
        .blocks_allocated = VARIABLE("?stat_major_blocks_alloced"),
        .blocks_freed = VARIABLE("?stat_major_blocks_freed"),
        .blocks_lazily_swept = VARIABLE("?stat_major_blocks_lazy_swept"),
        .minor_count = MEMBER("GCStats", "minor_gc_count"),
        .major_count = MEMBER("GCStats", "major_gc_count"),
        .minor_time = MEMBER("GCStats", "minor_gc_time"),
        .major_time = MEMBER("GCStats", "major_gc_time"),
        .concurrent_time = MEMBER("GCStats", "major_gc_time_concurrent"),
        .stop_world_time = VARIABLE("?time_stop_world"),
        .restart_world_time = VARIABLE("?time_restart_world"),
        .stop_began = VARIABLE("?stop_world_time"),
        .stop_ended = VARIABLE("?end_of_last_stw"),
        .stop_count = VARIABLE("?sgen_global_stop_count"),
        .heap_limit = VARIABLE("?max_heap_size"),
        .cards = VARIABLE("sgen_cardtable"),
        .shadow_cards = VARIABLE("sgen_shadow_cardtable"),
    };
}

static void resolve_spaces(struct resolver *resolver, struct space_layout *layout)
{
    *layout = (struct space_layout){
        .nursery.section = VARIABLE("sgen_nursery_section|nursery_section"),
        .nursery.reserved_end = VARIABLE("sgen_nursery_end"),
        .nursery.canaries = VARIABLE("enable_nursery_canaries"),
        .nursery.mutator_allocator = VARIABLE("mutator_allocator"),
        .nursery.collector_allocator = VARIABLE("?collector_allocator"),
        .nursery.data = MEMBER("GCMemSection", "data"),
        .nursery.end_data = MEMBER("GCMemSection", "end_data"),
        .nursery.region_head = MEMBER("SgenFragmentAllocator", "region_head"),
        .nursery.next_in_order = MEMBER("SgenFragment", "next_in_order"),
        .nursery.fragment_start = MEMBER("SgenFragment", "fragment_start"),
        .nursery.fragment_next = MEMBER("SgenFragment", "fragment_next"),
        .nursery.fragment_end = MEMBER("SgenFragment", "fragment_end"),

        .block.list = VARIABLE("allocated_blocks"),
        .block.size = VARIABLE("?ms_block_size"),
        .block.sweep_state = VARIABLE("sweep_state"),
        .block.empty = VARIABLE("empty_blocks"),
        .block.empty_count = VARIABLE("num_empty_blocks"),
        .block.obj_size = MEMBER("MSBlockInfo", "obj_size"),
        .block.state = MEMBER("MSBlockInfo", "state"),
        .block.free_list = MEMBER("MSBlockInfo", "free_list"),
        .block.mark_words = MEMBER("MSBlockInfo", "mark_words"),
        .block.mod_union = MEMBER("MSBlockInfo", "cardtable_mod_union"),
        .block.pinned = MEMBER("MSBlockInfo", "pinned"),
        .block.has_references = MEMBER("MSBlockInfo", "has_references"),
        .block.has_pinned = MEMBER("MSBlockInfo", "has_pinned"),
        .block.is_to_space = MEMBER("MSBlockInfo", "is_to_space"),
        .block.marking = ENUMERATOR("BLOCK_STATE_MARKING"),
        .block.checking = ENUMERATOR("BLOCK_STATE_CHECKING"),
        .block.need_sweeping = ENUMERATOR("BLOCK_STATE_NEED_SWEEPING"),
        .block.sweeping = ENUMERATOR("BLOCK_STATE_SWEEPING"),
        .block.first_state_after_marking = ENUMERATOR("SWEEP_STATE_SWEEPING"),

        .large.array_list = VARIABLE("?sgen_los_object_array_list"),
        .large.committed = VARIABLE("sgen_los_memory_usage_total|los_memory_usage_total"),
        .large.count = VARIABLE("?los_num_objects"),
        .large.sections = VARIABLE("los_sections"),
        .large.size = MEMBER("LOSObject", "size"),
        .large.mod_union = MEMBER("LOSObject", "cardtable_mod_union"),
        .large.data = MEMBER("LOSObject", "data"),
        .large.next_section = MEMBER("LOSSection", "next"),
    };
    if (!layout->large.array_list.address) {
        layout->large.chain = VARIABLE("sgen_los_object_list|los_object_list");
        layout->large.next = MEMBER("LOSObject", "next");
    }
}

static void resolve_pinning(struct resolver *resolver, struct pinning_layout *layout)
{
    *layout = (struct pinning_layout){
        .queue = VARIABLE("pin_queue"),
        .last_count = VARIABLE("last_num_pinned"),
        .cement_hash = VARIABLE("cement_hash"),
        .first_entry = MEMBER("GCMemSection", "pin_queue_first_entry"),
        .last_entry = MEMBER("GCMemSection", "pin_queue_last_entry"),
        .cement_object = MEMBER("CementHashEntry", "obj"),
        .cement_count = MEMBER("CementHashEntry", "count"),
        .done_function = FUNCTION("sgen_finish_pinning"),
    };
}

static void resolve_roots(struct resolver *resolver, struct root_layout *layout)
{
    *layout = (struct root_layout){
        .tables = VARIABLE("sgen_roots_hash|roots_hash"),
        .markers = VARIABLE("user_descriptors"),
        .thread_bitmaps = VARIABLE("thread_reference_bitmaps"),
        .context_bitmaps = VARIABLE("context_reference_bitmaps"),
        .end = MEMBER("RootRecord", "end_root"),
        .descriptor = MEMBER("RootRecord", "root_desc"),
        .source = MEMBER("RootRecord", "source"),
        .label = MEMBER("RootRecord", "msg"),
        .pinned_table = ENUMERATOR("ROOT_TYPE_PINNED"),
        .kind.conservative = ENUMERATOR("ROOT_DESC_CONSERVATIVE"),
        .kind.bitmap = ENUMERATOR("ROOT_DESC_BITMAP"),
        .kind.complex = ENUMERATOR("ROOT_DESC_COMPLEX"),
        .kind.vector = ENUMERATOR("?ROOT_DESC_VECTOR"),
        .kind.user = ENUMERATOR("ROOT_DESC_USER"),
        .static_source = ENUMERATOR("MONO_ROOT_SOURCE_STATIC"),
        .handle_source = ENUMERATOR("MONO_ROOT_SOURCE_GC_HANDLE"),
        .thread_marker = FUNCTION("mark_tls_slots"),
        .context_marker = FUNCTION("mark_ctx_slots"),
        .handle_marker = FUNCTION("sgen_mark_normal_gc_handles"),
        .hash_marker = FUNCTION("mono_g_hash_mark"),

        .toggle.array = VARIABLE("?toggleref_array"),
        .toggle.count = VARIABLE("?toggleref_array_size"),
        .toggle.size = resolve_size(resolver, "?MonoGCToggleRef"),
        .toggle.strong_ref = MEMBER("?MonoGCToggleRef", "strong_ref"),
        .bridge = VARIABLE("?pending_bridge_callbacks"),

        .handle.tables = VARIABLE("gc_handles"),
        .handle.entries = MEMBER("$gc_handles", "entries_array"),
        .handle.weak = ENUMERATOR("HANDLE_WEAK"),
        .handle.weak_tracking = ENUMERATOR("HANDLE_WEAK_TRACK"),
        .handle.normal = ENUMERATOR("HANDLE_NORMAL"),
        .handle.pinned = ENUMERATOR("HANDLE_PINNED"),

        .finalizer.ready = VARIABLE("fin_ready_queue"),
        .finalizer.critical_ready = VARIABLE("critical_fin_queue"),
        .finalizer.minor_hash = VARIABLE("minor_finalizable_hash"),
        .finalizer.major_hash = VARIABLE("major_finalizable_hash"),
        .finalizer.stage = VARIABLE("fin_stage_entries"),
        .finalizer.stage_count = VARIABLE("next_fin_stage_entry"),
        .finalizer.stage_state = MEMBER("$fin_stage_entries", "state"),
        .finalizer.stage_object = MEMBER("$fin_stage_entries", "obj"),
        .finalizer.stage_data = MEMBER("$fin_stage_entries", "user_data"),
    };
}

static void resolve_probes(struct resolver *resolver, struct probe_layout *layout)
{
    *layout = (struct probe_layout){
        .allocate_small = FUNCTION("sgen_try_alloc_obj_nolock"),
        .allocate_large = FUNCTION("sgen_los_alloc_large_inner"),
        .thread_bytes = MEMBER("SgenThreadInfo", "?total_bytes_allocated"),
        .stop_world = FUNCTION("sgen_client_stop_world"),
        .world_stopped = FUNCTION("sgen_memgov_collection_start"),
        .world_restarted = FUNCTION("sgen_memgov_collection_end"),
    };
}

static void resolve_descriptors(struct resolver *resolver, struct descriptor_layout *layout)
{
    *layout = (struct descriptor_layout){
        .filler_vtable = VARIABLE("array_fill_vtable"),
        .complex_table = VARIABLE("complex_descriptors"),
        .run_length = ENUMERATOR("DESC_TYPE_RUN_LENGTH"),
        .bitmap = ENUMERATOR("DESC_TYPE_BITMAP"),
        .small_pointer_free = ENUMERATOR("DESC_TYPE_SMALL_PTRFREE"),
        .complex = ENUMERATOR("DESC_TYPE_COMPLEX"),
        .vector = ENUMERATOR("DESC_TYPE_VECTOR"),
        .complex_array = ENUMERATOR("DESC_TYPE_COMPLEX_ARR"),
        .complex_pointer_free = ENUMERATOR("DESC_TYPE_COMPLEX_PTRFREE"),
    };
}

static void resolve_mutators(struct resolver *resolver, struct mutator_layout *layout)
{
    *layout = (struct mutator_layout){
        .skip = MEMBER("SgenThreadInfo", "?client_info.skip"),
        .stack_start = MEMBER("SgenThreadInfo", "?client_info.stack_start"),
        .gc_disabled = MEMBER("SgenThreadInfo", "?client_info.gc_disabled"),
        .in_critical_region = MEMBER("SgenThreadInfo", "client_info.in_critical_region"),
        .stack_end = MEMBER("SgenThreadInfo", "?client_info.stack_end"),
        .tlab_start = MEMBER("SgenThreadInfo", "tlab_start"),
        .tlab_next = MEMBER("SgenThreadInfo", "tlab_next"),
        .tlab_end = MEMBER("SgenThreadInfo", "tlab_real_end"),
    };
}

void sgen_resolve_layout(struct resolver *resolver, struct sgen_layout *layout)
{
    resolve_containers(resolver, layout);
    resolve_descriptors(resolver, &layout->descriptor);
    resolve_mutators(resolver, &layout->mutator);
    resolve_collector(resolver, &layout->collector);
    resolve_spaces(resolver, &layout->space);
    resolve_pinning(resolver, &layout->pinning);
    resolve_roots(resolver, &layout->root);
    resolve_probes(resolver, &layout->probe);
}
