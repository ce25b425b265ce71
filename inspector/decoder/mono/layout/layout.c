#include "inspector/decoder/mono/layout/layout.h"

#include "inspector/decoder/resolver.h"

// Where names are given as alternatives, the newest release's comes first.
#define VARIABLE(names) resolve_variable(resolver, names)
#define MEMBER(types, paths) resolve_member(resolver, types, paths)
#define ENUMERATOR(names) resolve_enumerator(resolver, names)
#define FUNCTION(name) resolve_function(resolver, name)

static void resolve_containers(struct resolver *resolver, struct container_layout *layout)
{
    layout->pointer_array.pdata = MEMBER("GPtrArray", "pdata");
    layout->pointer_array.len = MEMBER("GPtrArray", "len");
    layout->bit_set.size = MEMBER("MonoBitSet", "size");
    layout->bit_set.data = MEMBER("MonoBitSet", "data");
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

static void resolve_objects(struct resolver *resolver, struct object_layout *layout)
{
    *layout = (struct object_layout){
        .header_size = resolve_size(resolver, "_MonoObject|MonoObject"),
        .string_length = MEMBER("_MonoString", "length"),
        .string_chars = MEMBER("_MonoString", "chars"),
        .array_bounds = MEMBER("_MonoArray", "bounds"),
        .array_length = MEMBER("_MonoArray", "max_length"),
        .array_data = MEMBER("_MonoArray", "vector"),
        .defaults = VARIABLE("mono_defaults"),
        .corlib = MEMBER("MonoDefaults", "corlib"),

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
    layout->image.file = MEMBER("_MonoImage", "?raw_data");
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

    layout->pool.next = MEMBER("_MonoMemPool", "next");
    layout->pool.of_domain = MEMBER("_MonoDomain", "mp");
    layout->pool.of_image = MEMBER("_MonoImage", "mempool");
    layout->pool.of_image_set = MEMBER("MonoImageSet", "mempool");
    layout->pool.image_sets = MEMBER("_MonoImage", "image_sets");
}

static void resolve_threads(struct resolver *resolver, struct thread_layout *layout)
{
    *layout = (struct thread_layout){
        .list = VARIABLE("thread_list"),
        .managed = VARIABLE("threads@threads.c"),
        .finalizer = VARIABLE("gc_thread"),
        .suspend_policy = VARIABLE("?mono_threads_suspend_policy_hidden_dont_modify"),
        .head = MEMBER("MonoLinkedListSet", "head"),
        .next = MEMBER("MonoThreadInfo", "node.next"),
        .key = MEMBER("MonoThreadInfo", "node.key"),
        .state = MEMBER("MonoThreadInfo", "thread_state.state|thread_state"),
        .flags = MEMBER("MonoThreadInfo", "?flags"),
        .stack_limit = MEMBER("MonoThreadInfo", "stack_start_limit"),
        .stack_end = MEMBER("MonoThreadInfo", "stack_end"),
        .handle_stack = MEMBER("MonoThreadInfo", "handle_stack"),
        .jit_data = MEMBER("MonoThreadInfo", "jit_data"),
        .tls = MEMBER("MonoThreadInfo", "tls"),
        .saved_states = MEMBER("MonoThreadInfo", "thread_saved_state"),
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
        .jit.domain_info = MEMBER("_MonoDomain", "?runtime_info"),
        .jit.sequence_points = MEMBER("?MonoJitDomainInfo", "seq_points"),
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

void mono_resolve_layout(struct resolver *resolver, struct mono_layout *layout)
{
    resolve_containers(resolver, &layout->container);
    resolve_objects(resolver, &layout->object);
    resolve_classes(resolver, &layout->metadata);
    resolve_types(resolver, &layout->metadata);
    resolve_methods(resolver, &layout->metadata);
    resolve_images_and_domains(resolver, &layout->metadata);
    resolve_threads(resolver, &layout->thread);
    resolve_code(resolver, &layout->code);
    mono_resolve_execution(resolver, &layout->execution);
    layout->build_info_function = FUNCTION("mono_get_runtime_build_info");
}
