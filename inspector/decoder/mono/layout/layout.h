// Where one build of Mono keeps things, by its DWARF or a built-in table. Members are named as Mono
// names them. One that only some releases have does not exist in the others, and reads as 0.
#ifndef INSPECTOR_DECODER_MONO_LAYOUT_LAYOUT_H
#define INSPECTOR_DECODER_MONO_LAYOUT_LAYOUT_H

#include "inspector/decoder/mono/layout/execution_layout.h"

// Macros, which no build describes.
enum {
    WORD_SIZE = 8,
    SGEN_TAG_MASK = 7,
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

struct hash_layout {
    struct member table, size;
    struct member next, key, value; // of an entry
};

struct container_layout {
    struct {
        struct member entries, next_slot;
    } array_list;
    struct {
        struct member data, next_slot;
    } pointer_queue;
    struct {
        struct member pdata, len;
    } pointer_array;
    struct {
        struct member size, data;
    } bit_set;
    struct hash_layout sgen_hash, glib_hash;
    struct {
        struct hash_layout chained; // 4.8; later releases have parallel arrays
        struct member values, gc_type;
    } object_hash;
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
    struct variable cards, shadow_cards;
    address_t build_info_function;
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

struct object_layout {
    uint32_t header_size;
    struct member string_length, string_chars, array_bounds, array_length, array_data;
    struct variable filler_vtable, complex_descriptors, defaults;
    struct member corlib;
    struct {
        int64_t run_length, bitmap, small_pointer_free, complex, vector, complex_array,
            complex_pointer_free;
    } descriptor;
    struct {
        struct member klass, gc_descr, domain, rank, initialized, has_static_fields, slots;
    } vtable;
};

enum {
    WRAPPER_LABEL_COUNT = 17
};

struct metadata_layout {
    struct {
        struct member name, name_space, nested_in, parent, image, type_token, element_class;
        struct member byval_arg, gc_descr, rank, instance_size, element_size, vtable_size;
        struct member valuetype, enumtype, has_references, fields, field_count, first_field;
        struct member static_size, has_cctor, methods_by_slot;
        struct member interface_count, interfaces, interface_offsets;
    } klass;
    struct {
        struct member data, attrs, type, byref, array_element, array_rank;
    } type;
    struct {
        struct member container_class, class_inst, cached_class, argument_count, arguments;
        struct member parameter_number, parameter_constraint, parameter_name;
    } generic;
    struct {
        uint32_t size;
        struct member type, name, parent, offset;
    } field;
    struct {
        struct member klass, name, token, wrapper_type, is_inflated, method_inst;
        struct member flags, slot, declaring;
        struct {
            int64_t type;
            const char *label;
        } wrappers[WRAPPER_LABEL_COUNT];
    } method;
    struct {
        struct member name, guid, dynamic, strings, blobs, guids, tables, assembly, of_assembly;
        struct member table_base, table_rows, table_row_size, table_widths;
    } image;
    struct {
        struct member name, key_token;
    } assembly;
    struct {
        struct variable list, count;
        struct member vtables, special_static_fields, jit_info_table, state;
        struct variable freed_code_size;
        int64_t created_state, unloaded_state;
        struct member id, name, assemblies, assembly, next_assembly;
    } domain;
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

struct thread_layout {
    struct variable list, managed, finalizer, suspend_policy;
    struct member head, next, key, state, flags, gc_disabled, in_critical_region;
    struct member stack_limit, stack_end, old_stack_end;
    struct member tlab_start, tlab_next, tlab_end;
    struct member handle_stack, jit_data, tls, saved_states;
    int64_t state_mask; // all ones where the state is a bit-field
    int64_t detached, blocking, no_gc_flag, cooperative_policy, lmf_key;
    struct {
        struct member registers, float_registers, stack_data, stack_data_size;
        int64_t sp, fp; // indexes of `registers`
    } context;
    struct {
        struct member tid, managed_id, static_data, name_utf8, name_utf16, name_length;
    } internal;
    struct {
        struct member bottom, top, interior, next, size, elements, objects;
    } handles;
    struct {
        struct member head, previous;
        struct member rsp, rbp, trampoline_context; // x86-64
        struct member pc, registers;                // arm64
    } lmf;
};

struct code_layout {
    struct {
        struct member chunk_count, chunks, element_count, elements, last_code_end;
        struct member method, code_start, code_size, unwind_info, clause_count, clauses;
        struct member is_trampoline, from_aot, has_generic_info, has_holes, has_arch_info;
        uint32_t generic_info_size;
        struct member hole_count, holes, epilog_size, trampoline_name;
        struct variable programs;
        struct member program_length, program;
    } jit;
    struct {
        struct variable modules;
        struct member code_start, code_end, methods, assembly, extra_methods;
        struct member records, blob, programs;
    } aot;
    struct {
        address_t function;
        struct variable data;
        struct member in_flight, method;
    } compilation;
};

// Where allocations are sampled and pauses are timed. Any may be 0, and only that feature is lost.
struct probe_layout {
    address_t allocate_small, allocate_large; // both take a vtable and a size
    struct member thread_bytes;               // all that a thread has allocated, since 6.x
    address_t stop_world;
    address_t world_stopped;   // any instruction that runs once, as soon as all have stopped
    address_t world_restarted; // takes the generation and the length of the pause
};

struct mono_layout {
    struct container_layout container;
    struct collector_layout collector;
    struct space_layout space;
    struct pinning_layout pinning;
    struct object_layout object;
    struct metadata_layout metadata;
    struct root_layout root;
    struct thread_layout thread;
    struct code_layout code;
    struct execution_layout execution;
    struct probe_layout probe;
};

// After a change to what it asks for, `make mono-tables` brings the built-in tables up to date.
void mono_resolve_layout(struct resolver *resolver, struct mono_layout *layout);

#endif
