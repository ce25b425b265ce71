// A call is an opcode and a token, five bytes that are searched for without decoding the rest.
// Layouts are those of ECMA-335, II.22 to II.25.
#include "inspector/decoder/mono/metadata/assemblies.h"

#include "inspector/decoder/common.h"
#include "inspector/decoder/mono/metadata/images.h"
#include "inspector/decoder/mono/metadata/names.h"
#include "inspector/decoder/mono/metadata/pe.h"

enum {
    MAX_SYNC_CALLS = 1 << 14,
    MAX_BODY_SIZE = 1 << 16,
    MAX_ROWS = 1 << 20,
    CALL_SIZE = 5,

    FIELD_NAME = 1,
    TYPE_DEF_FIRST_FIELD = 4,
    MEMBER_REF_CLASS = 0,
    MEMBER_REF_NAME = 1,
    MEMBER_REF_SIGNATURE = 2,
    PARENT_BITS = 3,
    PARENT_TYPE_REF = 1,
    PARENT_TYPE_SPEC = 4,

    LDARG_0 = 0x02,
    LDARG_S = 0x0e,
    LDLOC_S = 0x11,
    LDC_I4_0 = 0x16,
    LDC_I4_8 = 0x1e,
    LDC_I4_S = 0x1f,
    LDC_I4 = 0x20,
    CALL = 0x28,
    CALLVIRT = 0x6f,
    LDSTR = 0x72,
    NEWOBJ = 0x73,
    LDFLD = 0x7b,
    STFLD = 0x7d,
    LDSFLD = 0x7e,
    STSFLD = 0x80,
};

// A generic class has no name in a reference to its member.
static const struct callee {
    const char *class_pattern, *name;
    enum sync_action action;
} CALLEES[] = {
    {"Semaphore*", ".ctor", SYNC_CREATES_WITH_PERMITS},
    {"Semaphore*", "Release", SYNC_RELEASES},
    {"CountdownEvent", "Signal", SYNC_SIGNALS},
    {"Barrier", "SignalAndWait", SYNC_ARRIVES},
    {"", "Take", SYNC_TAKES},
    {"", "TryTake", SYNC_TAKES},
    {"", "TakeFromAny", SYNC_TAKES},
    {"", "TryTakeFromAny", SYNC_TAKES},
    {"", "GetConsumingEnumerable", SYNC_TAKES},
};

struct scanner {
    struct mono *mono;
    struct heap *heap;
    address_t image;
    struct metadata_table references;
    struct map callees; // by token
    struct map helpers; // by a method's token, the index of a call that it makes
    bool seeks_helpers; // on the second pass
};

static void find_callees(struct scanner *scanner)
{
    struct mono *mono = scanner->mono;
    struct metadata_table types = mono_table(mono, scanner->image, TABLE_TYPE_REF);
    text_buffer name = {0}, class_name = {0};
    for (uint32_t row = 0; row < min_u64(scanner->references.rows, MAX_ROWS); row++) {
        uint32_t parent = mono_table_cell(mono, &scanner->references, row, MEMBER_REF_CLASS);
        uint32_t table = parent % (1 << PARENT_BITS);
        name.count = class_name.count = 0;
        if (table == PARENT_TYPE_REF)
            reader_string(mono->base.reader,
                          mono_table_string(mono, scanner->image, &types,
                                            (parent >> PARENT_BITS) - 1, TYPE_ROW_NAME),
                          MAX_NAME_LENGTH, &class_name);
        else if (table != PARENT_TYPE_SPEC)
            continue;
        reader_string(
            mono->base.reader,
            mono_table_string(mono, scanner->image, &scanner->references, row, MEMBER_REF_NAME),
            MAX_NAME_LENGTH, &name);
        for (size_t i = 0; i < COUNT_OF(CALLEES); i++)
            if (strcmp(CALLEES[i].name, text_string(&name)) == 0 &&
                text_matches(CALLEES[i].class_pattern, text_string(&class_name)))
                map_put_pointer(&scanner->callees,
                                (uint32_t)TABLE_MEMBER_REF << TOKEN_TABLE_SHIFT | (row + 1),
                                &CALLEES[i]);
    }
    vector_free(&name);
    vector_free(&class_name);
}

// Of the instruction at `code`, if it has one of the two opcodes; otherwise NULL.
static const char *field_at(struct scanner *scanner, const uint8_t *code, uint8_t one,
                            uint8_t other)
{
    struct mono *mono = scanner->mono;
    uint32_t token = load_unsigned(code + 1, 4), row = (token & TOKEN_ROW_MASK) - 1;
    enum table_id id = (enum table_id)(token >> TOKEN_TABLE_SHIFT);
    if ((*code != one && *code != other) || (id != TABLE_FIELD && id != TABLE_MEMBER_REF))
        return NULL;
    struct metadata_table table = mono_table(mono, scanner->image, id);
    const char *name =
        row < table.rows
            ? decoder_read_name(&mono->base, scanner->heap,
                                mono_table_string(mono, scanner->image, &table, row, FIELD_NAME))
            : NULL;
    if (!name || id == TABLE_MEMBER_REF)
        return name;
    struct metadata_table types = mono_table(mono, scanner->image, TABLE_TYPE_DEF);
    uint32_t owner = mono_table_count_up_to(mono, &types, TYPE_DEF_FIRST_FIELD, row + 1);
    return arena_format(&scanner->heap->arena, "%s.%s",
                        mono_type_row_name(mono, scanner->heap, scanner->image, owner - 1), name);
}

// Whether the first of the arguments that end at `end` is the constant 0. Each of the others must
// be a constant, a variable, a field or a static property.
static bool starts_with_zero(const uint8_t *code, size_t end, uint64_t arguments)
{
    if (arguments <= 1)
        return end && code[end - 1] == LDC_I4_0;
    for (size_t size = 1; size <= CALL_SIZE + 1 && size < end; size++) {
        const uint8_t *at = code + end - size;
        bool is_argument = size == 1   ? *at >= LDARG_0 && *at <= LDC_I4_8
                           : size == 2 ? *at == LDC_I4_S || *at == LDARG_S || *at == LDLOC_S
                           : size == CALL_SIZE
                               ? *at == LDC_I4 || *at == LDSFLD || *at == CALL || *at == LDSTR
                               : size == CALL_SIZE + 1 && at[1] == LDFLD;
        if (is_argument && starts_with_zero(code, end - size, arguments - 1))
            return true;
    }
    return false;
}

static void add_call(struct scanner *scanner, uint32_t method, const uint8_t *code, size_t size,
                     size_t at, enum sync_action action)
{
    struct mono *mono = scanner->mono;
    uint32_t row = (load_unsigned(code + at + 1, 4) & TOKEN_ROW_MASK) - 1;
    struct range signature =
        mono_table_blob(mono, scanner->image, &scanner->references, row, MEMBER_REF_SIGNATURE);
    uint64_t arguments = min_u64(reader_unsigned(mono->base.reader, signature.start + 1, 1), 4);
    struct sync_call call = {
        action, .method = mono_method_row_name(mono, scanner->heap, scanner->image, method)};
    if (action == SYNC_CREATES_WITH_PERMITS) {
        if (starts_with_zero(code, at, arguments))
            call.action = SYNC_CREATES_EMPTY;
        if (at + CALL_SIZE + CALL_SIZE <= size)
            call.field = field_at(scanner, code + at + CALL_SIZE, STFLD, STSFLD);
    } else if (!arguments && at >= CALL_SIZE) {
        call.field = field_at(scanner, code + at - CALL_SIZE, LDFLD, LDSFLD);
    }
    if (action > SYNC_CREATES_WITH_PERMITS)
        *map_at(&scanner->helpers, (uint32_t)TABLE_METHOD_DEF << TOKEN_TABLE_SHIFT | (method + 1)) =
            scanner->heap->execution.sync_calls.count;
    vector_push(&scanner->heap->execution.sync_calls, call);
}

static void add_indirect_call(struct scanner *scanner, uint32_t method, size_t index)
{
    struct sync_call call = scanner->heap->execution.sync_calls.items[index];
    call.method = mono_method_row_name(scanner->mono, scanner->heap, scanner->image, method);
    call.is_indirect = true;
    vector_push(&scanner->heap->execution.sync_calls, call);
}

static void scan_method(struct scanner *scanner, uint32_t method, uint8_t *code)
{
    struct range body = mono_method_body(scanner->mono, scanner->image, method);
    size_t size = min_u64(range_size(body), MAX_BODY_SIZE);
    if (!size || !reader_bytes(scanner->mono->base.reader, body.start, code, size))
        return;
    for (size_t at = 0; at + CALL_SIZE <= size; at++) {
        if ((code[at] != CALL && code[at] != CALLVIRT && code[at] != NEWOBJ) ||
            scanner->heap->execution.sync_calls.count >= MAX_SYNC_CALLS)
            continue;
        uint32_t token = load_unsigned(code + at + 1, 4);
        const struct callee *callee = map_get_pointer(&scanner->callees, token);
        if (scanner->seeks_helpers && map_find(&scanner->helpers, token))
            add_indirect_call(scanner, method, *map_find(&scanner->helpers, token));
        else if (!scanner->seeks_helpers && callee)
            add_call(scanner, method, code, size, at, callee->action);
    }
}

static void scan_methods(struct scanner *scanner)
{
    struct mono *mono = scanner->mono;
    struct metadata_table methods = mono_table(mono, scanner->image, TABLE_METHOD_DEF);
    uint64_t faults = fault_count(mono);
    uint8_t *code = memory_new(MAX_BODY_SIZE, 1);
    for (uint32_t row = 0; row < min_u64(methods.rows, MAX_ROWS) && fault_count(mono) == faults;
         row++)
        scan_method(scanner, row, code);
    free(code);
}

void mono_add_sync_calls(struct mono *mono, struct heap *heap, address_t image)
{
    struct scanner scanner = {mono, heap, image,
                              .references = mono_table(mono, image, TABLE_MEMBER_REF)};
    find_callees(&scanner);
    if (scanner.callees.count)
        scan_methods(&scanner);
    scanner.seeks_helpers = true;
    if (scanner.helpers.count)
        scan_methods(&scanner);
    map_free(&scanner.callees);
    map_free(&scanner.helpers);
}
