// Finding code in AOT images. A method of theirs is in no JIT table until Mono has looked it up.
#include "inspector/decoder/mono/containers.h"
#include "inspector/decoder/mono/metadata/images.h"
#include "inspector/decoder/mono/stacks/code.h"
#include "support/sort.h"

// The flags that start a method's record.
enum {
    RECORD_HAS_GENERIC_INFO = 1,
    RECORD_HAS_CLAUSES = 4,
    RECORD_HAS_SEQUENCE_POINTS = 8,
    RECORD_IS_FROM_LLVM = 16,
    RECORD_HAS_HOLES = 32,
    RECORD_HAS_ARCH_INFO = 128,
};

enum {
    CLAUSE_CATCH,
    CLAUSE_FILTER,
    CLAUSE_FINALLY,
};

enum {
    MAX_RECORD_ITEMS = 1 << 15,
    MAX_GROUP_SIZE = 1 << 10,
    MAX_METHODS = 1 << 24,
};

bool mono_list_aot_modules(struct mono *mono, struct code_tables *tables)
{
    const struct code_layout *layout = &mono->layout.code;
    const struct hash_layout *hash = &mono->layout.container.glib_hash;
    address_list entries = {0};
    bool is_whole = mono_read_hash(mono, peek_variable(mono, layout->aot.modules), hash, &entries);
    VECTOR_EACH(entry, &entries) {
        address_t module = peek(mono, *entry, hash->value);
        struct range code = {peek(mono, module, layout->aot.code_start),
                             peek(mono, module, layout->aot.code_end)};
        if (range_size(code) && range_size(code) <= UINT32_MAX)
            vector_push(&tables->aot_modules, (struct aot_module){.code = code, .address = module});
    }
    vector_sort(&tables->aot_modules, compare_leading_address);
    vector_free(&entries);
    return is_whole;
}

static void index_methods(struct mono *mono, struct aot_module *module)
{
    const struct code_layout *layout = &mono->layout.code;
    address_list *methods = &module->methods;
    vector_reserve(methods, 1);
    // The table of records starts with the number of methods. The module has that number too, but
    // at an offset that differs among builds of 6.12.
    uint64_t count = reader_unsigned(
        mono->base.reader, peek(mono, module->address, layout->aot.records), sizeof(uint32_t));
    mono_read_words(mono, peek(mono, module->address, layout->aot.methods),
                    min_u64(count, MAX_METHODS), methods);
    size_t kept = 0;
    for (size_t i = 0; i < methods->count; i++)
        if (range_contains(module->code, methods->items[i]))
            methods->items[kept++] = (methods->items[i] - module->code.start) << 32 | i;
    methods->count = kept;
    addresses_sort_unique(methods);
}

// Big-endian, with its length in the top bits of the first byte.
static uint32_t next_integer(struct mono *mono, address_t *cursor)
{
    uint32_t first = reader_unsigned(mono->base.reader, (*cursor)++, 1);
    unsigned more = first < 0x80 ? 0 : first < 0xc0 ? 1 : first < 0xff ? 3 : 4;
    uint32_t value = first & (first < 0x80 ? 0x7f : first < 0xc0 ? 0x3f : 0x1f);
    while (more-- > 0)
        value = value << 8 | reader_unsigned(mono->base.reader, (*cursor)++, 1);
    return value;
}

static void skip_integers(struct mono *mono, address_t *cursor, uint32_t count)
{
    while (count-- > 0)
        next_integer(mono, cursor);
}

// The offsets are in groups, each a first value and then differences, behind an index of groups.
static address_t find_record(struct mono *mono, address_t module, uint32_t index)
{
    const struct code_layout *layout = &mono->layout.code;
    address_t table = peek(mono, module, layout->aot.records);
    struct {
        uint32_t count, group_size, group_count, index_width;
    } header;
    if (!reader_bytes(mono->base.reader, table, &header, sizeof header) || index >= header.count ||
        !header.group_size || header.group_size > MAX_GROUP_SIZE ||
        header.index_width > sizeof(uint32_t))
        return 0;
    address_t groups = table + sizeof header;
    uint64_t group = index / header.group_size;
    address_t cursor =
        groups + (uint64_t)header.group_count * header.index_width +
        reader_unsigned(mono->base.reader, groups + group * header.index_width, header.index_width);
    uint32_t offset = 0;
    for (uint32_t i = 0; i <= index % header.group_size; i++)
        offset += next_integer(mono, &cursor);
    return peek(mono, module, layout->aot.blob) + offset;
}

static void skip_clause(struct mono *mono, address_t *cursor)
{
    uint32_t kind = next_integer(mono, cursor);
    skip_integers(mono, cursor, kind != CLAUSE_CATCH); // the exception's variable
    uint32_t detail = next_integer(mono, cursor);
    if (kind != CLAUSE_FILTER && kind != CLAUSE_FINALLY)
        *cursor += detail; // the encoded class that is caught
    skip_integers(mono, cursor, 3);
}

// Goes on from the unwind program's offset. False if the record is damaged.
static bool skip_to_sizes(struct mono *mono, address_t *cursor, uint32_t flags, uint32_t *code_size)
{
    uint32_t holes = flags & RECORD_HAS_HOLES ? next_integer(mono, cursor) : 0;
    *code_size = next_integer(mono, cursor);
    uint32_t clauses = flags & RECORD_HAS_CLAUSES ? next_integer(mono, cursor) : 0;
    if (holes > MAX_RECORD_ITEMS || clauses > MAX_RECORD_ITEMS)
        return false;
    while (clauses-- > 0)
        skip_clause(mono, cursor);
    skip_integers(mono, cursor, 3 * holes);
    return true;
}

// Where shared code keeps its generic context, and which method it was compiled as.
static void skip_generic_info(struct mono *mono, address_t *cursor)
{
    uint32_t locations = min_u64(next_integer(mono, cursor), MAX_RECORD_ITEMS);
    for (uint32_t i = 0; i < locations; i++) {
        bool is_register = next_integer(mono, cursor);
        skip_integers(mono, cursor, 2 + !is_register + (i > 0));
    }
    skip_integers(mono, cursor, locations ? 0 : 3);
    uint32_t length = next_integer(mono, cursor);
    *cursor += length;
    skip_integers(mono, cursor, 1);
}

address_t mono_find_aot_points(struct mono *mono, address_t record)
{
    uint32_t flags = record ? next_integer(mono, &record) : 0, code_size;
    if (!(flags & RECORD_HAS_SEQUENCE_POINTS) || flags & RECORD_IS_FROM_LLVM)
        return 0;
    skip_integers(mono, &record, 1);
    if (!skip_to_sizes(mono, &record, flags, &code_size))
        return 0;
    skip_integers(mono, &record, flags & RECORD_HAS_ARCH_INFO ? 2 : 0);
    if (flags & RECORD_HAS_GENERIC_INFO)
        skip_generic_info(mono, &record);
    return record;
}

static void read_record(struct mono *mono, address_t module, address_t cursor, struct code *code)
{
    uint32_t flags = next_integer(mono, &cursor);
    if (flags & RECORD_IS_FROM_LLVM)
        return;
    address_t program =
        peek(mono, module, mono->layout.code.aot.programs) + next_integer(mono, &cursor);
    uint32_t length = next_integer(mono, &program);
    code->program = (struct range){program, program + length};
    uint32_t code_size;
    if (!(flags & RECORD_HAS_ARCH_INFO) || !skip_to_sizes(mono, &cursor, flags, &code_size))
        return;
    skip_integers(mono, &cursor, 1); // the size of the stack frame
    code->epilog = code_size - next_integer(mono, &cursor);
}

// Wrappers and generic instances are numbered after the assembly's own methods.
static address_t find_extra_method(struct mono *mono, address_t module, uint32_t index)
{
    const struct hash_layout *hash = &mono->layout.container.glib_hash;
    address_list entries = {0};
    mono_read_hash(mono, peek(mono, module, mono->layout.code.aot.extra_methods), hash, &entries);
    address_t method = 0;
    VECTOR_EACH(entry, &entries)
        if (peek(mono, *entry, hash->key) == index)
            method = peek(mono, *entry, hash->value);
    vector_free(&entries);
    return method;
}

static void identify_method(struct mono *mono, address_t module, uint32_t index, struct code *code)
{
    address_t image = peek(mono, peek(mono, module, mono->layout.code.aot.assembly),
                           mono->layout.metadata.image.of_assembly);
    if (index < mono_table(mono, image, TABLE_METHOD_DEF).rows) {
        code->kind = CODE_METHOD_ROW;
        code->owner = image;
        code->row = index;
    } else {
        code->owner = find_extra_method(mono, module, index);
        code->kind = code->owner ? CODE_METHOD : CODE_AOT_SYMBOL;
    }
}

bool mono_find_aot_code(struct mono *mono, struct code_tables *tables, address_t ip,
                        struct code *code)
{
    size_t before = vector_count_starting_by(&tables->aot_modules, ip);
    if (!before || !range_contains(tables->aot_modules.items[before - 1].code, ip))
        return false;
    struct aot_module *module = &tables->aot_modules.items[before - 1];
    if (!module->methods.items)
        index_methods(mono, module);
    before =
        vector_count_starting_by(&module->methods, (ip - module->code.start) << 32 | UINT32_MAX);
    if (!before)
        return false;
    uint64_t entry = module->methods.items[before - 1];
    *code = (struct code){.start = module->code.start + (entry >> 32)};
    identify_method(mono, module->address, (uint32_t)entry, code);
    code->record = find_record(mono, module->address, (uint32_t)entry);
    if (code->record)
        read_record(mono, module->address, code->record, code);
    return true;
}
