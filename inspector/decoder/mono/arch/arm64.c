#include "inspector/decoder/mono/arch/arch.h"

enum {
    SP = 31,
    INSTRUCTION_SIZE = 4,
    SEARCHED_INSTRUCTIONS = 32,
    MAX_EPILOG_ADDITIONS = 8,
    ADRP_SHIFT = 12,
};

#define RET UINT32_C(0xd65f03c0)

// Bits `first` to `first + count - 1` of an instruction.
static uint32_t bits(uint32_t instruction, unsigned first, unsigned count)
{
    return instruction >> first & ((1U << count) - 1);
}

static uint32_t instruction_at(struct mono *mono, address_t address)
{
    return reader_unsigned(mono->base.reader, address, INSTRUCTION_SIZE);
}

// `add xD, xN, #constant`
static bool is_addition(uint32_t instruction)
{
    return bits(instruction, 23, 9) == 0x122;
}

static uint32_t addend_of(uint32_t instruction)
{
    return bits(instruction, 10, 12) << (bits(instruction, 22, 1) * 12);
}

static unsigned destination_of(uint32_t instruction)
{
    return bits(instruction, 0, 5);
}

static unsigned source_of(uint32_t instruction)
{
    return bits(instruction, 5, 5);
}

// An epilog reloads fp and lr, adds to sp if the frame was too big to pop with them, and returns.
// Its method's unwind program goes on finding the frame through fp, which is the caller's by then.
static void correct_rule_in_epilog(struct mono *mono, address_t pc, struct unwind_rule *rule)
{
    struct unwind_rule rest = {.cfa_register = SP};
    for (size_t i = 0; i <= MAX_EPILOG_ADDITIONS; i++) {
        uint32_t instruction = instruction_at(mono, pc + i * INSTRUCTION_SIZE);
        if (instruction == RET)
            *rule = rest;
        if (!is_addition(instruction) || destination_of(instruction) != SP ||
            source_of(instruction) != SP)
            return;
        rest.cfa_offset += (int32_t)addend_of(instruction);
    }
}

// It has x19 to x28, fp and sp: the callee-saved registers and then the stack pointer.
static struct registers read_lmf(struct mono *mono, address_t lmf)
{
    const struct thread_layout *layout = &mono->layout.thread;
    const struct arch *arch = mono->base.arch;
    struct registers registers = {
        .pc = peek(mono, lmf, layout->lmf.pc) & arch->address_mask,
        .sp = peek_word(mono, array_element(lmf, layout->lmf.registers, arch->callee_saved_count)),
    };
    for (size_t i = 0; i < arch->callee_saved_count; i++)
        registers.general[arch->callee_saved[i]] =
            peek_word(mono, array_element(lmf, layout->lmf.registers, i));
    return registers;
}

static address_t called_function(struct mono *mono, address_t return_address)
{
    address_t call = return_address - INSTRUCTION_SIZE;
    uint32_t instruction = instruction_at(mono, call);
    bool is_bl = bits(instruction, 26, 6) == 0x25;
    return is_bl ? call + sign_extend(instruction, 26) * INSTRUCTION_SIZE : 0;
}

// Each is an `adrp` for all but the last twelve bits, and a later `add` for those. Literals
// that lie together are reached by a further `add` from one such address.
static void list_loaded_addresses(struct mono *mono, address_t function, address_list *addresses)
{
    address_t bases[SP + 1] = {0}; // by register
    for (size_t i = 0; i < SEARCHED_INSTRUCTIONS; i++) {
        address_t at = function + i * INSTRUCTION_SIZE;
        uint32_t instruction = instruction_at(mono, at);
        if (instruction == RET)
            return;
        if ((instruction & 0x9f000000) == 0x90000000) {
            int64_t distance =
                sign_extend(bits(instruction, 5, 19) << 2 | bits(instruction, 29, 2), 21);
            bases[destination_of(instruction)] = ((at >> ADRP_SHIFT) + distance) << ADRP_SHIFT;
        } else if (is_addition(instruction) && bases[source_of(instruction)]) {
            address_t sum = bases[source_of(instruction)] + addend_of(instruction);
            vector_push(addresses, sum);
            bases[destination_of(instruction)] = sum;
        }
    }
}

const struct mono_arch mono_arch_arm64 = {
    .frameless = {.cfa_register = SP},
    .correct_rule_in_epilog = correct_rule_in_epilog,
    .read_lmf = read_lmf,
    .called_function = called_function,
    .list_loaded_addresses = list_loaded_addresses,
};
