// Every compiler's MoveNext starts by loading the machine's state, and stores a constant there just
// before it suspends. That store lies within the statement of the `await`.
#include "inspector/decoder/mono/lines/locate.h"
#include "inspector/decoder/mono/lines/scanner.h"
#include "inspector/decoder/mono/metadata/images.h"
#include "inspector/decoder/mono/metadata/pe.h"

enum {
    IL_LDARG_0 = 0x02,
    IL_STLOC_0 = 0x0a,
    IL_STLOC_3 = 0x0d,
    IL_STLOC_S = 0x13,
    IL_LDC_I4_0 = 0x16,
    IL_LDC_I4_8 = 0x1e,
    IL_LDC_I4_S = 0x1f,
    IL_LDC_I4 = 0x20,
    IL_DUP = 0x25,
    IL_LDFLD = 0x7b,
    IL_STFLD = 0x7d,
    TOKEN_SIZE = 4,
    MAX_BODY_SIZE = 1 << 22,
    MAX_MACHINE_METHODS = 32,
};

// Whether the code is `this.field = state`, perhaps with a copy kept in a local.
static bool stores_state(struct scanner code, uint32_t field, uint32_t state)
{
    if (scan_fixed(&code, 1) != IL_LDARG_0)
        return false;
    uint32_t opcode = scan_fixed(&code, 1);
    int64_t constant = opcode == IL_LDC_I4     ? sign_extend(scan_fixed(&code, 4), 32)
                       : opcode == IL_LDC_I4_S ? sign_extend(scan_fixed(&code, 1), 8)
                       : opcode <= IL_LDC_I4_8 ? (int64_t)opcode - IL_LDC_I4_0
                                               : -1;
    opcode = scan_fixed(&code, 1);
    if (opcode == IL_DUP) {
        opcode = scan_fixed(&code, 1);
        if (opcode == IL_STLOC_S)
            scan_bytes(&code, 1);
        else if (opcode < IL_STLOC_0 || opcode > IL_STLOC_3)
            return false;
        opcode = scan_fixed(&code, 1);
    }
    return constant == state && opcode == IL_STFLD && scan_fixed(&code, TOKEN_SIZE) == field;
}

static bool find_suspension(struct bytes body, uint32_t state, uint32_t *offset)
{
    static const uint8_t LOAD[] = {IL_LDARG_0, IL_LDFLD};
    const uint8_t *load = memmem(body.data, body.size, LOAD, sizeof LOAD);
    if (!load)
        return false;
    struct scanner operand = scanner_at(body, load - body.data + sizeof LOAD);
    uint32_t field = scan_fixed(&operand, TOKEN_SIZE);
    for (*offset = 0; *offset < body.size; ++*offset)
        if (stores_state(scanner_at(body, *offset), field, state))
            return true;
    return false;
}

// Its row from 0, which is past the table's end if the class has no such method.
static uint32_t find_move_next(struct mono *mono, address_t image, uint32_t type_row)
{
    static const char NAME[] = "MoveNext";
    struct metadata_table types = mono_table(mono, image, TABLE_TYPE_DEF);
    struct metadata_table methods = mono_table(mono, image, TABLE_METHOD_DEF);
    uint32_t first = mono_table_cell(mono, &types, type_row, TYPE_DEF_FIRST_METHOD) - 1;
    uint32_t end = mono_table_cell(mono, &types, type_row + 1, TYPE_DEF_FIRST_METHOD) - 1;
    char name[sizeof NAME];
    for (uint32_t row = first; row < end && row - first < MAX_MACHINE_METHODS; row++)
        if (reader_bytes(mono->base.reader,
                         mono_table_string(mono, image, &methods, row, METHOD_DEF_NAME), name,
                         sizeof name) &&
            memcmp(name, NAME, sizeof name) == 0)
            return row;
    return UINT32_MAX;
}

struct source_place mono_locate_await(struct mono *mono, struct heap *heap, address_t klass,
                                      uint32_t state)
{
    const struct metadata_layout *layout = &mono->layout.metadata;
    address_t image = peek(mono, klass, layout->klass.image);
    if (peek(mono, image, layout->image.dynamic) || !mono_image_is_trusted(mono, image))
        return (struct source_place){0};
    uint32_t type_row = (peek(mono, klass, layout->klass.type_token) & TOKEN_ROW_MASK) - 1;
    uint32_t row = find_move_next(mono, image, type_row), offset;
    struct range body = mono_method_body(mono, image, row);
    size_t size = min_u64(range_size(body), MAX_BODY_SIZE);
    uint8_t *bytes = memory_new(size + 1, 1);
    size = target_read(mono->base.target, body.start, bytes, size);
    bool is_found = find_suspension((struct bytes){bytes, size}, state, &offset);
    free(bytes);
    return is_found ? mono_locate_il(mono, heap, image, row, offset) : (struct source_place){0};
}
