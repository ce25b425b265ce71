#include "symbols/unwind.h"

#include "symbols/module.h"

#include <dwarf.h>

enum {
    MAX_OPERANDS = 16
};

struct machine {
    const struct arch *arch;
    struct registers *registers; // the callee's
    word_reader *read;
    void *context;
    address_t frame_address;
    uint64_t stack[MAX_OPERANDS];
    size_t depth;
};

static bool push(struct machine *machine, uint64_t value)
{
    if (machine->depth == MAX_OPERANDS)
        return false;
    machine->stack[machine->depth++] = value;
    return true;
}

static bool push_register(struct machine *machine, uint64_t number, uint64_t offset)
{
    const uint64_t *value = register_numbered(machine->arch, machine->registers, number);
    return value && push(machine, *value + offset);
}

static bool combine(uint8_t atom, uint64_t *left, uint64_t right)
{
    switch (atom) {
    case DW_OP_plus:
        *left += right;
        return true;
    case DW_OP_minus:
        *left -= right;
        return true;
    case DW_OP_mul:
        *left *= right;
        return true;
    case DW_OP_and:
        *left &= right;
        return true;
    case DW_OP_shl:
        *left <<= right & 63;
        return true;
    case DW_OP_ge:
        *left = (int64_t)*left >= (int64_t)right;
        return true;
    default:
        return false;
    }
}

// Enough for linkage stubs, signal frames and realigned stacks.
static bool execute(struct machine *machine, const Dwarf_Op *operation)
{
    uint8_t atom = operation->atom;
    if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31)
        return push(machine, atom - DW_OP_lit0);
    if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
        return push_register(machine, atom - DW_OP_breg0, operation->number);
    if (atom >= DW_OP_const1u && atom <= DW_OP_consts)
        return push(machine, operation->number);
    if (atom == DW_OP_bregx)
        return push_register(machine, operation->number, operation->number2);
    if (atom == DW_OP_regx)
        return push_register(machine, operation->number, 0);
    if (atom == DW_OP_call_frame_cfa)
        return push(machine, machine->frame_address);
    if (!machine->depth)
        return false;
    uint64_t *top = &machine->stack[machine->depth - 1];
    switch (atom) {
    case DW_OP_stack_value:
        return true;
    case DW_OP_plus_uconst:
        return combine(DW_OP_plus, top, operation->number);
    case DW_OP_deref:
        return machine->read(machine->context, *top, top);
    case DW_OP_drop:
        machine->depth--;
        return true;
    default:
        return --machine->depth && combine(atom, top - 1, *top);
    }
}

static bool evaluate(struct machine *machine, const Dwarf_Op *operations, size_t count,
                     uint64_t *result)
{
    machine->depth = 0;
    for (size_t i = 0; i < count; i++)
        if (!execute(machine, &operations[i]))
            return false;
    if (machine->depth)
        *result = machine->stack[machine->depth - 1];
    return machine->depth;
}

enum recovery {
    RECOVERED,
    UNCHANGED,
    UNDEFINED,
    LOST,
};

static enum recovery recover(struct machine *machine, Dwarf_Frame *frame, int number,
                             uint64_t *value)
{
    Dwarf_Op room[3], *operations;
    size_t count;
    if (!or_exhausted(dwarf_frame_register(frame, number, room, &operations, &count) == 0))
        return LOST;
    if (!count)
        return operations ? UNDEFINED : UNCHANGED;
    uint64_t result;
    if (!evaluate(machine, operations, count, &result))
        return LOST;
    uint8_t last = operations[count - 1].atom;
    if (last != DW_OP_stack_value && last != DW_OP_regx &&
        !machine->read(machine->context, result, &result))
        return LOST;
    *value = result;
    return RECOVERED;
}

static Dwarf_Frame *look_up_frame(struct module *module, address_t address)
{
    Dwarf_Addr bias;
    Dwarf_Frame *frame;
    Dwarf_CFI *table = or_exhausted(dwfl_module_eh_cfi(module->handle, &bias));
    if (table && or_exhausted(dwarf_cfi_addrframe(table, address - bias, &frame) == 0))
        return frame;
    // .debug_frame serves only where DWARF is open already: the target is waiting.
    table = module->dwarf ? dwarf_getcfi(module->dwarf) : NULL;
    if (table &&
        or_exhausted(dwarf_cfi_addrframe(table, address - module->dwarf_bias, &frame) == 0))
        return frame;
    return NULL;
}

// Most registers have no rule, and asking libdw about each is most of the cost of a step.
static uint64_t registers_with_rules(const struct arch *arch, Dwarf_Frame *frame)
{
    uint64_t registers = 0;
    for (int number = 0; number < arch->general_count; number++) {
        Dwarf_Op room[3], *operations;
        size_t count;
        if (or_exhausted(dwarf_frame_register(frame, number, room, &operations, &count) == 0) &&
            count)
            registers |= UINT64_C(1) << number;
    }
    return registers;
}

// Its `frame` is NULL if no table covers the address.
static struct known_frame frame_at(struct symbols *symbols, address_t address)
{
    const uint64_t *index = map_find(&symbols->frame_by_address, address);
    if (index)
        return symbols->frames.items[*index];
    struct module *module = symbols_module_at(symbols, address);
    struct known_frame known = {module ? look_up_frame(module, address) : NULL, 0};
    if (known.frame) {
        known.changed_registers = registers_with_rules(symbols->arch, known.frame);
        *map_at(&symbols->frame_by_address, address) = symbols->frames.count;
        vector_push(&symbols->frames, known);
    }
    return known;
}

static enum unwind_result step_by_frame(struct machine *machine, struct known_frame known,
                                        struct unwind_state *state)
{
    const struct arch *arch = machine->arch;
    Dwarf_Frame *frame = known.frame;
    struct unwind_state caller = *state;
    Dwarf_Op *operations;
    size_t count;
    if (dwarf_frame_info(frame, NULL, NULL, &caller.is_interrupted) != arch->return_address ||
        !or_exhausted(dwarf_frame_cfa(frame, &operations, &count) == 0) ||
        !evaluate(machine, operations, count, &machine->frame_address))
        return UNWIND_UNKNOWN;

    address_t pc = *register_numbered(arch, &state->registers, arch->return_address);
    enum recovery outcome = recover(machine, frame, arch->return_address, &pc);
    // Only the innermost function can still have its return address in the link register.
    if (outcome == LOST ||
        (outcome == UNCHANGED && !(arch_has_link_register(arch) && state->is_interrupted)))
        return UNWIND_UNKNOWN;
    if (outcome == UNDEFINED || (!pc && !caller.is_interrupted))
        return UNWIND_OUTERMOST;
    caller.registers.pc = pc & arch->address_mask;
    caller.registers.sp = machine->frame_address;
    for (int number = 0; number < arch->general_count; number++)
        if (known.changed_registers >> number & 1)
            recover(machine, frame, number, register_numbered(arch, &caller.registers, number));
    *state = caller;
    return UNWIND_STEPPED;
}

static bool may_be_signal_frame(Dwarf_Frame *frame)
{
    bool is_signal_frame = true;
    if (frame)
        dwarf_frame_info(frame, NULL, NULL, &is_signal_frame);
    return is_signal_frame;
}

enum unwind_result symbols_unwind(struct symbols *symbols, struct unwind_state *state,
                                  word_reader *read, void *context)
{
    const struct arch *arch = symbols->arch;
    struct known_frame known = frame_at(symbols, unwind_instruction(state));
    if (arch->leave_signal_frame && may_be_signal_frame(known.frame) &&
        arch->leave_signal_frame(&state->registers, read, context)) {
        state->is_interrupted = true;
        return UNWIND_STEPPED;
    }
    struct machine machine = {
        .arch = arch, .registers = &state->registers, .read = read, .context = context};
    return known.frame ? step_by_frame(&machine, known, state) : UNWIND_UNKNOWN;
}
