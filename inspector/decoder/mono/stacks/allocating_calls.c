// A call is an opcode and a token, five bytes that are searched for without decoding the rest.
// Layouts are those of ECMA-335, II.22 and II.23.
#include "inspector/decoder/mono/stacks/imports.h"

#include "inspector/decoder/mono/metadata/images.h"
#include "inspector/decoder/mono/metadata/names.h"
#include "inspector/decoder/mono/metadata/pe.h"

enum {
    MOST_CALLS = 256,
    MOST_ROWS = 1 << 18,
    MOST_BODY = 1 << 16,
    CALL = 0x28,
    CALL_SIZE = 5,

    METHOD_DEF_FLAGS = 2,
    METHOD_DEF_SIGNATURE = 4,
    MEMBER_REF_NAME = 1,
    IS_PINVOKE = 0x2000,
    RETURN_TYPE_OFFSET = 2, // in a signature of fewer than 128 parameters
    TYPE_POINTER = 0x0f,
    TYPE_INT_PTR = 0x18,
    TYPE_UINT_PTR = 0x19,
};

static const char FREES[] = "";

struct scanner {
    struct mono *mono;
    struct heap *heap;
    address_t image;
    struct map callees; // by token: the name of one that allocates, or FREES
    text_buffer name;
};

static const char *read_name(struct scanner *scanner, const struct metadata_table *table,
                             uint32_t row, unsigned column)
{
    scanner->name.count = 0;
    reader_string(scanner->mono->base.reader,
                  mono_table_string(scanner->mono, scanner->image, table, row, column),
                  MAX_NAME_LENGTH, &scanner->name);
    return text_string(&scanner->name);
}

static void add_callee(struct scanner *scanner, enum table_id table, uint32_t row, const char *name)
{
    map_put_pointer(&scanner->callees, (uint32_t)table << TOKEN_TABLE_SHIFT | (row + 1), name);
}

static void find_marshal_methods(struct scanner *scanner)
{
    static const char *const METHODS[][2] = {
        {"AllocHGlobal", "Marshal.AllocHGlobal"},
        {"AllocCoTaskMem", "Marshal.AllocCoTaskMem"},
        {"StringToHGlobalAnsi", "Marshal.StringToHGlobalAnsi"},
        {"StringToHGlobalAuto", "Marshal.StringToHGlobalAuto"},
        {"StringToHGlobalUni", "Marshal.StringToHGlobalUni"},
        {"StringToCoTaskMem*", "Marshal.StringToCoTaskMem"},
        {"StringToBSTR", "Marshal.StringToBSTR"},
        {"FreeHGlobal", FREES},
        {"FreeCoTaskMem", FREES},
        {"FreeBSTR", FREES},
    };
    struct metadata_table table = mono_table(scanner->mono, scanner->image, TABLE_MEMBER_REF);
    for (uint32_t row = 0; row < min_u64(table.rows, MOST_ROWS); row++) {
        const char *name = read_name(scanner, &table, row, MEMBER_REF_NAME);
        for (size_t i = 0; i < COUNT_OF(METHODS); i++)
            if (text_matches(METHODS[i][0], name))
                add_callee(scanner, TABLE_MEMBER_REF, row, METHODS[i][1]);
    }
}

static bool has_word(const char *name, const char *const *words)
{
    while (*words && !strcasestr(name, *words))
        words++;
    return *words;
}

// What a native function does shows only in its name and its result.
static void find_imports(struct scanner *scanner, const struct metadata_table *methods)
{
    static const char *const FREEING[] = {"free",  "destroy", "release", "delete", "dispose",
                                          "unref", "close",   "unmap",   NULL};
    static const char *const PASSING[] = {"memset", "memcpy", "memmove", NULL};
    struct mono *mono = scanner->mono;
    for (uint32_t row = 0; row < min_u64(methods->rows, MOST_ROWS); row++) {
        if (!(mono_table_cell(mono, methods, row, METHOD_DEF_FLAGS) & IS_PINVOKE))
            continue;
        struct range signature =
            mono_table_blob(mono, scanner->image, methods, row, METHOD_DEF_SIGNATURE);
        uint64_t result =
            reader_unsigned(mono->base.reader, signature.start + RETURN_TYPE_OFFSET, 1);
        const char *name = read_name(scanner, methods, row, METHOD_DEF_NAME);
        if (has_word(name, FREEING)) {
            add_callee(scanner, TABLE_METHOD_DEF, row, FREES);
        } else if ((result == TYPE_POINTER || result == TYPE_INT_PTR || result == TYPE_UINT_PTR) &&
                   !has_word(name, PASSING)) {
            name = mono_method_row_name(mono, scanner->heap, scanner->image, row);
            VECTOR_EACH(import, &scanner->heap->native.imports)
                if (strcmp(*import, name) == 0)
                    add_callee(scanner, TABLE_METHOD_DEF, row, name);
        }
    }
}

// Returns whether the method frees something.
static bool scan_method(struct scanner *scanner, uint32_t row, uint8_t *code)
{
    struct mono *mono = scanner->mono;
    struct native_memory *native = &scanner->heap->native;
    struct range body = mono_method_body(mono, scanner->image, row);
    size_t size = min_u64(range_size(body), MOST_BODY);
    const char *last = NULL;
    if (!size || !reader_bytes(mono->base.reader, body.start, code, size))
        return false;
    for (size_t at = 0; at + CALL_SIZE <= size; at++) {
        const char *callee =
            code[at] == CALL ? map_get_pointer(&scanner->callees, load_u32(code + at + 1)) : NULL;
        if (callee == FREES)
            return true;
        if (!callee || callee == last || native->unpaired_calls.count >= MOST_CALLS)
            continue;
        vector_push(&native->unpaired_calls,
                    (struct native_call){
                        mono_method_row_name(mono, scanner->heap, scanner->image, row), callee});
        last = callee;
    }
    return false;
}

void mono_add_unpaired_calls(struct mono *mono, struct heap *heap, address_t image)
{
    struct scanner scanner = {mono, heap, .image = image};
    struct metadata_table methods = mono_table(mono, image, TABLE_METHOD_DEF);
    struct metadata_table types = mono_table(mono, image, TABLE_TYPE_DEF);
    find_marshal_methods(&scanner);
    find_imports(&scanner, &methods);
    uint8_t *code = memory_new(MOST_BODY, 1);
    uint32_t row = 0, rows = scanner.callees.count ? min_u64(methods.rows, MOST_ROWS) : 0;
    // The methods of a class end where those of the next begin.
    for (uint32_t next = 1; row < rows && next <= min_u64(types.rows, MOST_ROWS); next++) {
        uint32_t end = next < types.rows
                           ? mono_table_cell(mono, &types, next, TYPE_DEF_FIRST_METHOD) - 1
                           : rows;
        size_t before = heap->native.unpaired_calls.count;
        bool frees = false;
        for (; row < end && row < rows; row++)
            frees = frees || scan_method(&scanner, row, code);
        if (frees)
            heap->native.unpaired_calls.count = before;
    }
    free(code);
    map_free(&scanner.callees);
    vector_free(&scanner.name);
}
