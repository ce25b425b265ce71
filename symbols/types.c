// Variables, members and enumerators, from the indexed DWARF.
#include "symbols/die.h"
#include "symbols/module.h"

#include <dwarf.h>
#include <stdio.h>

enum {
    MAX_TYPE_DEPTH = 32,
    MAX_QUERY_LENGTH = 256,
    MAX_MEMBERS_VISITED = 1 << 16,
};

static bool find_name(struct module *module, enum name_kind kind, const char *name,
                      const char *unit, Dwarf_Die *found)
{
    return name_index_find(&module->index, module->dwarf, kind, name, unit, found);
}

static bool unsigned_attribute(Dwarf_Die *die, unsigned name, Dwarf_Word *value)
{
    Dwarf_Attribute attribute;
    return dwarf_formudata(die_attribute(die, name, &attribute), value) == 0;
}

// Strips typedefs and qualifiers, and goes from a declaration to a definition if there is one.
static bool settle(struct module *module, Dwarf_Die *type)
{
    if (!die_peel(type))
        return false;
    Dwarf_Die definition;
    const char *name = dwarf_hasattr(type, DW_AT_declaration) ? die_name(type) : NULL;
    if (die_follow(type, DW_AT_signature, &definition) ||
        (name && find_name(module, NAME_TAG, name, NULL, &definition)))
        *type = definition;
    return true;
}

static bool type_of(struct module *module, Dwarf_Die *die, Dwarf_Die *type)
{
    return die_follow(die, DW_AT_type, type) && settle(module, type);
}

static bool look_through_pointers(struct module *module, Dwarf_Die *type)
{
    for (int depth = 0; depth < MAX_TYPE_DEPTH; depth++) {
        int tag = dwarf_tag(type);
        if (tag != DW_TAG_pointer_type && tag != DW_TAG_array_type)
            return true;
        if (!type_of(module, type, type))
            return false;
    }
    return false;
}

// 0 if a dimension is left open.
static uint64_t element_count(Dwarf_Die *array)
{
    Dwarf_Die dimension;
    uint64_t total = 1;
    for (int end = dwarf_child(array, &dimension); !end;
         end = dwarf_siblingof(&dimension, &dimension)) {
        Dwarf_Word count = 0;
        if (!unsigned_attribute(&dimension, DW_AT_count, &count) &&
            unsigned_attribute(&dimension, DW_AT_upper_bound, &count))
            count++;
        if (__builtin_mul_overflow(total, count, &total))
            return 0;
    }
    return total;
}

// libdw cannot size an array in a unit that names no language, as those of dwz do not.
static uint32_t size_of(struct module *module, const Dwarf_Die *type)
{
    Dwarf_Die element = *type;
    Dwarf_Word count = 1, size;
    for (int depth = 0; dwarf_tag(&element) == DW_TAG_array_type; depth++)
        if (depth == MAX_TYPE_DEPTH ||
            __builtin_mul_overflow(count, element_count(&element), &count) ||
            !type_of(module, &element, &element))
            return 0;
    uint32_t total;
    bool is_known =
        dwarf_aggregate_size(&element, &size) == 0 && !__builtin_mul_overflow(count, size, &total);
    return is_known ? total : 0;
}

static bool is_signed(Dwarf_Die *type)
{
    Dwarf_Word encoding;
    return unsigned_attribute(type, DW_AT_encoding, &encoding) &&
           (encoding == DW_ATE_signed || encoding == DW_ATE_signed_char);
}

static struct member shape_of(struct module *module, Dwarf_Die *type)
{
    struct member shape = {
        .size = size_of(module, type), .is_signed = is_signed(type), .exists = true};
    Dwarf_Die inner;
    int tag = dwarf_tag(type);
    if (tag == DW_TAG_array_type && type_of(module, type, &inner))
        shape.stride = size_of(module, &inner);
    if (tag == DW_TAG_enumeration_type && type_of(module, type, &inner))
        shape.is_signed = is_signed(&inner);
    return shape;
}

static uint64_t byte_offset_of(Dwarf_Die *member)
{
    Dwarf_Attribute attribute;
    if (!dwarf_attr(member, DW_AT_data_member_location, &attribute))
        return 0;
    // DWARF 2 has an expression here; libdw presents later versions' constants in the same way.
    Dwarf_Op *operations;
    size_t count;
    Dwarf_Word offset = 0;
    if (dwarf_formudata(&attribute, &offset) != 0 &&
        dwarf_getlocation(&attribute, &operations, &count) == 0 && count == 1)
        offset = operations[0].number;
    return offset;
}

static uint64_t bit_position_of(Dwarf_Die *member, uint64_t bit_size, uint64_t type_size)
{
    Dwarf_Word position;
    if (unsigned_attribute(member, DW_AT_data_bit_offset, &position))
        return position;
    position = 8 * byte_offset_of(member);
    // Before DWARF 5, compilers count from the high bit of a storage unit. In a packed structure
    // the count may be negative.
    Dwarf_Word from_high_bit, unit_size = type_size;
    if (!unsigned_attribute(member, DW_AT_bit_offset, &from_high_bit))
        return position;
    unsigned_attribute(member, DW_AT_byte_size, &unit_size);
    return position + 8 * unit_size - from_high_bit - bit_size;
}

struct member_search {
    struct module *module;
    const char *name;
    unsigned budget;
    Dwarf_Die member;
    uint64_t base; // the offset of the structure that directly holds `member`
};

static bool find_member(struct member_search *search, Dwarf_Die *type, uint64_t base, int depth)
{
    Dwarf_Die die, inner;
    if (depth > MAX_TYPE_DEPTH || dwarf_child(type, &die) != 0)
        return false;
    do {
        int tag = dwarf_tag(&die);
        if (tag != DW_TAG_member && tag != DW_TAG_inheritance)
            continue;
        const char *name = die_name(&die);
        if (name && strcmp(name, search->name) == 0) {
            search->member = die;
            search->base = base;
            return true;
        }
        if (!name && type_of(search->module, &die, &inner) &&
            find_member(search, &inner, base + byte_offset_of(&die), depth + 1))
            return true;
    } while (search->budget && --search->budget && dwarf_siblingof(&die, &die) == 0);
    return false;
}

// Leaves the type of the last member in `type`.
static struct member follow_path(struct module *module, Dwarf_Die *type, const char *path)
{
    char names[MAX_QUERY_LENGTH];
    snprintf(names, sizeof names, "%s", path);
    struct member_search search = {.module = module, .budget = MAX_MEMBERS_VISITED};
    uint64_t offset = 0;
    for (char *rest = names; (search.name = strsep(&rest, "."));) {
        if (!find_member(&search, type, offset, 0) || !type_of(module, &search.member, type))
            return (struct member){0};
        offset = search.base + byte_offset_of(&search.member);
    }
    struct member member = shape_of(module, type);
    Dwarf_Word bits;
    if (unsigned_attribute(&search.member, DW_AT_bit_size, &bits) && bits && bits <= 64) {
        uint64_t position = bit_position_of(&search.member, bits, member.size);
        offset = search.base + position / 8;
        member.bit_offset = position % 8;
        member.bit_size = (uint8_t)bits;
        member.size = (member.bit_offset + member.bit_size + 7U) / 8;
    }
    member.offset = (uint32_t)offset;
    return offset + member.size <= UINT32_MAX ? member : (struct member){0};
}

static bool find_named_type(struct module *module, char *name, Dwarf_Die *type)
{
    char *unit = name;
    strsep(&unit, "@");
    if (name[0] == '$')
        return find_name(module, NAME_VARIABLE, name + 1, unit, type) &&
               type_of(module, type, type) && look_through_pointers(module, type);
    return (find_name(module, NAME_TYPEDEF, name, unit, type) ||
            find_name(module, NAME_TAG, name, unit, type)) &&
           settle(module, type);
}

static char *cut_at_arrow(char *text)
{
    char *arrow = strstr(text, "->");
    if (!arrow)
        return NULL;
    *arrow = '\0';
    return arrow + strlen("->");
}

static bool find_type(struct module *module, const char *query, Dwarf_Die *type)
{
    char text[MAX_QUERY_LENGTH];
    snprintf(text, sizeof text, "%s", query);
    char *path = cut_at_arrow(text);
    bool found = find_named_type(module, text, type);
    while (found && path) {
        char *rest = cut_at_arrow(path);
        found = look_through_pointers(module, type) && follow_path(module, type, path).exists &&
                look_through_pointers(module, type);
        path = rest;
    }
    return found;
}

struct member module_member(struct module *module, const char *type, const char *path)
{
    Dwarf_Die die;
    if (!find_type(module, type, &die) || !look_through_pointers(module, &die))
        return (struct member){0};
    return follow_path(module, &die, path);
}

uint32_t module_type_size(struct module *module, const char *type)
{
    Dwarf_Die die;
    return find_type(module, type, &die) && look_through_pointers(module, &die)
               ? size_of(module, &die)
               : 0;
}

// 0 for a variable that is thread-local or was discarded by the linker.
static address_t address_in(Dwarf_Attribute *location, Dwarf_Op *operation)
{
    if (operation->atom == DW_OP_addr)
        return operation->number;
    Dwarf_Attribute entry;
    Dwarf_Addr address;
    bool is_indexed = operation->atom == DW_OP_addrx || operation->atom == DW_OP_GNU_addr_index;
    return is_indexed && dwarf_getlocation_attr(location, operation, &entry) == 0 &&
                   dwarf_formaddr(&entry, &address) == 0
               ? address
               : 0;
}

// Works out the arithmetic that turns a shrunken variable's byte into its value.
static bool evaluate(const Dwarf_Op *operations, size_t count, uint64_t byte, uint64_t *value)
{
    uint64_t stack[2] = {byte};
    size_t top = 0;
    for (const Dwarf_Op *each = operations; each < operations + count; each++) {
        bool is_literal = each->atom >= DW_OP_lit0 && each->atom <= DW_OP_lit31;
        if (!top && (is_literal || each->atom == DW_OP_constu))
            stack[++top] = is_literal ? each->atom - (uint64_t)DW_OP_lit0 : each->number;
        else if (each->atom == DW_OP_not)
            stack[top] = ~stack[top];
        else if (each->atom == DW_OP_plus_uconst)
            stack[top] += each->number;
        else if (top && each->atom == DW_OP_mul)
            stack[0] *= stack[top--];
        else if (top && each->atom == DW_OP_plus)
            stack[0] += stack[top--];
        else
            return false;
    }
    *value = stack[top];
    return true;
}

// Clang keeps a static that only ever has two values in one byte. Its location is then an address,
// a one-byte load, some arithmetic and DW_OP_stack_value.
static bool describe_shrunken(const Dwarf_Op *operations, size_t count, struct variable *variable)
{
    if (count < 3 || operations[1].atom != DW_OP_deref_size || operations[1].number != 1 ||
        operations[count - 1].atom != DW_OP_stack_value || variable->shape.size > sizeof(uint64_t))
        return false;
    for (size_t byte = 0; byte < COUNT_OF(variable->values); byte++) {
        uint64_t value;
        if (!evaluate(operations + 2, count - 3, byte, &value))
            return false;
        variable->values[byte] = member_decode(variable->shape, &value);
    }
    variable->shape = (struct member){.size = 1, .exists = true};
    variable->is_shrunken = true;
    return true;
}

struct variable module_variable(struct module *module, const char *name, const char *unit)
{
    Dwarf_Die die, type;
    Dwarf_Attribute attribute;
    Dwarf_Op *operations;
    size_t count;
    if (!find_name(module, NAME_VARIABLE, name, unit, &die) || !type_of(module, &die, &type) ||
        !dwarf_attr(&die, DW_AT_location, &attribute) ||
        dwarf_getlocation(&attribute, &operations, &count) != 0 || !count)
        return (struct variable){0};
    struct variable variable = {.address = address_in(&attribute, operations),
                                .shape = shape_of(module, &type)};
    if (!variable.address || (count > 1 && !describe_shrunken(operations, count, &variable)))
        return (struct variable){0};
    address_t copy =
        die_attribute(&die, DW_AT_external, &attribute) ? module_copied_variable(module, name) : 0;
    variable.address = copy ? copy : variable.address + module->dwarf_bias;
    return variable;
}

bool module_enumerator(struct module *module, const char *name, int64_t *value)
{
    Dwarf_Die die;
    Dwarf_Attribute attribute;
    Dwarf_Word bits;
    // Compilers give negative values a signed form, which this call extends; the signed call
    // would also extend a one-byte 200.
    if (!find_name(module, NAME_ENUMERATOR, name, NULL, &die) ||
        dwarf_formudata(dwarf_attr(&die, DW_AT_const_value, &attribute), &bits) != 0)
        return false;
    *value = (int64_t)bits;
    return true;
}
