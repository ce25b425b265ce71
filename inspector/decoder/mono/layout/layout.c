#include "inspector/decoder/mono/layout/layout.h"

#include "inspector/decoder/resolver.h"

// Where names are given as alternatives, the newest release's comes first.
#define VARIABLE(names) resolve_variable(resolver, names)
#define MEMBER(types, paths) resolve_member(resolver, types, paths)
#define ENUMERATOR(names) resolve_enumerator(resolver, names)
#define FUNCTION(name) resolve_function(resolver, name)

static void resolve_containers(struct resolver *resolver, struct container_layout *layout)
{
    layout->array_list.entries = MEMBER("SgenArrayList", "entries");
    layout->array_list.next_slot = MEMBER("SgenArrayList", "next_slot");
    layout->pointer_queue.data = MEMBER("SgenPointerQueue", "data");
    layout->pointer_queue.next_slot = MEMBER("SgenPointerQueue", "next_slot");
    layout->pointer_array.pdata = MEMBER("GPtrArray", "pdata");
    layout->pointer_array.len = MEMBER("GPtrArray", "len");
    layout->bit_set.size = MEMBER("MonoBitSet", "size");
    layout->bit_set.data = MEMBER("MonoBitSet", "data");
    layout->sgen_hash = (struct hash_layout){
        .table = MEMBER("SgenHashTable", "table"),
        .size = MEMBER("SgenHashTable", "size"),
        .next = MEMBER("SgenHashTableEntry", "next"),
        .key = MEMBER("SgenHashTableEntry", "key"),
        .value = MEMBER("SgenHashTableEntry", "data"),
    };
    layout->glib_hash = (struct hash_layout){
        .table = MEMBER("_GHashTable", "table"),
        .size = MEMBER("_GHashTable", "table_size"),
        .next = MEMBER("_GHashTable->table", "next"),
        .key = MEMBER("_GHashTable->table", "key"),
        .value = MEMBER("_GHashTable->table", "value"),
    };
    layout->object_hash.chained = layout->glib_hash;
    layout->object_hash.chained.table = MEMBER("_MonoGHashTable", "?table");
    layout->object_hash.chained.size = MEMBER("_MonoGHashTable", "table_size");
    layout->object_hash.values = MEMBER("_MonoGHashTable", "values|table");
    layout->object_hash.gc_type = MEMBER("_MonoGHashTable", "gc_type");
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
        .cards = VARIABLE("sgen_cardtable"),
        .shadow_cards = VARIABLE("sgen_shadow_cardtable"),
        .build_info_function = FUNCTION("mono_get_runtime_build_info"),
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

static void resolve_objects(struct resolver *resolver, struct object_layout *layout)
{
    *layout = (struct object_layout){
        .header_size = resolve_size(resolver, "_MonoObject|MonoObject"),
        .string_length = MEMBER("_MonoString", "length"),
        .string_chars = MEMBER("_MonoString", "chars"),
        .array_bounds = MEMBER("_MonoArray", "bounds"),
        .array_length = MEMBER("_MonoArray", "max_length"),
        .array_data = MEMBER("_MonoArray", "vector"),
        .filler_vtable = VARIABLE("array_fill_vtable"),
        .complex_descriptors = VARIABLE("complex_descriptors"),
        .defaults = VARIABLE("mono_defaults"),
        .corlib = MEMBER("MonoDefaults", "corlib"),

        .descriptor.run_length = ENUMERATOR("DESC_TYPE_RUN_LENGTH"),
        .descriptor.bitmap = ENUMERATOR("DESC_TYPE_BITMAP"),
        .descriptor.small_pointer_free = ENUMERATOR("DESC_TYPE_SMALL_PTRFREE"),
        .descriptor.complex = ENUMERATOR("DESC_TYPE_COMPLEX"),
        .descriptor.vector = ENUMERATOR("DESC_TYPE_VECTOR"),
        .descriptor.complex_array = ENUMERATOR("DESC_TYPE_COMPLEX_ARR"),
        .descriptor.complex_pointer_free = ENUMERATOR("DESC_TYPE_COMPLEX_PTRFREE"),

        .vtable.klass = MEMBER("MonoVTable", "klass"),
        .vtable.gc_descr = MEMBER("MonoVTable", "gc_descr"),
        .vtable.domain = MEMBER("MonoVTable", "domain"),
        .vtable.rank = MEMBER("MonoVTable", "rank"),
        .vtable.initialized = MEMBER("MonoVTable", "initialized"),
        .vtable.has_static_fields = MEMBER("MonoVTable", "has_static_fields"),
        .vtable.slots = MEMBER("MonoVTable", "vtable"),
    };
}

static void resolve_classes(struct resolver *resolver, struct metadata_layout *layout)
{
    layout->klass.name = MEMBER("_MonoClass", "name");
    layout->klass.name_space = MEMBER("_MonoClass", "name_space");
    layout->klass.nested_in = MEMBER("_MonoClass", "nested_in");
    layout->klass.parent = MEMBER("_MonoClass", "parent");
    layout->klass.image = MEMBER("_MonoClass", "image");
    layout->klass.type_token = MEMBER("_MonoClass", "type_token");
    layout->klass.element_class = MEMBER("_MonoClass", "element_class");
    layout->klass.byval_arg = MEMBER("_MonoClass", "_byval_arg|byval_arg");
    layout->klass.gc_descr = MEMBER("_MonoClass", "gc_descr");
    layout->klass.rank = MEMBER("_MonoClass", "rank");
    layout->klass.instance_size = MEMBER("_MonoClass", "instance_size");
    layout->klass.element_size = MEMBER("_MonoClass", "sizes.element_size");
    layout->klass.static_size = MEMBER("_MonoClass", "sizes.class_size");
    layout->klass.vtable_size = MEMBER("_MonoClass", "vtable_size");
    layout->klass.methods_by_slot = MEMBER("_MonoClass", "vtable");
    layout->klass.interface_count = MEMBER("_MonoClass", "interface_offsets_count");
    layout->klass.interfaces = MEMBER("_MonoClass", "interfaces_packed");
    layout->klass.interface_offsets = MEMBER("_MonoClass", "interface_offsets_packed");
    layout->klass.has_cctor = MEMBER("_MonoClass", "has_cctor");
    layout->klass.valuetype = MEMBER("_MonoClass", "valuetype");
    layout->klass.enumtype = MEMBER("_MonoClass", "enumtype");
    layout->klass.has_references = MEMBER("_MonoClass", "has_references");
    layout->klass.fields = MEMBER("_MonoClass", "fields");
    layout->klass.field_count = MEMBER("_MonoClassDef|_MonoClass", "field_count|field.count");
    layout->klass.first_field = MEMBER("_MonoClassDef|_MonoClass", "first_field_idx|field.first");

    layout->field.size = resolve_size(resolver, "_MonoClassField");
    layout->field.type = MEMBER("_MonoClassField", "type");
    layout->field.name = MEMBER("_MonoClassField", "name");
    layout->field.parent = MEMBER("_MonoClassField", "parent");
    layout->field.offset = MEMBER("_MonoClassField", "offset");
}

static void resolve_types(struct resolver *resolver, struct metadata_layout *layout)
{
    layout->type.data = MEMBER("_MonoType", "data.klass");
    layout->type.attrs = MEMBER("_MonoType", "attrs");
    layout->type.type = MEMBER("_MonoType", "type");
    layout->type.byref = MEMBER("_MonoType", "byref");
    layout->type.array_element = MEMBER("_MonoArrayType", "eklass");
    layout->type.array_rank = MEMBER("_MonoArrayType", "rank");

    layout->generic.container_class = MEMBER("_MonoGenericClass", "container_class");
    layout->generic.class_inst = MEMBER("_MonoGenericClass", "context.class_inst");
    layout->generic.cached_class = MEMBER("_MonoGenericClass", "cached_class");
    layout->generic.argument_count = MEMBER("_MonoGenericInst", "type_argc");
    layout->generic.arguments = MEMBER("_MonoGenericInst", "type_argv");
    layout->generic.parameter_number = MEMBER("_MonoGenericParam", "num");
    layout->generic.parameter_constraint = MEMBER("_MonoGenericParam", "gshared_constraint");
    layout->generic.parameter_name = MEMBER("_MonoGenericParam|MonoGenericParamFull", "info.name");
}

static void resolve_methods(struct resolver *resolver, struct metadata_layout *layout)
{
    static const char *const wrappers[WRAPPER_LABEL_COUNT][2] = {
        {"?MONO_WRAPPER_MANAGED_TO_NATIVE", "managed-to-native"},
        {"?MONO_WRAPPER_NATIVE_TO_MANAGED", "native-to-managed"},
        {"?MONO_WRAPPER_RUNTIME_INVOKE", "runtime-invoke"},
        {"?MONO_WRAPPER_DELEGATE_INVOKE", "delegate-invoke"},
        {"?MONO_WRAPPER_DYNAMIC_METHOD", "dynamic-method"},
        {"?MONO_WRAPPER_SYNCHRONIZED", "synchronized"},
        {"?MONO_WRAPPER_XDOMAIN_INVOKE", "xdomain-invoke"},
        {"?MONO_WRAPPER_XDOMAIN_DISPATCH", "xdomain-dispatch"},
        {"?MONO_WRAPPER_REMOTING_INVOKE", "remoting-invoke"},
        {"?MONO_WRAPPER_REMOTING_INVOKE_WITH_CHECK", "remoting-invoke-with-check"},
        {"?MONO_WRAPPER_DELEGATE_BEGIN_INVOKE", "delegate-begin-invoke"},
        {"?MONO_WRAPPER_DELEGATE_END_INVOKE", "delegate-end-invoke"},
        {"?MONO_WRAPPER_MANAGED_TO_MANAGED", "managed-to-managed"},
        {"?MONO_WRAPPER_STELEMREF", "stelemref"},
        {"?MONO_WRAPPER_CASTCLASS", "castclass"},
        {"?MONO_WRAPPER_WRITE_BARRIER", "write-barrier"},
        {"?MONO_WRAPPER_ALLOC", "alloc"},
    };
    for (size_t i = 0; i < COUNT_OF(wrappers); i++) {
        layout->method.wrappers[i].type = ENUMERATOR(wrappers[i][0]);
        layout->method.wrappers[i].label = wrappers[i][1];
    }
    layout->method.klass = MEMBER("_MonoMethod", "klass");
    layout->method.name = MEMBER("_MonoMethod", "name");
    layout->method.token = MEMBER("_MonoMethod", "token");
    layout->method.flags = MEMBER("_MonoMethod", "flags");
    layout->method.slot = MEMBER("_MonoMethod", "slot");
    layout->method.wrapper_type = MEMBER("_MonoMethod", "wrapper_type");
    layout->method.is_inflated = MEMBER("_MonoMethod", "is_inflated");
    layout->method.declaring = MEMBER("_MonoMethodInflated", "declaring");
    layout->method.method_inst = MEMBER("_MonoMethodInflated", "context.method_inst");
}

static void resolve_images_and_domains(struct resolver *resolver, struct metadata_layout *layout)
{
    layout->image.name = MEMBER("_MonoImage", "name");
    layout->image.guid = MEMBER("_MonoImage", "guid");
    layout->image.dynamic = MEMBER("_MonoImage", "dynamic");
    layout->image.strings = MEMBER("_MonoImage", "heap_strings.data");
    layout->image.blobs = MEMBER("_MonoImage", "heap_blob.data");
    layout->image.guids = MEMBER("_MonoImage", "heap_guid.data");
    layout->image.tables = MEMBER("_MonoImage", "tables");
    layout->image.assembly = MEMBER("_MonoImage", "assembly");
    layout->image.of_assembly = MEMBER("_MonoAssembly", "image");
    layout->image.table_base = MEMBER("_MonoTableInfo", "base");
    layout->image.table_rows = MEMBER("_MonoTableInfo", "rows");
    layout->image.table_row_size = MEMBER("_MonoTableInfo", "row_size");
    layout->image.table_widths = MEMBER("_MonoTableInfo", "size_bitfield");

    layout->assembly.name = MEMBER("_MonoAssembly", "aname.name");
    layout->assembly.key_token = MEMBER("_MonoAssembly", "aname.public_key_token");

    layout->domain.id = MEMBER("_MonoDomain", "domain_id");
    layout->domain.name = MEMBER("_MonoDomain", "friendly_name");
    layout->domain.assemblies = MEMBER("_MonoDomain", "domain_assemblies");
    layout->domain.assembly = MEMBER("_MonoDomain->domain_assemblies", "data");
    layout->domain.next_assembly = MEMBER("_MonoDomain->domain_assemblies", "next");
    layout->domain.list = VARIABLE("appdomains_list");
    layout->domain.count = VARIABLE("appdomain_list_size");
    layout->domain.state = MEMBER("_MonoDomain", "state");
    layout->domain.created_state = ENUMERATOR("MONO_APPDOMAIN_CREATED");
    layout->domain.unloaded_state = ENUMERATOR("MONO_APPDOMAIN_UNLOADED");
    layout->domain.freed_code_size = VARIABLE("?total_domain_code_alloc");
    layout->domain.vtables = MEMBER("_MonoDomain", "class_vtable_array");
    layout->domain.special_static_fields = MEMBER("_MonoDomain", "special_static_fields");
    layout->domain.jit_info_table = MEMBER("_MonoDomain", "jit_info_table");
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

static void resolve_threads(struct resolver *resolver, struct thread_layout *layout)
{
    *layout = (struct thread_layout){
        .list = VARIABLE("thread_list"),
        .managed = VARIABLE("threads@threads.c"),
        .finalizer = VARIABLE("gc_thread"),
        .suspend_policy = VARIABLE("?mono_threads_suspend_policy_hidden_dont_modify"),
        .head = MEMBER("MonoLinkedListSet", "head"),
        .next = MEMBER("SgenThreadInfo", "client_info.info.node.next"),
        .key = MEMBER("SgenThreadInfo", "client_info.info.node.key"),
        .state = MEMBER("SgenThreadInfo",
                        "client_info.info.thread_state.state|client_info.info.thread_state"),
        .flags = MEMBER("SgenThreadInfo", "?client_info.info.flags"),
        .gc_disabled = MEMBER("SgenThreadInfo", "?client_info.gc_disabled"),
        .in_critical_region = MEMBER("SgenThreadInfo", "client_info.in_critical_region"),
        .stack_limit = MEMBER("SgenThreadInfo", "client_info.info.stack_start_limit"),
        .stack_end = MEMBER("SgenThreadInfo", "client_info.info.stack_end"),
        .old_stack_end = MEMBER("SgenThreadInfo", "?client_info.stack_end"),
        .tlab_start = MEMBER("SgenThreadInfo", "tlab_start"),
        .tlab_next = MEMBER("SgenThreadInfo", "tlab_next"),
        .tlab_end = MEMBER("SgenThreadInfo", "tlab_real_end"),
        .handle_stack = MEMBER("SgenThreadInfo", "client_info.info.handle_stack"),
        .jit_data = MEMBER("SgenThreadInfo", "client_info.info.jit_data"),
        .tls = MEMBER("SgenThreadInfo", "client_info.info.tls"),
        .saved_states = MEMBER("SgenThreadInfo", "client_info.info.thread_saved_state"),
        .state_mask = ENUMERATOR("?THREAD_STATE_MASK"),
        .detached = ENUMERATOR("STATE_DETACHED"),
        .blocking = ENUMERATOR("STATE_BLOCKING"),
        .no_gc_flag = ENUMERATOR("?MONO_THREAD_INFO_FLAGS_NO_GC"),
        .cooperative_policy = ENUMERATOR("?MONO_THREADS_SUSPEND_FULL_COOP"),
        .lmf_key = ENUMERATOR("TLS_KEY_LMF_ADDR"),

        .context.registers = MEMBER("MonoThreadUnwindState", "ctx.gregs|ctx.regs"),
        .context.float_registers = MEMBER("MonoThreadUnwindState", "ctx.fregs"),
        .context.stack_data = MEMBER("MonoThreadUnwindState", "gc_stackdata"),
        .context.stack_data_size = MEMBER("MonoThreadUnwindState", "gc_stackdata_size"),
        .context.sp = ENUMERATOR("AMD64_RSP|ARMREG_SP"),
        .context.fp = ENUMERATOR("AMD64_RBP|ARMREG_FP"),

        .internal.tid = MEMBER("_MonoInternalThread", "tid"),
        .internal.managed_id = MEMBER("_MonoInternalThread", "managed_id"),
        .internal.static_data = MEMBER("_MonoInternalThread", "static_data"),
        .internal.name_utf8 = MEMBER("_MonoInternalThread", "?name.chars"),
        .internal.name_utf16 = MEMBER("_MonoInternalThread", "name"),
        .internal.name_length = MEMBER("_MonoInternalThread", "?name_len"),

        .handles.bottom = MEMBER("HandleStack", "bottom"),
        .handles.top = MEMBER("HandleStack", "top"),
        .handles.interior = MEMBER("HandleStack", "?interior"),
        .handles.next = MEMBER("HandleChunk", "next"),
        .handles.size = MEMBER("HandleChunk", "size"),
        .handles.elements = MEMBER("HandleChunk", "elems|objects"),
        .handles.objects = MEMBER("HandleChunk", "?objects"),

        .lmf.head = MEMBER("MonoJitTlsData", "lmf"),
        .lmf.previous = MEMBER("MonoLMF", "previous_lmf"),
        .lmf.registers = MEMBER("MonoLMF", "?gregs"),
    };
    if (layout->lmf.registers.exists) {
        layout->lmf.pc = MEMBER("MonoLMF", "pc");
    } else {
        layout->lmf.rsp = MEMBER("MonoLMF", "rsp");
        layout->lmf.rbp = MEMBER("MonoLMF", "rbp");
        layout->lmf.trampoline_context = MEMBER("MonoLMFTramp", "ctx");
    }
}

static void resolve_code(struct resolver *resolver, struct code_layout *layout)
{
    *layout = (struct code_layout){
        .jit.chunk_count = MEMBER("_MonoJitInfoTable", "num_chunks"),
        .jit.chunks = MEMBER("_MonoJitInfoTable", "chunks"),
        .jit.element_count = MEMBER("_MonoJitInfoTableChunk", "num_elements"),
        .jit.elements = MEMBER("_MonoJitInfoTableChunk", "data"),
        .jit.last_code_end = MEMBER("_MonoJitInfoTableChunk", "last_code_end"),
        .jit.method = MEMBER("_MonoJitInfo", "d.method"),
        .jit.code_start = MEMBER("_MonoJitInfo", "code_start"),
        .jit.code_size = MEMBER("_MonoJitInfo", "code_size"),
        .jit.unwind_info = MEMBER("_MonoJitInfo", "unwind_info"),
        .jit.clause_count = MEMBER("_MonoJitInfo", "num_clauses"),
        .jit.clauses = MEMBER("_MonoJitInfo", "clauses"),
        .jit.is_trampoline = MEMBER("_MonoJitInfo", "is_trampoline"),
        .jit.from_aot = MEMBER("_MonoJitInfo", "from_aot"),
        .jit.has_generic_info = MEMBER("_MonoJitInfo", "has_generic_jit_info"),
        .jit.has_holes = MEMBER("_MonoJitInfo", "has_try_block_holes"),
        .jit.has_arch_info = MEMBER("_MonoJitInfo", "has_arch_eh_info"),
        .jit.generic_info_size = resolve_size(resolver, "MonoGenericJitInfo"),
        .jit.hole_count = MEMBER("MonoTryBlockHoleTableJitInfo", "num_holes"),
        .jit.holes = MEMBER("MonoTryBlockHoleTableJitInfo", "holes"),
        .jit.epilog_size = MEMBER("MonoArchEHJitInfo", "epilog_size"),
        .jit.trampoline_name = MEMBER("MonoTrampInfo", "name"),
        .jit.programs = VARIABLE("cached_info"),
        .jit.program_length = MEMBER("$cached_info", "len"),
        .jit.program = MEMBER("$cached_info", "info"),

        .aot.modules = VARIABLE("?aot_modules"),
        .aot.code_start = MEMBER("?MonoAotModule", "jit_code_start"),
        .aot.code_end = MEMBER("?MonoAotModule", "jit_code_end"),
        .aot.methods = MEMBER("?MonoAotModule", "methods"),
        .aot.assembly = MEMBER("?MonoAotModule", "assembly"),
        .aot.extra_methods = MEMBER("?MonoAotModule", "extra_methods"),
        .aot.records = MEMBER("?MonoAotModule", "ex_info_offsets"),
        .aot.blob = MEMBER("?MonoAotModule", "blob"),
        .aot.programs = MEMBER("?MonoAotModule", "unwind_info"),

        .compilation.function = FUNCTION("mono_jit_compile_method_inner"),
        .compilation.data = VARIABLE("?compilation_data"),
        .compilation.in_flight = MEMBER("?JitCompilationData", "in_flight_methods"),
        .compilation.method = MEMBER("?JitCompilationEntry", "method"),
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

void mono_resolve_layout(struct resolver *resolver, struct mono_layout *layout)
{
    resolve_containers(resolver, &layout->container);
    resolve_collector(resolver, &layout->collector);
    resolve_spaces(resolver, &layout->space);
    resolve_pinning(resolver, &layout->pinning);
    resolve_objects(resolver, &layout->object);
    resolve_classes(resolver, &layout->metadata);
    resolve_types(resolver, &layout->metadata);
    resolve_methods(resolver, &layout->metadata);
    resolve_images_and_domains(resolver, &layout->metadata);
    resolve_roots(resolver, &layout->root);
    resolve_threads(resolver, &layout->thread);
    resolve_code(resolver, &layout->code);
    resolve_probes(resolver, &layout->probe);
    mono_resolve_execution(resolver, &layout->execution);
}
