// Where one build of Mono keeps all but its collector, by its DWARF or a built-in table. Members
// are named as Mono names them. One that only some releases have does not exist in the others, and
// reads as 0.
#ifndef INSPECTOR_DECODER_MONO_LAYOUT_LAYOUT_H
#define INSPECTOR_DECODER_MONO_LAYOUT_LAYOUT_H

#include "inspector/decoder/mono/layout/execution_layout.h"

enum {
    WORD_SIZE = 8,
    POINTER_TAG_MASK = 7, // the low bits of a link or a vtable pointer, which may carry flags
};

struct hash_layout {
    struct member table, size;
    struct member next, key, value; // of an entry
};

struct container_layout {
    struct {
        struct member pdata, len;
    } pointer_array;
    struct {
        struct member size, data;
    } bit_set;
    struct hash_layout glib_hash;
    struct {
        struct hash_layout chained; // 4.8; later releases have parallel arrays
        struct member values, gc_type;
    } object_hash;
};

struct object_layout {
    uint32_t header_size;
    struct member string_length, string_chars, array_bounds, array_length, array_data;
    struct variable defaults;
    struct member corlib;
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
        struct member file; // its first byte, in memory
        struct member name, guid, dynamic, strings, blobs, guids, tables, assembly, of_assembly;
        struct member table_base, table_rows, table_row_size, table_widths;
    } image;
    struct {
        struct member name, key_token;
    } assembly;
    struct {
        struct variable list, count;
        struct member memory_manager; // if it exists, it has `vtables` and the domain's pool
        struct member vtables, special_static_fields, jit_info_table, state;
        struct variable freed_code_size;
        int64_t created_state, unloaded_state;
        struct member id, name, assemblies, assembly, next_assembly;
    } domain;
    struct {
        struct member next, of_domain, of_image, of_image_set, image_sets;
    } pool;
};

struct thread_layout {
    struct variable list, managed, finalizer, suspend_policy;
    struct member head, next, key, state, flags;
    struct member stack_limit, stack_end;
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
        struct member domain_info, sequence_points;
        struct variable programs;
        // An entry of `programs` points at a length and bytes, or else has this size and holds the
        // length and a pointer.
        struct member program_length, program;
        uint32_t program_entry_size;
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

struct mono_layout {
    struct container_layout container;
    struct object_layout object;
    struct metadata_layout metadata;
    struct thread_layout thread;
    struct code_layout code;
    struct execution_layout execution;
    address_t build_info_function;
};

// After a change to what it asks for, `make mono-tables` brings the built-in tables up to date.
void mono_resolve_layout(struct resolver *resolver, struct mono_layout *layout);

#endif
