// The messages about the collector's heap and its classes.
#include "inspector/snapshot/schema_rows.h"

static const int QUALITIES[] = {STOP_EXACT, STOP_IN_ALLOCATOR, STOP_IN_COLLECTION, STOP_NOT_MADE};
static const int LACKS[] = {LACK_NONE,        LACK_IN_RUNTIME, LACK_IN_CORE, LACK_IN_OLDER_SNAPSHOT,
                            LACK_IN_FORMAT_1, LACK_IN_BUILD};
static const int VALUE_KINDS[] = {VALUE_OPAQUE,  VALUE_SIGNED,    VALUE_UNSIGNED, VALUE_FLOAT,
                                  VALUE_BOOLEAN, VALUE_CHARACTER, VALUE_POINTER,  VALUE_REFERENCE,
                                  VALUE_STRUCT,  VALUE_TAGGED,    VALUE_TEXT};
static const int ENUM_STYLES[] = {ENUM_UNKNOWN, ENUM_PLAIN, ENUM_FLAGS};
static const int STATICS_STATES[] = {STATICS_SET, STATICS_UNSET, STATICS_PARTLY_SET};
static const int SPECIAL_KINDS[] = {SPECIAL_TAGGED, SPECIAL_WEAK_REFERENCE, SPECIAL_WEAK_TAGGED,
                                    SPECIAL_EPHEMERON, SPECIAL_CONSERVATIVE};
static const int SHAPES[] = {SHAPE_PLAIN, SHAPE_ARRAY, SHAPE_STRING, SHAPE_FILLER};
static const int CARD_TABLES[] = {CARD_TABLE, CARD_MOD_UNION};
static const int AREA_KINDS[] = {AREA_NURSERY, AREA_MAJOR, AREA_LARGE, AREA_TABLES};
static const int ROOT_KINDS[] = {ROOT_STATIC,    ROOT_THREAD_STATIC, ROOT_HANDLE,  ROOT_RANGE,
                                 ROOT_FINALIZER, ROOT_STACK,         ROOT_REGISTER};
static const int HANDLE_KINDS[] = {HANDLE_WEAK, HANDLE_WEAK_TRACKING, HANDLE_STRONG, HANDLE_PINNED};
static const int FINALIZER_STATES[] = {FINALIZER_REGISTERED, FINALIZER_READY};
static const int ROUTES[] = {PROMOTED_IN_PLAB, PROMOTED_IN_NEW_PLAB, PROMOTED_OUTSIDE_PLAB};
static const int TRACE_KINDS[] = {TRACE_ALLOCATED, TRACE_MOVED, TRACE_PINNED,
                                  TRACE_PROMOTED,  TRACE_DIED,  TRACE_DEAD_REFERRER};
static const int NATIVE_KINDS[] = {NATIVE_METHOD, NATIVE_TYPE,        NATIVE_ASSEMBLY,
                                   NATIVE_CODE,   NATIVE_CODE_RECORD, NATIVE_STATIC_OBJECT};

#define OWNER range
static const struct schema_member range_members[] = {
    {ONE(1, start), NUMBER},
    {ONE(2, end), NUMBER},
};
SCHEMA(range);
#undef OWNER

#define OWNER member
static const struct schema_member member_members[] = {
    {ONE(1, offset), NUMBER},     {ONE(2, size), NUMBER},     {ONE(3, stride), NUMBER},
    {ONE(4, bit_offset), NUMBER}, {ONE(5, bit_size), NUMBER}, {ONE(6, is_signed), FLAG},
    {ONE(7, exists), FLAG},
};
static SCHEMA(member);
#undef OWNER

#define OF_TYPE(field, member) ONE(field, type.member)
#define OWNER value_tag
static const struct schema_member value_tag_members[] = {
    {OF_TYPE(1, name), NAME},   {OF_TYPE(2, kind), CHOICE(VALUE_KINDS)},
    {OF_TYPE(3, size), NUMBER}, {ONE(4, mask), NUMBER},
    {ONE(5, bits), NUMBER},     {ONE(6, payload), NUMBER},
    {ONE(7, bias), NUMBER},
};
static SCHEMA(value_tag);
#undef OWNER

#define OWNER tag_format
static const struct schema_member tag_format_members[] = {
    {ARRAY(1, tags, count), MESSAGE(value_tag)},
    {ONE(2, address_mask), NUMBER},
    {ONE(3, heap), MESSAGE(range)},
};
static SCHEMA(tag_format);
#undef OWNER

#define OWNER object_format
static const struct schema_member object_format_members[] = {
    {ONE(1, type_mask), NUMBER},      {ONE(2, forwarded_bit), NUMBER},
    {ONE(3, reference_size), NUMBER}, {ONE(4, reference_shift), NUMBER},
    {ONE(5, reference_base), NUMBER}, {ONE(6, nursery_padding), NUMBER},
    {ONE(7, max_small_size), NUMBER}, {ONE(8, values), MESSAGE(tag_format)},
};
static SCHEMA(object_format);
#undef OWNER

#define OWNER block_format
static const struct schema_member block_format_members[] = {
    {ONE(1, size), NUMBER},
    {ONE(2, first_slot), NUMBER},
    {ONE(3, marks_offset), NUMBER},
    {ONE(4, slot_size), MESSAGE(member)},
    {ONE(5, state), MESSAGE(member)},
    {ONE(6, free_list), MESSAGE(member)},
    {ONE(7, pinned), MESSAGE(member)},
    {ONE(8, has_references), MESSAGE(member)},
    {ONE(9, has_pinned), MESSAGE(member)},
    {ONE(10, is_to_space), MESSAGE(member)},
    {ONE(11, unswept_states), NUMBER},
    {ONE(12, sweeping_states), NUMBER},
    {ONE(13, pins_whole_slots), FLAG},
    {ONE(14, has_outside_headers), FLAG},
    {ONE(15, mark_shift), NUMBER},
};
static SCHEMA(block_format);
#undef OWNER

#define OWNER outside_header
static const struct schema_member outside_header_members[] = {
    {ONE(1, marks), NUMBER},
    {ONE(2, slot_size), NUMBER},
    {ONE(3, flags), NUMBER},
};
static SCHEMA(outside_header);
#undef OWNER

#define OWNER card_format
static const struct schema_member card_format_members[] = {
    {ONE(1, table), NUMBER},
    {ONE(2, origin), NUMBER},
    {ONE(3, index_mask), NUMBER},
    {ONE(4, shift), NUMBER},
};
static SCHEMA(card_format);
#undef OWNER

#define OWNER tlab
static const struct schema_member tlab_members[] = {
    {ONE(1, range), MESSAGE(range)},
    {ONE(2, next), NUMBER},
    {ONE(3, tid), NUMBER},
};
static SCHEMA(tlab);
#undef OWNER

#define OWNER nursery
static const struct schema_member nursery_members[] = {
    {ONE(1, range), MESSAGE(range)},      {MANY(2, runs), MESSAGE(range)},
    {MANY(3, fragments), MESSAGE(range)}, {MANY(4, tlabs), MESSAGE(tlab)},
    {ONE(5, min_fragment_size), NUMBER},  {ONE(6, is_degraded), FLAG},
};
static SCHEMA(nursery);
#undef OWNER

#define OWNER large_object
static const struct schema_member large_object_members[] = {
    {ONE(1, address), NUMBER},
    {ONE(2, size), NUMBER},
};
static SCHEMA(large_object);
#undef OWNER

#define OWNER card
static const struct schema_member card_members[] = {
    {ONE(1, address), NUMBER},
    {ONE(2, table), CHOICE(CARD_TABLES)},
};
static SCHEMA(card);
#undef OWNER

#define OWNER area
static const struct schema_member area_members[] = {
    {ONE(1, range), MESSAGE(range)},
    {ONE(2, kind), CHOICE(AREA_KINDS)},
};
static SCHEMA(area);
#undef OWNER

#define OWNER counter
static const struct schema_member counter_members[] = {
    {ONE(1, name), NAME},
    {ONE(2, value), NUMBER},
};
static SCHEMA(counter);
#undef OWNER

#define OWNER pin_queue
static const struct schema_member pin_queue_members[] = {
    {ONE(1, collection), NUMBER},
    {ONE(2, generation), NUMBER},
    {MANY(3, addresses), NUMBER},
    {ONE(4, has_overflowed), FLAG},
};
static SCHEMA(pin_queue);
#undef OWNER

#define OWNER residency
static const struct schema_member residency_members[] = {
    {ONE(1, is_known), FLAG},
    {ONE(2, total), NUMBER},
    {ONE(3, spaces[SPACE_NURSERY]), NUMBER},
    {ONE(4, spaces[SPACE_MAJOR]), NUMBER},
    {ONE(5, spaces[SPACE_LARGE]), NUMBER},
    {ONE(6, tables), NUMBER},
    {ONE(7, stacks), NUMBER},
    {ONE(8, is_from_core), FLAG},
    {ONE(9, has_files), FLAG},
    {ONE(10, files), NUMBER},
};
static SCHEMA(residency);
#undef OWNER

#define OWNER root
static const struct schema_member root_members[] = {
    {ONE(1, kind), CHOICE(ROOT_KINDS)},
    {ONE(2, is_conservative), FLAG},
    {ONE(3, thread), NUMBER},
    {ONE(4, slot), NUMBER},
    {ONE(5, value), NUMBER},
    {ONE(6, name), OPTIONAL_NAME},
    {ONE(7, owner), NUMBER},
    {ONE(8, is_undeclared), FLAG},
    {ONE(9, assembly), OPTIONAL_NAME},
};
static SCHEMA(root);
#undef OWNER

#define OWNER handle
static const struct schema_member handle_members[] = {
    {ONE(1, kind), CHOICE(HANDLE_KINDS)},
    {ONE(2, id), NUMBER},
    {ONE(3, target), NUMBER},
};
static SCHEMA(handle);
#undef OWNER

#define OWNER finalizer
static const struct schema_member finalizer_members[] = {
    {ONE(1, object), NUMBER},
    {ONE(2, state), CHOICE(FINALIZER_STATES)},
};
static SCHEMA(finalizer);
#undef OWNER

#define OWNER record_table
static const struct schema_member record_table_members[] = {
    {ONE(1, is_enabled), FLAG},
    {ONE(2, dropped), NUMBER},
};
static SCHEMA(record_table);
#undef OWNER

#define OWNER promotion
static const struct schema_member promotion_members[] = {
    {ONE(1, class_name), NAME},  {ONE(2, collection), NUMBER}, {ONE(3, size), NUMBER},
    {ONE(4, age), NUMBER},       {ONE(5, is_tenured), FLAG},   {ONE(6, route), CHOICE(ROUTES)},
    {ONE(7, plab_size), NUMBER},
};
static SCHEMA(promotion);
#undef OWNER

#define OWNER promotion_sum
static const struct schema_member promotion_sum_members[] = {
    {ONE(1, class_name), NAME},       {ONE(2, age), NUMBER},          {ONE(3, is_tenured), FLAG},
    {ONE(4, objects), NUMBER},        {ONE(5, bytes), NUMBER},        {ONE(6, new_plabs), NUMBER},
    {ONE(7, new_plab_bytes), NUMBER}, {ONE(8, outside_plab), NUMBER},
};
static SCHEMA(promotion_sum);
#undef OWNER

#define OWNER site
static const struct schema_member site_members[] = {
    {ONE(1, class_name), NAME}, {ONE(2, method), NAME},  {ONE(3, while_compiling), FLAG},
    {ONE(4, objects), NUMBER},  {ONE(5, bytes), NUMBER},
};
static SCHEMA(site);
#undef OWNER

#define OWNER method_record
static const struct schema_member method_record_members[] = {
    {ONE(1, name), NAME},
    {ONE(2, calls), NUMBER},
    {ONE(3, compilations), NUMBER},
    {ONE(4, compile_nanoseconds), NUMBER},
};
static SCHEMA(method_record);
#undef OWNER

#define OWNER trace_event
static const struct schema_member trace_event_members[] = {
    {ONE(1, id), NUMBER},      {ONE(2, kind), CHOICE(TRACE_KINDS)}, {ONE(3, collection), NUMBER},
    {ONE(4, address), NUMBER}, {ONE(5, class_name), NAME},          {ONE(6, offset), NUMBER},
};
static SCHEMA(trace_event);
#undef OWNER

#define OWNER records
static const struct schema_member records_members[] = {
    {ONE(1, are_supported), FLAG},
    {ONE(2, promotion_table), MESSAGE(record_table)},
    {ONE(3, site_table), MESSAGE(record_table)},
    {ONE(4, trace_table), MESSAGE(record_table)},
    {MANY(5, promotions), MESSAGE(promotion)},
    {MANY(6, promotion_sums), MESSAGE(promotion_sum)},
    {ONE(7, promotion_sums_dropped), NUMBER},
    {MANY(8, sites), MESSAGE(site)},
    {MANY(9, methods), MESSAGE(method_record)},
    {MANY(10, trace_events), MESSAGE(trace_event)},
};
static SCHEMA(records);
#undef OWNER

#define OWNER field
static const struct schema_member field_members[] = {
    {ONE(1, name), NAME},
    {ONE(2, offset), NUMBER},
    {ONE(3, type), VALUE_TYPE},
    {ONE(4, inherited), NUMBER},
};
static SCHEMA(field);
#undef OWNER

#define OWNER enumerator
static const struct schema_member enumerator_members[] = {
    {ONE(1, name), NAME},
    {ONE(2, value), NUMBER},
};
static SCHEMA(enumerator);
#undef OWNER

#define OWNER value_type
static const struct schema_member value_type_members[] = {
    {ONE(1, kind), CHOICE(VALUE_KINDS)},
    {ONE(2, name), NAME},
    {ONE(3, size), NUMBER},
    {ARRAY(4, fields, field_count), MESSAGE(field)},
    {ARRAY(5, enumerators, enumerator_count), MESSAGE(enumerator)},
    {ONE(6, enum_style), CHOICE(ENUM_STYLES)},
};
SCHEMA(value_type);
#undef OWNER

#define OWNER special_slot
static const struct schema_member special_slot_members[] = {
    {ONE(1, offset), NUMBER},
    {ONE(2, kind), CHOICE(SPECIAL_KINDS)},
};
static SCHEMA(special_slot);
#undef OWNER

#define OWNER type_layout
static const struct schema_member type_layout_members[] = {
    {ONE(1, shape), CHOICE(SHAPES)},
    {ONE(2, base_size), NUMBER},
    {ONE(3, element_size), NUMBER},
    {ONE(4, length_offset), NUMBER},
    {ONE(5, elements_offset), NUMBER},
    {ONE(6, bounds_offset), NUMBER},
    {ONE(7, rank), NUMBER},
    {ARRAY(8, references.items, references.count), NUMBER},
    {ARRAY(9, element_references.items, element_references.count), NUMBER},
    {ONE(10, holds_ephemerons), FLAG},
    {ARRAY(11, specials.items, specials.count), MESSAGE(special_slot)},
    {ARRAY(12, element_specials.items, element_specials.count), MESSAGE(special_slot)},
    {ONE(13, name_path), OPTIONAL_NAME},
    {ONE(14, element_name_path), OPTIONAL_NAME},
};
static SCHEMA(type_layout);
#undef OWNER

#define OWNER assembly
static const struct schema_member assembly_members[] = {
    {ONE(1, name), OPTIONAL_NAME},
    {ONE(2, path), OPTIONAL_NAME},
    {ONE(3, is_dynamic), FLAG},
    {ONE(4, is_framework), FLAG},
};
static SCHEMA(assembly);
#undef OWNER

#define OWNER app_domain
static const struct schema_member app_domain_members[] = {
    {ONE(1, id), NUMBER},
    {ONE(2, name), NAME},
    {ARRAY(3, assemblies, assembly_count), MESSAGE(assembly)},
};
static SCHEMA(app_domain);
#undef OWNER

#define OWNER program_assembly
static const struct schema_member program_assembly_members[] = {
    {ONE(1, name), NAME},
    {ARRAY(2, references, reference_count), NAME},
};
static SCHEMA(program_assembly);
#undef OWNER

#define OWNER loaded_class
static const struct schema_member loaded_class_members[] = {
    {ONE(1, name), NAME},
    {ARRAY(2, bases, base_count), NAME},
    {ONE(3, names_guests), FLAG},
};
static SCHEMA(loaded_class);
#undef OWNER

#define OWNER defined_class
static const struct schema_member defined_class_members[] = {
    {ONE(1, name), NAME},
    {ONE(2, arity), NUMBER},
    {ONE(3, is_framework), FLAG},
    {ONE(4, is_public), FLAG},
};
static SCHEMA(defined_class);
#undef OWNER

#define OWNER class_statics
static const struct schema_member class_statics_members[] = {
    {ONE(1, key), NUMBER},
    {ONE(2, domain), NUMBER},
    {ONE(3, class_name), NAME},
    {ONE(4, type), VALUE_TYPE},
    {ARRAY(5, words, word_count), NUMBER},
    {ONE(6, state), CHOICE(STATICS_STATES)},
    {ONE(7, constant_count), NUMBER},
    {ONE(8, tid), NUMBER},
};
static SCHEMA(class_statics);
#undef OWNER

#define OWNER native_name
static const struct schema_member native_name_members[] = {
    {ONE(1, address), NUMBER},
    {ONE(2, kind), CHOICE(NATIVE_KINDS)},
    {ONE(3, name), NAME},
    {ONE(4, receiver), NUMBER},
};
static SCHEMA(native_name);
#undef OWNER

#define OWNER heap_type
static const struct schema_member heap_type_members[] = {
    {ONE(1, key), NUMBER},
    {ONE(2, name), NAME},
    {ONE(3, layout), MESSAGE(type_layout)},
    {ARRAY(4, fields, field_count), MESSAGE(field)},
    {ONE(5, element), VALUE_TYPE},
    {ARRAY(6, bases, base_count), NAME},
    {ONE(7, assembly), MESSAGE(assembly)},
    {ONE(8, domain), NUMBER},
};
static SCHEMA(heap_type);
#undef OWNER

#define OWNER saved_heap
static const struct schema_member saved_heap_members[] = {
    {ONE(3, quality), CHOICE(QUALITIES)}, {MANY(4, gaps), NAME},
    {MANY(5, types), MESSAGE(heap_type)}, {ONE(6, objects), MESSAGE(object_format)},
    {ONE(35, lacks_class_details), FLAG}, {MANY(41, lacks), CHOICE(LACKS)},
};
SCHEMA(saved_heap);
#undef OWNER

// It shares its numbers with saved_heap, and so `objects`.
#define OWNER heap
static const struct schema_member heap_members[] = {
    {ONE(6, objects), MESSAGE(object_format)},
    {MANY(7, handles), MESSAGE(handle)},
    {MANY(8, roots), MESSAGE(root)},
    {MANY(9, finalizers), MESSAGE(finalizer)},
    {MANY(10, cards), MESSAGE(card)},
    {MANY(11, blocks), NUMBER},
    {MANY(12, large), MESSAGE(large_object)},
    {ONE(13, nursery), MESSAGE(nursery)},
    {ONE(14, block_format), MESSAGE(block_format)},
    {ONE(15, card_format), MESSAGE(card_format)},
    {ONE(16, runtime_name), NAME},
    {ONE(17, runtime_version), NAME},
    {ONE(18, collector), NAME},
    {ONE(19, is_collecting), FLAG},
    {ONE(20, is_marking), FLAG},
    {ONE(21, committed[SPACE_NURSERY]), NUMBER},
    {ONE(22, committed[SPACE_MAJOR]), NUMBER},
    {ONE(23, committed[SPACE_LARGE]), NUMBER},
    {MANY(24, counters), MESSAGE(counter)},
    {MANY(25, threads), MESSAGE(heap_thread)},
    {MANY(26, cemented), NUMBER},
    {ONE(27, last_pins), MESSAGE(pin_queue)},
    {MANY(28, areas), MESSAGE(area)},
    {ONE(29, records), MESSAGE(records)},
    {ONE(30, residency), MESSAGE(residency)},
    {ONE(31, provenance), MESSAGE(provenance)},
    {MANY(32, statics), MESSAGE(class_statics)},
    {MANY(33, domains), MESSAGE(app_domain)},
    {MANY(34, native_names), MESSAGE(native_name)},
    {MANY(36, loaded_classes), MESSAGE(loaded_class)},
    {ONE(37, execution), MESSAGE(execution)},
    {ONE(38, has_built_in_layout), FLAG},
    {MANY(39, defined_classes), MESSAGE(defined_class)},
    {ONE(40, lacks_some_definitions), FLAG},
    {ONE(42, lines), MESSAGE(source_lines)},
    {ONE(45, native), MESSAGE(native_memory)},
    {MANY(46, descriptors), MESSAGE(descriptor)},
    {ONE(47, quotas), MESSAGE(quotas)},
    {ONE(48, heap_quota), MESSAGE(quota)},
    {MANY(49, outside_headers), MESSAGE(outside_header)},
    {MANY(50, outside_marks), NUMBER},
    {ONE(51, has_lost_marks), FLAG},
    {MANY(52, program_assemblies), MESSAGE(program_assembly)},
    {ONE(53, landmark), NUMBER},
    {ONE(54, has_unloaded_objects), FLAG},
};
SCHEMA(heap);
#undef OWNER
