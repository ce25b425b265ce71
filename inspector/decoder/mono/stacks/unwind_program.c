#include "inspector/decoder/mono/stacks/unwind_program.h"

#include <dwarf.h>

enum {
    OPERAND_MASK = 0x3f,
    DATA_FACTOR = -8,
    MONO_CFA_ADVANCE_TO_EPILOG = 0x1c,
};

struct machine {
    const uint8_t *next, *end;
    bool has_failed;
    uint64_t location, epilog;
    struct unwind_rule rule, remembered; // Mono remembers one state at a time
};

static uint64_t take(struct machine *machine, size_t size)
{
    if ((size_t)(machine->end - machine->next) < size) {
        machine->has_failed = true;
        return 0;
    }
    machine->next += size;
    return load_unsigned(machine->next - size, size);
}

static uint64_t take_leb128(struct machine *machine, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned bits = 7; bits < 64; bits += 7) {
        uint64_t byte = take(machine, 1);
        value |= (byte & 0x7f) << (bits - 7);
        if (!(byte & 0x80))
            return is_signed ? (uint64_t)sign_extend(value, bits) : value;
    }
    machine->has_failed = true;
    return 0;
}

// Registers beyond the general ones are of no use in finding the caller.
static void save_register(struct machine *machine, uint64_t number, uint64_t factored_offset)
{
    if (number <= MAX_REGISTER_NUMBER)
        machine->rule.saved_at[number] = (int32_t)(factored_offset * (uint64_t)DATA_FACTOR);
}

static void run_extended(struct machine *machine, uint8_t opcode)
{
    uint64_t number;
    switch (opcode) {
    case DW_CFA_nop:
        break;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        machine->location += take(machine, 1U << (opcode - DW_CFA_advance_loc1));
        break;
    case MONO_CFA_ADVANCE_TO_EPILOG:
        machine->location = machine->epilog ? machine->epilog : UINT64_MAX;
        break;
    case DW_CFA_def_cfa:
        machine->rule.cfa_register = take_leb128(machine, false);
        machine->rule.cfa_offset = (int32_t)take_leb128(machine, false);
        break;
    case DW_CFA_def_cfa_register:
        machine->rule.cfa_register = take_leb128(machine, false);
        break;
    case DW_CFA_def_cfa_offset:
        machine->rule.cfa_offset = (int32_t)take_leb128(machine, false);
        break;
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
        number = take_leb128(machine, false);
        save_register(machine, number, take_leb128(machine, opcode == DW_CFA_offset_extended_sf));
        break;
    case DW_CFA_same_value:
        save_register(machine, take_leb128(machine, false), 0);
        break;
    case DW_CFA_remember_state:
        machine->remembered = machine->rule;
        break;
    case DW_CFA_restore_state:
        machine->rule = machine->remembered;
        break;
    default:
        machine->has_failed = true;
    }
}

bool mono_run_unwind_program(const struct arch *arch, const uint8_t *program, size_t size,
                             uint64_t offset, uint64_t epilog, struct unwind_rule *rule)
{
    struct machine machine = {
        .next = program, .end = program + size, .epilog = epilog, .rule.cfa_register = UINT32_MAX};
    while (machine.next < machine.end && machine.location <= offset && !machine.has_failed) {
        uint8_t opcode = take(&machine, 1);
        if ((opcode & ~OPERAND_MASK) == DW_CFA_advance_loc)
            machine.location += opcode & OPERAND_MASK;
        else if ((opcode & ~OPERAND_MASK) == DW_CFA_offset)
            save_register(&machine, opcode & OPERAND_MASK, take_leb128(&machine, false));
        else
            run_extended(&machine, opcode);
    }
    *rule = machine.rule;
    return !machine.has_failed &&
           (rule->cfa_register < arch->general_count ||
            rule->cfa_register == arch->stack_pointer) &&
           (rule->saved_at[arch->return_address] || arch_has_link_register(arch));
}
