// Mono parses no signature for a method that was compiled ahead of time, so these are read from the
// assembly's own blobs (ECMA-335, II.23.2).
#include "inspector/decoder/mono/stacks/signatures.h"

#include "inspector/decoder/mono/metadata/classes.h"
#include "inspector/decoder/mono/metadata/images.h"

enum {
    TYPE_NAME_COLUMN = 1, // in both tables of types
    METHOD_SIGNATURE_COLUMN = 4,
    CONVENTION_IS_GENERIC = 0x10,
    CONVENTION_HAS_THIS = 0x20,
    ELEMENT_REQUIRED_MODIFIER = 0x1f,
    ELEMENT_OPTIONAL_MODIFIER = 0x20,
    MAX_SIGNATURE_SIZE = 512,
};

static const char *const KEYWORDS[] = {
    [0x01] = "void",    [0x02] = "bool",   [0x03] = "char",           [0x04] = "sbyte",
    [0x05] = "byte",    [0x06] = "short",  [0x07] = "ushort",         [0x08] = "int",
    [0x09] = "uint",    [0x0a] = "long",   [0x0b] = "ulong",          [0x0c] = "float",
    [0x0d] = "double",  [0x0e] = "string", [0x16] = "TypedReference", [0x18] = "IntPtr",
    [0x19] = "UIntPtr", [0x1c] = "object",
};

struct parser {
    struct mono *mono;
    address_t image, next, end;
    bool has_failed;
    text_buffer text;
};

static uint32_t next_byte(struct parser *parser)
{
    parser->has_failed |= parser->next >= parser->end;
    return parser->has_failed ? 0 : reader_unsigned(parser->mono->base.reader, parser->next++, 1);
}

// Big-endian, with its length in the top bits of the first byte.
static uint32_t next_number(struct parser *parser)
{
    uint32_t first = next_byte(parser);
    unsigned more = first < 0x80 ? 0 : first < 0xc0 ? 1 : 3;
    uint32_t number = first & (more ? 0x3f : 0x7f);
    while (more-- > 0)
        number = number << 8 | next_byte(parser);
    return number;
}

static void skip_list(struct parser *parser)
{
    for (uint32_t count = next_number(parser); count && !parser->has_failed; count--)
        next_number(parser);
}

// The low two bits of a class's number say which table it is in.
static void append_class(struct parser *parser)
{
    struct mono *mono = parser->mono;
    uint32_t coded = next_number(parser);
    struct metadata_table table =
        mono_table(mono, parser->image, coded & 1 ? (enum table_id)TABLE_TYPE_REF : TABLE_TYPE_DEF);
    text_buffer name = {0};
    parser->has_failed |=
        coded & 2 || !reader_string(mono->base.reader,
                                    mono_table_string(mono, parser->image, &table, coded / 4 - 1,
                                                      TYPE_NAME_COLUMN),
                                    MAX_SIGNATURE_SIZE, &name);
    text_append(&parser->text, text_string(&name), strcspn(text_string(&name), "`"));
    vector_free(&name);
}

static void append_type(struct parser *parser);

static void append_types(struct parser *parser, uint32_t count, const char *brackets)
{
    text_append(&parser->text, brackets, 1);
    for (uint32_t i = 0; i < count && !parser->has_failed; i++) {
        text_format(&parser->text, "%s", i ? ", " : "");
        append_type(parser);
    }
    text_append(&parser->text, brackets + 1, 1);
}

static void append_dimensions(struct parser *parser)
{
    static const char COMMAS[MAX_ARRAY_RANK] = ",,,,,,,,,,,,,,,,,,,,,,,,,,,,,,,";
    uint32_t rank = next_number(parser);
    text_format(&parser->text, "[%.*s]", (int)min_u64(rank - 1, MAX_ARRAY_RANK - 1), COMMAS);
    skip_list(parser); // the sizes
    skip_list(parser); // the lower bounds
}

// Each call takes a byte of the signature, which bounds the recursion.
static void append_type(struct parser *parser)
{
    uint32_t element = next_byte(parser);
    switch (element) {
    case ELEMENT_STRUCT:
    case ELEMENT_CLASS:
        append_class(parser);
        break;
    case ELEMENT_GENERIC_INSTANCE:
        append_type(parser);
        append_types(parser, next_number(parser), "<>");
        break;
    case ELEMENT_BY_REFERENCE:
        text_format(&parser->text, "ref ");
        append_type(parser);
        break;
    case ELEMENT_POINTER:
    case ELEMENT_VECTOR:
        append_type(parser);
        text_format(&parser->text, "%s", element == ELEMENT_POINTER ? "*" : "[]");
        break;
    case ELEMENT_ARRAY:
        append_type(parser);
        append_dimensions(parser);
        break;
    case ELEMENT_CLASS_PARAMETER:
    case ELEMENT_METHOD_PARAMETER:
        text_format(&parser->text, "%s%" PRIu32, element == ELEMENT_CLASS_PARAMETER ? "!" : "!!",
                    next_number(parser));
        break;
    case ELEMENT_REQUIRED_MODIFIER:
    case ELEMENT_OPTIONAL_MODIFIER:
        next_number(parser);
        append_type(parser);
        break;
    default:
        if (element < COUNT_OF(KEYWORDS) && KEYWORDS[element])
            text_format(&parser->text, "%s", KEYWORDS[element]);
        else
            parser->has_failed = true;
    }
}

struct method_row mono_method_row_of(struct mono *mono, const struct code *code)
{
    const struct metadata_layout *layout = &mono->layout.metadata;
    if (code->kind == CODE_METHOD_ROW)
        return (struct method_row){code->owner, code->row};
    if (code->kind != CODE_METHOD || !code->owner)
        return (struct method_row){0};
    uint32_t token = peek(mono, code->owner, layout->method.token);
    address_t image =
        peek(mono, peek(mono, code->owner, layout->method.klass), layout->klass.image);
    if (token >> TOKEN_TABLE_SHIFT != TABLE_METHOD_DEF || peek(mono, image, layout->image.dynamic))
        return (struct method_row){0};
    return (struct method_row){image, (token & TOKEN_ROW_MASK) - 1};
}

// Reads up to the result's type, and returns the number of parameters.
static uint32_t begin_signature(struct mono *mono, struct method_row method, struct parser *parser,
                                bool *has_this)
{
    *parser = (struct parser){.mono = mono, .has_failed = true};
    if (!method.image || !mono_image_is_trusted(mono, method.image))
        return 0;
    struct metadata_table methods = mono_table(mono, method.image, TABLE_METHOD_DEF);
    address_t blob =
        mono_table_blob(mono, method.image, &methods, method.row, METHOD_SIGNATURE_COLUMN).start;
    *parser = (struct parser){
        mono, method.image, blob, blob + MAX_SIGNATURE_SIZE, method.row >= methods.rows, {0}};
    uint32_t convention = next_byte(parser);
    *has_this = convention & CONVENTION_HAS_THIS;
    if (convention & CONVENTION_IS_GENERIC)
        next_number(parser);
    return next_number(parser);
}

static enum element_type next_element(struct parser *parser)
{
    struct parser ahead = *parser;
    uint32_t element = next_byte(&ahead);
    append_type(parser);
    return element == ELEMENT_GENERIC_INSTANCE ? next_byte(&ahead) : element;
}

bool mono_read_signature(struct mono *mono, struct method_row method, struct signature *signature)
{
    struct parser parser;
    signature->count = min_u64(begin_signature(mono, method, &parser, &signature->has_this),
                               MAX_LISTED_PARAMETERS);
    signature->result = next_element(&parser);
    for (uint32_t i = 0; i < signature->count; i++)
        signature->parameters[i] = next_element(&parser);
    vector_free(&parser.text);
    return !parser.has_failed;
}

const char *mono_parameters_of(struct mono *mono, struct heap *heap, const struct code *code)
{
    struct parser parser;
    bool has_this;
    uint32_t count = begin_signature(mono, mono_method_row_of(mono, code), &parser, &has_this);
    append_type(&parser); // the result
    parser.text.count = 0;
    append_types(&parser, count, "()");
    const char *parameters =
        parser.has_failed || parser.text.count > MAX_NAME_LENGTH
            ? NULL
            : text_name(&heap->arena, text_string(&parser.text), parser.text.count, 1);
    vector_free(&parser.text);
    return parameters;
}
