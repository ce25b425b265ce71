#include "inspector/decoder/mono/metadata/names.h"

#include "inspector/decoder/common.h"
#include "inspector/decoder/mono/metadata/classes.h"
#include "inspector/decoder/mono/metadata/images.h"

enum {
    NESTED_CLASS_INNER = 0,
    NESTED_CLASS_OUTER = 1,
    PARAMETER_OWNER = 2, // twice the number of a TypeDef row
    PARAMETER_NAME = 3,
};

// The first problem ends all further work, so a circular or branching type costs no more than the
// limits on nesting and length allow.
struct speller {
    struct mono *mono;
    struct heap *heap;
    text_buffer text;
    const char *problem;
    bool names_parameters;
};

static const char UNREADABLE[] = "cannot be read";

static bool may_go_on(struct speller *speller, unsigned depth)
{
    if (!speller->problem && depth > MAX_NAME_NESTING)
        speller->problem = "are nested too deeply";
    if (!speller->problem && speller->text.count > MAX_NAME_LENGTH)
        speller->problem = "are too long";
    return !speller->problem;
}

static void append(struct speller *speller, const char *text)
{
    text_append(&speller->text, text, strlen(text));
}

// Appends the string at `address`, up to the first of the characters in `ends`. False if empty.
static bool append_string(struct speller *speller, address_t address, const char *ends)
{
    text_buffer string = {0};
    if (!reader_string(speller->mono->base.reader, address, MAX_NAME_LENGTH, &string))
        speller->problem = "are too long or cannot be read";
    size_t length = strcspn(text_string(&string), ends);
    text_append(&speller->text, text_string(&string), length);
    vector_free(&string);
    return length > 0;
}

static void append_namespace(struct speller *speller, address_t name_space)
{
    if (append_string(speller, name_space, ""))
        append(speller, ".");
}

static void append_class_path(struct speller *speller, address_t klass, unsigned depth)
{
    struct mono *mono = speller->mono;
    const struct metadata_layout *layout = &mono->layout.metadata;
    if (!may_go_on(speller, depth))
        return;
    address_t image = peek(mono, klass, layout->klass.image);
    address_t outer = peek(mono, klass, layout->klass.nested_in);
    if (!image) {
        speller->problem = UNREADABLE;
    } else if (!mono_trust_image(mono, speller->heap, image)) {
        mono_append_placeholder(mono, &speller->text, image,
                                peek(mono, klass, layout->klass.type_token));
    } else {
        if (outer) {
            append_class_path(speller, outer, depth + 1);
            append(speller, ".");
        } else {
            append_namespace(speller, peek(mono, klass, layout->klass.name_space));
        }
        append_string(speller, peek(mono, klass, layout->klass.name), "`");
    }
}

static void append_type(struct speller *speller, address_t address, unsigned depth);

static void append_arguments(struct speller *speller, address_t instance, unsigned depth)
{
    struct mono *mono = speller->mono;
    const struct metadata_layout *layout = &mono->layout.metadata;
    uint64_t count = peek(mono, instance, layout->generic.argument_count);
    append(speller, "<");
    for (uint64_t i = 0; i < count && !speller->problem; i++) {
        append(speller, i ? "," : "");
        append_type(speller, peek_word(mono, array_element(instance, layout->generic.arguments, i)),
                    depth + 1);
    }
    append(speller, ">");
}

static void append_array(struct speller *speller, address_t array, unsigned depth)
{
    struct mono *mono = speller->mono;
    const struct metadata_layout *layout = &mono->layout.metadata;
    append_type(speller, mono_type_of_class(mono, peek(mono, array, layout->type.array_element)),
                depth + 1);
    uint64_t rank = peek(mono, array, layout->type.array_rank);
    append(speller, rank == 1 ? "[*" : "[");
    for (uint64_t i = 1; i < rank && i < MAX_ARRAY_RANK; i++)
        append(speller, ",");
    append(speller, "]");
}

// Shared code has parameters such as T_REF, which Mono names in its own memory. Any other name is
// in an assembly that was not checked, so the position stands for it.
static void append_parameter(struct speller *speller, struct mono_type type)
{
    struct mono *mono = speller->mono;
    const struct metadata_layout *layout = &mono->layout.metadata;
    address_t name =
        speller->names_parameters || peek(mono, type.data, layout->generic.parameter_constraint)
            ? peek(mono, type.data, layout->generic.parameter_name)
            : 0;
    if (name)
        append_string(speller, name, "");
    else
        text_format(&speller->text, "%s%" PRIu64,
                    type.element == ELEMENT_METHOD_PARAMETER ? "!!" : "!",
                    peek(mono, type.data, layout->generic.parameter_number));
}

// Of a generic definition; nothing for any other class.
static void append_declared_parameters(struct speller *speller, address_t klass)
{
    struct mono *mono = speller->mono;
    const struct metadata_layout *layout = &mono->layout.metadata;
    address_t image = peek(mono, klass, layout->klass.image);
    if (peek(mono, image, layout->image.dynamic) || !mono_image_is_trusted(mono, image))
        return;
    struct metadata_table table = mono_table(mono, image, TABLE_GENERIC_PARAM);
    uint32_t owner = 2 * (peek(mono, klass, layout->klass.type_token) & TOKEN_ROW_MASK);
    uint32_t first = mono_table_count_up_to(mono, &table, PARAMETER_OWNER, owner - 1), row = first;
    for (; owner && mono_table_cell(mono, &table, row, PARAMETER_OWNER) == owner &&
           may_go_on(speller, 0);
         row++) {
        append(speller, row == first ? "<" : ",");
        append_string(speller, mono_table_string(mono, image, &table, row, PARAMETER_NAME), "");
    }
    append(speller, row == first ? "" : ">");
}

static void append_type(struct speller *speller, address_t address, unsigned depth)
{
    struct mono *mono = speller->mono;
    const struct metadata_layout *layout = &mono->layout.metadata;
    if (!may_go_on(speller, depth))
        return;
    struct mono_type type = mono_read_type(mono, address);
    switch (type.element) {
    case ELEMENT_STRUCT:
    case ELEMENT_CLASS:
        append_class_path(speller, type.data, depth);
        if (speller->names_parameters)
            append_declared_parameters(speller, type.data);
        break;
    case ELEMENT_GENERIC_INSTANCE:
        append_class_path(speller, peek(mono, type.data, layout->generic.container_class), depth);
        append_arguments(speller, peek(mono, type.data, layout->generic.class_inst), depth);
        break;
    case ELEMENT_VECTOR:
        append_type(speller, mono_type_of_class(mono, type.data), depth + 1);
        append(speller, "[]");
        break;
    case ELEMENT_ARRAY:
        append_array(speller, type.data, depth);
        break;
    case ELEMENT_POINTER:
        append_type(speller, type.data, depth + 1);
        append(speller, "*");
        break;
    case ELEMENT_CLASS_PARAMETER:
    case ELEMENT_METHOD_PARAMETER:
        append_parameter(speller, type);
        break;
    default:
        if (mono_builtin_type(type.element))
            append(speller, mono_builtin_type(type.element)->name);
        else
            speller->problem = UNREADABLE;
    }
}

// `noun` and `address` make the placeholder, if one is needed.
static const char *finish(struct speller *speller, const char *noun, address_t address)
{
    struct arena *arena = &speller->heap->arena;
    const char *name;
    if (may_go_on(speller, 0)) {
        name = text_name(arena, text_string(&speller->text), speller->text.count, 1);
    } else {
        heap_add_gap(speller->heap, "some %s names %s, and are shown as %s@ADDRESS", noun,
                     speller->problem, noun);
        name = arena_format(arena, "%s@" ADDRESS_FORMAT, noun, address);
    }
    vector_free(&speller->text);
    return name;
}

const char *mono_type_name(struct mono *mono, struct heap *heap, address_t type)
{
    struct speller speller = {.mono = mono, .heap = heap};
    append_type(&speller, type, 0);
    return finish(&speller, "class", type);
}

const char *mono_reflected_type_name(struct mono *mono, struct heap *heap, address_t type)
{
    struct speller speller = {.mono = mono, .heap = heap, .names_parameters = true};
    append_type(&speller, type, 0);
    append(&speller, peek(mono, type, mono->layout.metadata.type.byref) ? "&" : "");
    return finish(&speller, "class", type);
}

const char *mono_class_name(struct mono *mono, struct heap *heap, address_t klass)
{
    return mono_type_name(mono, heap, mono_type_of_class(mono, klass));
}

const char *mono_field_name(struct mono *mono, struct heap *heap, address_t field)
{
    const struct metadata_layout *layout = &mono->layout.metadata;
    struct speller speller = {.mono = mono, .heap = heap};
    address_t klass = peek(mono, field, layout->field.parent);
    if (mono_trust_image(mono, heap, peek(mono, klass, layout->klass.image)))
        append_string(&speller, peek(mono, field, layout->field.name), "");
    else
        text_format(&speller.text, "field#%" PRIu64,
                    (field - peek(mono, klass, layout->klass.fields)) / layout->field.size);
    return finish(&speller, "field", field);
}

static void append_wrapper_label(struct speller *speller, int64_t wrapper_type)
{
    const struct metadata_layout *layout = &speller->mono->layout.metadata;
    append(speller, "(wrapper");
    for (size_t i = 0; i < WRAPPER_LABEL_COUNT; i++)
        if (layout->method.wrappers[i].type == wrapper_type)
            text_format(&speller->text, " %s", layout->method.wrappers[i].label);
    append(speller, ") ");
}

// `name` is the address of the method's own name, and `method` has its generic arguments.
static const char *finish_method(struct speller *speller, address_t klass, address_t name,
                                 address_t method)
{
    struct mono *mono = speller->mono;
    const struct metadata_layout *layout = &mono->layout.metadata;
    append_type(speller, mono_type_of_class(mono, klass), 0);
    append(speller, ".");
    append_string(speller, name, "");
    if (peek(mono, method, layout->method.is_inflated) &&
        peek(mono, method, layout->method.method_inst))
        append_arguments(speller, peek(mono, method, layout->method.method_inst), 0);
    return finish(speller, "method", method);
}

const char *mono_method_name(struct mono *mono, struct heap *heap, address_t method)
{
    const struct metadata_layout *layout = &mono->layout.metadata;
    struct speller speller = {.mono = mono, .heap = heap};
    int64_t wrapper_type = (int64_t)peek(mono, method, layout->method.wrapper_type);
    if (wrapper_type)
        append_wrapper_label(&speller, wrapper_type);
    address_t klass = peek(mono, method, layout->method.klass);
    address_t image = peek(mono, klass, layout->klass.image);
    if (!mono_trust_image(mono, heap, image)) {
        mono_append_placeholder(mono, &speller.text, image,
                                peek(mono, method, layout->method.token));
        return finish(&speller, "method", method);
    }
    return finish_method(&speller, klass, peek(mono, method, layout->method.name), method);
}

const char *mono_method_name_in(struct mono *mono, struct heap *heap, address_t klass,
                                address_t name, address_t method)
{
    return finish_method(&(struct speller){.mono = mono, .heap = heap}, klass, name, method);
}

// `number` counts the rows of the TypeDef table from 1.
static void append_type_row(struct speller *speller, address_t image, uint32_t number,
                            unsigned depth)
{
    struct mono *mono = speller->mono;
    if (!may_go_on(speller, depth))
        return;
    struct metadata_table types = mono_table(mono, image, TABLE_TYPE_DEF);
    struct metadata_table nesting = mono_table(mono, image, TABLE_NESTED_CLASS);
    uint32_t row = mono_table_count_up_to(mono, &nesting, NESTED_CLASS_INNER, number) - 1;
    if (mono_table_cell(mono, &nesting, row, NESTED_CLASS_INNER) == number) {
        append_type_row(speller, image, mono_table_cell(mono, &nesting, row, NESTED_CLASS_OUTER),
                        depth + 1);
        append(speller, ".");
    } else {
        append_namespace(speller,
                         mono_table_string(mono, image, &types, number - 1, TYPE_ROW_NAMESPACE));
    }
    append_string(speller, mono_table_string(mono, image, &types, number - 1, TYPE_ROW_NAME), "`");
}

const char *mono_type_row_name(struct mono *mono, struct heap *heap, address_t image, uint32_t row)
{
    struct speller speller = {.mono = mono, .heap = heap};
    append_type_row(&speller, image, row + 1, 0);
    return finish(&speller, "class", (uint32_t)TABLE_TYPE_DEF << TOKEN_TABLE_SHIFT | (row + 1));
}

const char *mono_method_row_name(struct mono *mono, struct heap *heap, address_t image,
                                 uint32_t row)
{
    struct speller speller = {.mono = mono, .heap = heap};
    uint32_t token = (uint32_t)TABLE_METHOD_DEF << TOKEN_TABLE_SHIFT | (row + 1);
    if (mono_trust_image(mono, heap, image)) {
        struct metadata_table types = mono_table(mono, image, TABLE_TYPE_DEF);
        struct metadata_table methods = mono_table(mono, image, TABLE_METHOD_DEF);
        append_type_row(&speller, image,
                        mono_table_count_up_to(mono, &types, TYPE_DEF_FIRST_METHOD, row + 1), 0);
        append(&speller, ".");
        append_string(&speller, mono_table_string(mono, image, &methods, row, METHOD_DEF_NAME), "");
    } else {
        mono_append_placeholder(mono, &speller.text, image, token);
    }
    return finish(&speller, "method", token);
}
