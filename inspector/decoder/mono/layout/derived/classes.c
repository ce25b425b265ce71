// MonoClass and what hangs from it. A few classes are known by exported functions, and the rest are
// held to their rows in the class library's metadata.
#include "inspector/decoder/mono/layout/derived/topics.h"

enum {
    ELEMENT_INT32 = 0x08,
    // ECMA-335, II.22 and II.23.1.5.
    TYPE_DEF_FIRST_FIELD = 4,
    FIELD_ROW_FLAGS = 0,
    FIELD_ROW_NAME = 1,
    FIELD_STATIC = 0x10,
    NOT_KNOWN = 2, // among the expected values of a bit
    MAX_SEARCHED_METHODS = 1024,
};

#define LAYOUT (evidence->layout->metadata)
#define KNOWN(name) (evidence->known[CLASS_##name])

static const struct {
    const char *function, *name_space, *name;
    enum element_type element;
} KNOWN_CLASSES[KNOWN_CLASS_COUNT] = {
    [CLASS_OBJECT] = {"mono_get_object_class", "System", "Object", ELEMENT_OBJECT},
    [CLASS_STRING] = {"mono_get_string_class", "System", "String", ELEMENT_STRING},
    [CLASS_INT32] = {"mono_get_int32_class", "System", "Int32", (enum element_type)ELEMENT_INT32},
    [CLASS_EXCEPTION] = {"mono_get_exception_class", "System", "Exception", ELEMENT_CLASS},
    [CLASS_THREAD] = {"mono_get_thread_class", "System.Threading", "Thread", ELEMENT_CLASS},
};

// Defines a test that each known class, as `klass` and `known`, must pass.
#define EACH_KNOWN_CLASS(test, condition)                                                          \
    static bool test(struct evidence *evidence)                                                    \
    {                                                                                              \
        for (size_t known = 0; known < KNOWN_CLASS_COUNT; known++) {                               \
            address_t klass = evidence->known[known];                                              \
            if (!(condition))                                                                      \
                return false;                                                                      \
        }                                                                                          \
        return true;                                                                               \
    }

EACH_KNOWN_CLASS(have_names, evidence_is_text(evidence, PEEK(klass, LAYOUT.klass.name),
                                              KNOWN_CLASSES[known].name))
EACH_KNOWN_CLASS(have_namespaces, evidence_is_text(evidence, PEEK(klass, LAYOUT.klass.name_space),
                                                   KNOWN_CLASSES[known].name_space))
EACH_KNOWN_CLASS(are_in_corlib, PEEK(klass, LAYOUT.klass.image) == evidence->corlib)
EACH_KNOWN_CLASS(have_tokens,
                 PEEK(klass, LAYOUT.klass.type_token) >> TOKEN_TABLE_SHIFT == TABLE_TYPE_DEF)
EACH_KNOWN_CLASS(are_own_elements, PEEK(klass, LAYOUT.klass.element_class) == klass)
EACH_KNOWN_CLASS(are_not_nested, !PEEK(klass, LAYOUT.klass.nested_in))
EACH_KNOWN_CLASS(have_no_rank, !PEEK(klass, LAYOUT.klass.rank))
EACH_KNOWN_CLASS(are_no_enums, !PEEK(klass, LAYOUT.klass.enumtype))
EACH_KNOWN_CLASS(tell_value_types, PEEK(klass, LAYOUT.klass.valuetype) == (known == CLASS_INT32))
EACH_KNOWN_CLASS(have_types,
                 mono_is_class(evidence->mono, klass) &&
                     mono_read_type(evidence->mono, mono_type_of_class(evidence->mono, klass))
                             .element == KNOWN_CLASSES[known].element &&
                     !PEEK(mono_type_of_class(evidence->mono, klass), LAYOUT.type.byref))

static bool have_parents(struct evidence *evidence)
{
    return !PEEK(KNOWN(OBJECT), LAYOUT.klass.parent) &&
           PEEK(KNOWN(STRING), LAYOUT.klass.parent) == KNOWN(OBJECT) &&
           PEEK(KNOWN(EXCEPTION), LAYOUT.klass.parent) == KNOWN(OBJECT);
}

static bool have_sizes(struct evidence *evidence)
{
    uint32_t header = evidence->layout->object.header_size;
    return PEEK(KNOWN(OBJECT), LAYOUT.klass.instance_size) == header &&
           PEEK(KNOWN(INT32), LAYOUT.klass.instance_size) == header + sizeof(int32_t);
}

bool derive_classes(struct evidence *evidence)
{
    for (size_t i = 0; i < KNOWN_CLASS_COUNT; i++) {
        evidence->known[i] = evidence_returned_by(evidence, KNOWN_CLASSES[i].function);
        if (!confirm_fact(evidence, KNOWN_CLASSES[i].function, evidence->known[i]))
            return false;
    }
    return DERIVE("MonoClass.name", LAYOUT.klass.name, have_names, "mono_class_get_name",
                  .span = CLASS_SPAN) &&
           DERIVE("MonoClass.name_space", LAYOUT.klass.name_space, have_namespaces,
                  "mono_class_get_namespace", .span = CLASS_SPAN) &&
           DERIVE("MonoClass.image", LAYOUT.klass.image, are_in_corlib, "mono_class_get_image",
                  .span = CLASS_SPAN) &&
           DERIVE("MonoClass.type_token", LAYOUT.klass.type_token, have_tokens,
                  "mono_class_get_type_token", .span = CLASS_SPAN) &&
           DERIVE("MonoClass.parent", LAYOUT.klass.parent, have_parents, "mono_class_get_parent",
                  .span = CLASS_SPAN) &&
           DERIVE("MonoClass.instance_size", LAYOUT.klass.instance_size, have_sizes,
                  "mono_class_instance_size", .span = CLASS_SPAN) &&
           DERIVE("MonoClass.element_class", LAYOUT.klass.element_class, are_own_elements,
                  "mono_class_get_element_class") &&
           DERIVE("MonoClass.nested_in", LAYOUT.klass.nested_in, are_not_nested,
                  "mono_class_get_nesting_type") &&
           DERIVE("MonoClass.rank", LAYOUT.klass.rank, have_no_rank, "mono_class_get_rank") &&
           DERIVE("MonoClass.valuetype", LAYOUT.klass.valuetype, tell_value_types,
                  "mono_class_is_valuetype") &&
           DERIVE("MonoClass.enumtype", LAYOUT.klass.enumtype, are_no_enums,
                  "mono_class_is_enum") &&
           DERIVE("MonoType.type", LAYOUT.type.type, NULL, "mono_type_get_type") &&
           DERIVE("MonoType.byref", LAYOUT.type.byref, NULL, "mono_type_is_byref") &&
           DERIVE("MonoClass.byval_arg", LAYOUT.klass.byval_arg, have_types, "mono_class_get_type",
                  .kind = ACCESSOR_ADDRESS, .span = CLASS_SPAN) &&
           DERIVE("MonoMethod.klass", LAYOUT.method.klass, NULL, "mono_method_get_class") &&
           DERIVE("MonoMethod.name", LAYOUT.method.name, NULL, "mono_method_get_name") &&
           DERIVE("MonoMethod.token", LAYOUT.method.token, NULL, "mono_method_get_token");
}

// The rows, counted from 0, that a class has in the table to which this column of TypeDef refers.
static struct range rows_of(struct evidence *evidence, address_t klass, unsigned column,
                            enum table_id table)
{
    struct mono *mono = evidence->mono;
    struct metadata_table types = mono_table(mono, evidence->corlib, TABLE_TYPE_DEF);
    uint32_t row = PEEK(klass, LAYOUT.klass.type_token) & TOKEN_ROW_MASK;
    return (struct range){mono_table_cell(mono, &types, row - 1, column) - 1,
                          row < types.rows ? mono_table_cell(mono, &types, row, column) - 1
                                           : mono_table(mono, evidence->corlib, table).rows};
}

static struct range field_rows(struct evidence *evidence, address_t klass)
{
    return rows_of(evidence, klass, TYPE_DEF_FIRST_FIELD, TABLE_FIELD);
}

static bool have_first_fields(struct evidence *evidence)
{
    VECTOR_EACH(klass, &evidence->classes)
        if (PEEK(*klass, LAYOUT.klass.first_field) != field_rows(evidence, *klass).start)
            return false;
    return true;
}

static bool count_fields(struct evidence *evidence)
{
    VECTOR_EACH(klass, &evidence->classes)
        if (PEEK(*klass, LAYOUT.klass.field_count) != range_size(field_rows(evidence, *klass)))
            return false;
    return true;
}

static address_t exception_field(struct evidence *evidence, uint32_t index)
{
    return PEEK(KNOWN(EXCEPTION), LAYOUT.klass.fields) + (uint64_t)index * LAYOUT.field.size;
}

static bool is_exception_field(struct evidence *evidence, uint32_t index)
{
    struct metadata_table fields = mono_table(evidence->mono, evidence->corlib, TABLE_FIELD);
    uint32_t row = field_rows(evidence, KNOWN(EXCEPTION)).start + index;
    address_t field = exception_field(evidence, index);
    return evidence_is_pointer(evidence, field) &&
           PEEK(field, LAYOUT.field.parent) == KNOWN(EXCEPTION) &&
           PEEK(field, LAYOUT.field.name) ==
               mono_table_string(evidence->mono, evidence->corlib, &fields, row, FIELD_ROW_NAME);
}

static bool has_first_field(struct evidence *evidence)
{
    return is_exception_field(evidence, 0);
}

static bool has_second_field(struct evidence *evidence)
{
    return is_exception_field(evidence, 1);
}

static bool describe_fields(struct evidence *evidence)
{
    struct metadata_table fields = mono_table(evidence->mono, evidence->corlib, TABLE_FIELD);
    struct range rows = field_rows(evidence, KNOWN(EXCEPTION));
    struct range instance = {evidence->layout->object.header_size,
                             PEEK(KNOWN(EXCEPTION), LAYOUT.klass.instance_size)};
    for (uint32_t i = 0; i < min_u64(range_size(rows), SAMPLE_SIZE); i++) {
        address_t field = exception_field(evidence, i);
        uint32_t flags = mono_table_cell(evidence->mono, &fields, rows.start + i, FIELD_ROW_FLAGS);
        if (PEEK(PEEK(field, LAYOUT.field.type), LAYOUT.type.attrs) != flags ||
            !(flags & FIELD_STATIC || range_contains(instance, PEEK(field, LAYOUT.field.offset))))
            return false;
    }
    return true;
}

static uint64_t expect_static_constructor(struct evidence *evidence, address_t klass)
{
    struct mono *mono = evidence->mono;
    struct metadata_table methods = mono_table(mono, evidence->corlib, TABLE_METHOD_DEF);
    struct range rows = rows_of(evidence, klass, TYPE_DEF_FIRST_METHOD, TABLE_METHOD_DEF);
    if (range_size(rows) > MAX_SEARCHED_METHODS)
        return NOT_KNOWN;
    for (uint32_t row = rows.start; row < rows.end; row++) {
        char name[sizeof ".cctor"];
        if (reader_bytes(mono->base.reader,
                         mono_table_string(mono, evidence->corlib, &methods, row, METHOD_DEF_NAME),
                         name, sizeof name) &&
            memcmp(name, ".cctor", sizeof name) == 0)
            return true;
    }
    return false;
}

// Not known for a class whose only references would be inside structs.
static uint64_t expect_references(struct evidence *evidence, address_t klass)
{
    address_list lineage = {0};
    mono_list_lineage(evidence->mono, klass, &lineage);
    uint64_t expected = false;
    VECTOR_EACH(level, &lineage) {
        address_t field = PEEK(*level, LAYOUT.klass.fields);
        uint64_t count =
            PEEK(mono_class_definition(evidence->mono, *level), LAYOUT.klass.field_count);
        for (uint64_t i = 0; field && i < min_u64(count, MAX_FIELDS) && expected != true; i++) {
            address_t type = PEEK(field + i * LAYOUT.field.size, LAYOUT.field.type);
            enum element_type element = mono_read_type(evidence->mono, type).element;
            const struct value_type *builtin = mono_builtin_type(element);
            if (PEEK(type, LAYOUT.type.attrs) & FIELD_STATIC)
                continue;
            if (builtin ? builtin->kind == VALUE_REFERENCE
                        : element == ELEMENT_CLASS || element == ELEMENT_VECTOR)
                expected = true;
            else if (!builtin)
                expected = NOT_KNOWN;
        }
    }
    vector_free(&lineage);
    return expected;
}

static bool is_as_expected(struct evidence *evidence, struct member bit)
{
    for (size_t i = 0; i < evidence->classes.count; i++)
        if (evidence->expected[i] != NOT_KNOWN &&
            PEEK(evidence->classes.items[i], bit) != evidence->expected[i])
            return false;
    return true;
}

static bool tell_static_constructors(struct evidence *evidence)
{
    return is_as_expected(evidence, LAYOUT.klass.has_cctor);
}

static bool tell_references(struct evidence *evidence)
{
    return is_as_expected(evidence, LAYOUT.klass.has_references);
}

// The flags end before the parent.
static bool derive_flag(struct evidence *evidence, const char *name, struct member *bit,
                        uint32_t start, uint64_t (*expect)(struct evidence *, address_t),
                        fact_test *test)
{
    evidence->expected = memory_new(evidence->classes.count, sizeof *evidence->expected);
    for (size_t i = 0; i < evidence->classes.count; i++)
        evidence->expected[i] = expect(evidence, evidence->classes.items[i]);
    bool is_found = SEARCH(name, *bit, test, .start = start,
                           .span = max_u64(LAYOUT.klass.parent.offset, start) - start);
    free(evidence->expected);
    evidence->expected = NULL;
    return is_found;
}

static bool share_descriptors(struct evidence *evidence)
{
    const struct object_layout *objects = &evidence->layout->object;
    VECTOR_EACH(vtable, &evidence->vtables)
        if (PEEK(PEEK(*vtable, objects->vtable.klass), LAYOUT.klass.gc_descr) !=
            PEEK(*vtable, objects->vtable.gc_descr))
            return false;
    return true;
}

static bool size_elements(struct evidence *evidence)
{
    VECTOR_EACH(vtable, &evidence->vtables) {
        address_t klass = PEEK(*vtable, evidence->layout->object.vtable.klass);
        address_t element = PEEK(klass, LAYOUT.klass.element_class);
        uint64_t size =
            PEEK(element, LAYOUT.klass.valuetype)
                ? PEEK(element, LAYOUT.klass.instance_size) - evidence->layout->object.header_size
                : WORD_SIZE;
        if (PEEK(klass, LAYOUT.klass.rank) && (PEEK(klass, LAYOUT.klass.element_size) != size ||
                                               !mono_is_class(evidence->mono, klass)))
            return false;
    }
    return true;
}

bool derive_fields(struct evidence *evidence)
{
    return SEARCH("MonoClassDef.first_field_idx", LAYOUT.klass.first_field, have_first_fields,
                  .span = CLASS_SPAN) &&
           SEARCH("MonoClassDef.field_count", LAYOUT.klass.field_count, count_fields,
                  .span = CLASS_SPAN) &&
           DERIVE("MonoClassField.parent", LAYOUT.field.parent, NULL, "mono_field_get_parent") &&
           DERIVE("MonoClassField.name", LAYOUT.field.name, NULL, "mono_field_get_name") &&
           DERIVE("MonoClassField.offset", LAYOUT.field.offset, NULL, "mono_field_get_offset") &&
           SEARCH("MonoClass.fields", LAYOUT.klass.fields, has_first_field,
                  .span = LAYOUT.klass.first_field.offset) &&
           derive_size(evidence, "MonoClassField", &LAYOUT.field.size, SMALL_SPAN,
                       has_second_field) &&
           SEARCH("MonoClassField.type", LAYOUT.field.type, describe_fields,
                  .span = LAYOUT.field.size) &&
           DERIVE("MonoClass.element_size", LAYOUT.klass.element_size, size_elements,
                  "mono_array_element_size", .span = CLASS_SPAN) &&
           SEARCH("MonoClass.gc_descr", LAYOUT.klass.gc_descr, share_descriptors,
                  .span = LAYOUT.klass.first_field.offset) &&
           derive_flag(evidence, "MonoClass.has_cctor", &LAYOUT.klass.has_cctor,
                       LAYOUT.klass.instance_size.offset + sizeof(int32_t),
                       expect_static_constructor, tell_static_constructors) &&
           derive_flag(evidence, "MonoClass.has_references", &LAYOUT.klass.has_references,
                       LAYOUT.klass.has_cctor.offset, expect_references, tell_references);
}

static address_t generic_of(struct evidence *evidence, address_t klass)
{
    return mono_read_type(evidence->mono, mono_type_of_class(evidence->mono, klass)).data;
}

static bool instances_lead_back(struct evidence *evidence)
{
    VECTOR_EACH(klass, &evidence->generics)
        if (!mono_is_class(evidence->mono, *klass))
            return false;
    return true;
}

static bool have_definitions(struct evidence *evidence)
{
    VECTOR_EACH(klass, &evidence->generics) {
        address_t definition = mono_class_definition(evidence->mono, *klass);
        if (definition == *klass || !mono_is_class(evidence->mono, definition) ||
            PEEK(definition, LAYOUT.klass.name) != PEEK(*klass, LAYOUT.klass.name))
            return false;
    }
    return true;
}

// A class that is not nested has as many arguments as its name says. Numbers come before them.
static bool have_arguments(struct evidence *evidence)
{
    VECTOR_EACH(klass, &evidence->generics) {
        address_t arguments = PEEK(generic_of(evidence, *klass), LAYOUT.generic.class_inst);
        uint64_t count = PEEK(arguments, LAYOUT.generic.argument_count);
        address_t list = arguments + LAYOUT.generic.arguments.offset, first = PEEK_WORD(list);
        char *pattern = memory_format("*`%" PRIu64, count);
        bool is_sound =
            count && evidence_is_pointer(evidence, first) &&
            !evidence_is_pointer(evidence, PEEK_WORD(list - WORD_SIZE)) &&
            mono_read_type(evidence->mono, first).element - 1U < ELEMENT_VECTOR &&
            (PEEK(mono_class_definition(evidence->mono, *klass), LAYOUT.klass.nested_in) ||
             evidence_is_text(evidence, PEEK(*klass, LAYOUT.klass.name), pattern));
        free(pattern);
        if (!is_sound)
            return false;
    }
    return true;
}

static bool list_generics(struct evidence *evidence)
{
    struct mono *mono = evidence->mono;
    address_list vtables = {0};
    mono_list_vtables(mono, evidence->domain, &vtables);
    evidence->generics.count = 0;
    for (size_t i = 0; i < vtables.count && evidence->generics.count < SAMPLE_SIZE; i++) {
        address_t klass = PEEK(vtables.items[i], evidence->layout->object.vtable.klass);
        if (PEEK(klass, LAYOUT.klass.image) == evidence->corlib &&
            mono_read_type(mono, mono_type_of_class(mono, klass)).element ==
                ELEMENT_GENERIC_INSTANCE)
            vector_push(&evidence->generics, klass);
    }
    vector_free(&vtables);
    return evidence->generics.count;
}

bool derive_generics(struct evidence *evidence)
{
    if (!list_generics(evidence))
        return evidence_too_early(evidence);
    return SEARCH("MonoGenericClass.cached_class", LAYOUT.generic.cached_class, instances_lead_back,
                  .span = SMALL_SPAN / 2, .takes_first = true) &&
           SEARCH("MonoGenericClass.container_class", LAYOUT.generic.container_class,
                  have_definitions, .span = LAYOUT.generic.cached_class.offset) &&
           SEARCH("MonoGenericClass.context", LAYOUT.generic.class_inst, have_arguments,
                  .span = LAYOUT.generic.cached_class.offset);
}
