// What names a method exactly, and the tables that a domain keeps by method.
#include "inspector/decoder/mono/layout/derived/topics.h"

enum {
    METHOD_DEF_FLAGS = 2, // ECMA-335, II.22.26
    OBJECT_METHODS = 4,
    METHOD_SPAN = 48,
    JIT_DOMAIN_SPAN = 160,
    VALUE_DESTRUCTOR = 40, // in a GHashTable
};

#define LAYOUT (evidence->layout->metadata)
#define JIT (evidence->layout->code.jit)
#define EXECUTION (evidence->layout->execution)

static address_t method_in_slot(struct evidence *evidence, address_t klass, uint64_t slot)
{
    address_t methods = PEEK(klass, LAYOUT.klass.methods_by_slot);
    return evidence_is_pointer(evidence, methods) ? PEEK_WORD(methods + slot * WORD_SIZE) : 0;
}

// Thread does not override all of Object's methods, so its slots hold some of Object's own.
static bool inherits_slots(struct evidence *evidence)
{
    bool inherits = false;
    for (uint64_t slot = 0; slot < OBJECT_METHODS; slot++) {
        address_t method = method_in_slot(evidence, evidence->known[CLASS_OBJECT], slot);
        if (!evidence_is_method(evidence, method))
            return false;
        inherits |= method == method_in_slot(evidence, evidence->known[CLASS_THREAD], slot);
    }
    return inherits;
}

static bool know_their_slots(struct evidence *evidence)
{
    for (uint64_t slot = 0; slot < OBJECT_METHODS; slot++)
        if (PEEK(method_in_slot(evidence, evidence->known[CLASS_OBJECT], slot),
                 LAYOUT.method.slot) != slot)
            return false;
    return true;
}

static bool have_flags(struct evidence *evidence)
{
    struct metadata_table rows = mono_table(evidence->mono, evidence->corlib, TABLE_METHOD_DEF);
    for (uint64_t slot = 0; slot < OBJECT_METHODS; slot++) {
        address_t method = method_in_slot(evidence, evidence->known[CLASS_OBJECT], slot);
        uint32_t row = (PEEK(method, LAYOUT.method.token) & TOKEN_ROW_MASK) - 1;
        if (PEEK(method, LAYOUT.method.flags) !=
            mono_table_cell(evidence->mono, &rows, row, METHOD_DEF_FLAGS))
            return false;
    }
    return true;
}

// Unlike its other list of interfaces, this one has those that a class inherits.
static bool list_interfaces(struct evidence *evidence)
{
    VECTOR_EACH(klass, &evidence->classes) {
        address_t parent = PEEK(*klass, LAYOUT.klass.parent);
        address_t interfaces = PEEK(*klass, LAYOUT.klass.interfaces);
        address_t offsets = PEEK(*klass, LAYOUT.klass.interface_offsets);
        uint64_t count = PEEK(*klass, LAYOUT.klass.interface_count);
        if (!parent || !count) {
            if (parent && PEEK(parent, LAYOUT.klass.interface_count))
                return false;
        } else if (!evidence_is_pointer(evidence, interfaces) ||
                   !mono_is_class(evidence->mono,
                                  PEEK_WORD(interfaces + (count - 1) * WORD_SIZE)) ||
                   reader_unsigned(evidence->mono->base.reader, offsets, 2) - OBJECT_METHODS >
                       PEEK(*klass, LAYOUT.klass.vtable_size)) {
            return false;
        }
    }
    return PEEK(evidence->known[CLASS_STRING], LAYOUT.klass.interface_count);
}

bool derive_overrides(struct evidence *evidence)
{
    uint32_t class_size = LAYOUT.klass.first_field.offset;
    return SEARCH("MonoClass.vtable", LAYOUT.klass.methods_by_slot, inherits_slots,
                  .span = class_size) &&
           SEARCH("MonoMethod.slot", LAYOUT.method.slot, know_their_slots,
                  .start = LAYOUT.method.name.offset + WORD_SIZE, .span = WORD_SIZE) &&
           SEARCH("MonoMethod.flags", LAYOUT.method.flags, have_flags,
                  .span = LAYOUT.method.name.offset) &&
           SEARCH("MonoClass.interfaces_packed", LAYOUT.klass.interfaces, list_interfaces,
                  .start = WORD_SIZE, .span = class_size,
                  .companions = {&LAYOUT.klass.interface_count, &LAYOUT.klass.interface_offsets});
}

void forget_overrides(struct mono_layout *layout)
{
    layout->metadata.klass.methods_by_slot.exists = layout->metadata.method.flags.exists = false;
}

// A method of the first generic instance that has one of its own in a slot.
static address_t find_inflated(struct evidence *evidence)
{
    VECTOR_EACH(klass, &evidence->generics) {
        uint64_t count = min_u64(PEEK(*klass, LAYOUT.klass.vtable_size), SMALL_SPAN);
        for (uint64_t slot = 0; slot < count; slot++) {
            address_t method = method_in_slot(evidence, *klass, slot);
            if (method && PEEK(method, LAYOUT.method.klass) == *klass)
                return method;
        }
    }
    return 0;
}

// Whether each method that these classes declare for a slot is inflated, or each is not.
static bool are_inflated(struct evidence *evidence, const address_list *classes, bool is_inflated)
{
    VECTOR_EACH(klass, classes) {
        uint64_t count = min_u64(PEEK(*klass, LAYOUT.klass.vtable_size), SAMPLE_SIZE);
        for (uint64_t slot = 0; slot < count; slot++) {
            address_t method = method_in_slot(evidence, *klass, slot);
            if (method && PEEK(method, LAYOUT.method.klass) == *klass &&
                PEEK(method, LAYOUT.method.is_inflated) != is_inflated)
                return false;
        }
    }
    return true;
}

static bool tell_inflated(struct evidence *evidence)
{
    struct member bit = LAYOUT.method.is_inflated, slot = LAYOUT.method.slot;
    return (bit.offset < slot.offset || bit.bit_offset < slot.bit_offset) &&
           are_inflated(evidence, &evidence->generics, true) &&
           are_inflated(evidence, &evidence->classes, false);
}

// The method's own arguments follow those of its class.
static bool has_declaration(struct evidence *evidence)
{
    struct mono *mono = evidence->mono;
    address_t method = find_inflated(evidence), klass = PEEK(method, LAYOUT.method.klass);
    address_t declaring = PEEK(method, LAYOUT.method.declaring);
    address_t generic = mono_read_type(mono, mono_type_of_class(mono, klass)).data;
    return evidence_is_method(evidence, declaring) &&
           PEEK(declaring, LAYOUT.method.klass) == mono_class_definition(mono, klass) &&
           PEEK_WORD(method + LAYOUT.method.method_inst.offset - WORD_SIZE) ==
               PEEK(generic, LAYOUT.generic.class_inst);
}

// Of the first field of a generic definition that has a parameter for its type; 0 if none has.
static address_t find_parameter(struct evidence *evidence)
{
    VECTOR_EACH(klass, &evidence->generics) {
        address_t definition = mono_class_definition(evidence->mono, *klass);
        address_t field = PEEK(definition, LAYOUT.klass.fields);
        uint64_t count =
            field ? min_u64(PEEK(definition, LAYOUT.klass.field_count), SAMPLE_SIZE) : 0;
        for (uint64_t i = 0; i < count; i++) {
            struct mono_type type = mono_read_type(
                evidence->mono, PEEK(field + i * LAYOUT.field.size, LAYOUT.field.type));
            if (type.element == ELEMENT_VECTOR)
                type =
                    mono_read_type(evidence->mono, mono_type_of_class(evidence->mono, type.data));
            if (type.element == ELEMENT_CLASS_PARAMETER)
                return type.data;
        }
    }
    return 0;
}

static bool names_parameter(struct evidence *evidence)
{
    address_t parameter = find_parameter(evidence);
    return !parameter ||
           (evidence_is_text(evidence, PEEK(parameter, LAYOUT.generic.parameter_name), "T*") &&
            !PEEK(parameter, LAYOUT.generic.parameter_constraint) &&
            PEEK(parameter, LAYOUT.generic.parameter_number) < SAMPLE_SIZE);
}

bool derive_generic_methods(struct evidence *evidence)
{
    if (!find_inflated(evidence)) {
        forget_generic_methods(evidence->layout);
        return evidence_too_early(evidence);
    }
    uint32_t flags = LAYOUT.method.name.offset + WORD_SIZE;
    return SEARCH(
               "MonoMethod.is_inflated", LAYOUT.method.is_inflated, tell_inflated, .start = flags,
               .span = LAYOUT.method.slot.offset - flags + (LAYOUT.method.slot.bit_offset > 0)) &&
           SEARCH("MonoMethodInflated.declaring", LAYOUT.method.declaring, has_declaration,
                  .span = SMALL_SPAN, .takes_first = true,
                  .companions = {&LAYOUT.method.method_inst}) &&
           CONFIRM("MonoGenericParam", names_parameter);
}

void forget_generic_methods(struct mono_layout *layout)
{
    layout->metadata.method.is_inflated.exists = false;
}

static address_t jit_table(struct evidence *evidence, struct member table)
{
    address_t info = PEEK(evidence->domain, JIT.domain_info);
    return evidence_is_pointer(evidence, info) ? PEEK(info, table) : 0;
}

// Of the tables that go by method, only this one frees its values.
static bool holds_points(struct evidence *evidence)
{
    const struct hash_layout *hash = &evidence->layout->container.glib_hash;
    address_t table = jit_table(evidence, JIT.sequence_points);
    address_list entries = evidence_hash_entries(evidence, table);
    bool is_sound =
        entries.count && evidence_is_function(evidence, PEEK_WORD(table + VALUE_DESTRUCTOR));
    for (size_t i = 0; is_sound && i < entries.count; i++)
        is_sound = evidence_is_method(evidence, PEEK(entries.items[i], hash->key)) &&
                   evidence_is_pointer(evidence, PEEK(entries.items[i], hash->value));
    vector_free(&entries);
    return is_sound;
}

static bool has_points(struct evidence *evidence)
{
    return evidence_is_pointer(evidence, PEEK(evidence->domain, JIT.domain_info)) &&
           SEARCH("", JIT.sequence_points, holds_points, .span = JIT_DOMAIN_SPAN,
                  .takes_first = true);
}

bool derive_lines(struct evidence *evidence)
{
    return SEARCH("MonoJitDomainInfo.seq_points", JIT.domain_info, has_points, .span = DOMAIN_SPAN,
                  .takes_first = true);
}

void forget_lines(struct mono_layout *layout)
{
    layout->code.jit.domain_info.exists = layout->code.jit.sequence_points.exists = false;
}

static bool holds_delegates(struct evidence *evidence)
{
    const struct hash_layout *hash = &evidence->layout->container.glib_hash;
    address_list entries =
        evidence_hash_entries(evidence, jit_table(evidence, EXECUTION.delegates.table));
    bool is_sound = entries.count;
    for (size_t i = 0; is_sound && i < entries.count; i++) {
        address_t pair = PEEK(entries.items[i], hash->key);
        address_t klass = PEEK(pair, EXECUTION.delegates.klass);
        address_t method = PEEK(pair, EXECUTION.delegates.method);
        is_sound =
            mono_is_class(evidence->mono, klass) &&
            evidence_is_text(evidence, PEEK(PEEK(klass, LAYOUT.klass.parent), LAYOUT.klass.name),
                             "MulticastDelegate") &&
            (!method || evidence_is_method(evidence, method));
    }
    vector_free(&entries);
    return is_sound;
}

// Compiling a method parses its signature.
static bool have_signatures(struct evidence *evidence)
{
    VECTOR_EACH(info, &evidence->code) {
        address_t method = PEEK(*info, JIT.method);
        if (PEEK(*info, JIT.is_trampoline) || PEEK(method, LAYOUT.method.is_inflated))
            continue;
        address_t result = PEEK(PEEK(method, EXECUTION.signature), EXECUTION.result);
        enum element_type element = mono_read_type(evidence->mono, result).element;
        if (evidence_is_text(evidence, PEEK(method, LAYOUT.method.name), ".ctor")
                ? element != ELEMENT_VOID && element != ELEMENT_STRING
                : element - 1U >= ELEMENT_METHOD_PARAMETER)
            return false;
    }
    return true;
}

// A program that has made no delegate has an empty table, which looks like any other.
bool derive_callbacks(struct evidence *evidence)
{
    EXECUTION.signature.exists = true;
    if (!CONFIRM("MonoMethod.signature", have_signatures))
        return false;
    if (SEARCH("", EXECUTION.delegates.table, holds_delegates, .span = JIT_DOMAIN_SPAN,
               .takes_first = true))
        return true;
    EXECUTION.delegates.table.exists = false;
    return evidence_too_early(evidence);
}

void forget_callbacks(struct mono_layout *layout)
{
    layout->execution.signature.exists = layout->execution.delegates.table.exists = false;
}
