#include "symbols/unwind.h"

#include "symbols/module.h"

#include <dwarf.h>

enum {
    MAX_OPERANDS = 16
};

struct machine {
    const struct unwind_state *state;
    unwind_read_word *read;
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
    return number < REGISTER_COUNT && push(machine, machine->state->registers[number] + offset);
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
    NOT_SAVED,
    LOST,
};

static enum recovery recover(struct machine *machine, Dwarf_Frame *frame, int number,
                             uint64_t *value)
{
    Dwarf_Op room[3], *operations;
    size_t count;
    if (dwarf_frame_register(frame, number, room, &operations, &count) != 0)
        return LOST;
    if (!count)
        return NOT_SAVED;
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
    Dwarf_CFI *table = dwfl_module_eh_cfi(module->handle, &bias);
    if (table && dwarf_cfi_addrframe(table, address - bias, &frame) == 0)
        return frame;
    // .debug_frame serves only where DWARF is open already: the target is waiting.
    table = module->dwarf ? dwarf_getcfi(module->dwarf) : NULL;
    if (table && dwarf_cfi_addrframe(table, address - module->dwarf_bias, &frame) == 0)
        return frame;
    return NULL;
}

static Dwarf_Frame *frame_at(struct symbols *symbols, address_t address)
{
    Dwarf_Frame *frame = map_get_pointer(&symbols->frame_by_address, address);
    if (frame)
        return frame;
    struct module *module = symbols_module_at(symbols, address);
    frame = module ? look_up_frame(module, address) : NULL;
    if (frame) {
        vector_push(&symbols->frames, frame);
        map_put_pointer(&symbols->frame_by_address, address, frame);
    }
    return frame;
}

enum unwind_result symbols_unwind(struct symbols *symbols, struct unwind_state *state,
                                  unwind_read_word *read, void *context)
{
    // A return address may lie just past the end of the calling function.
    Dwarf_Frame *frame = frame_at(symbols, state->registers[REGISTER_RIP] - !state->is_interrupted);
    struct machine machine = {.state = state, .read = read, .context = context};
    struct unwind_state caller = *state;
    Dwarf_Op *operations;
    size_t count;
    if (!frame || dwarf_frame_info(frame, NULL, NULL, &caller.is_interrupted) != REGISTER_RIP ||
        dwarf_frame_cfa(frame, &operations, &count) != 0 ||
        !evaluate(&machine, operations, count, &machine.frame_address))
        return UNWIND_UNKNOWN;

    enum recovery outcome = recover(&machine, frame, REGISTER_RIP, &caller.registers[REGISTER_RIP]);
    if (outcome == LOST)
        return UNWIND_UNKNOWN;
    if (outcome == NOT_SAVED || (!caller.registers[REGISTER_RIP] && !caller.is_interrupted))
        return UNWIND_OUTERMOST;
    caller.registers[REGISTER_RSP] = machine.frame_address;
    for (int number = 0; number < REGISTER_RIP; number++)
        recover(&machine, frame, number, &caller.registers[number]);
    *state = caller;
    return UNWIND_STEPPED;
}
