#include "inspector/decoder/mono/arch/arch.h"

enum {
    RSP = 7,
    RIP = 16,
    LMF_IS_TRAMPOLINE = 4, // a tag in the link to the previous record
    CALL_OPCODE = 0xe8,
    CALL_SIZE = 5,
    LEA_SIZE = 7,
    LEA_DISPLACEMENT = 3,
    SEARCHED_CODE_SIZE = 64,
    STACK_ALIGNMENT = 16,
    MAX_CONTEXT_DISTANCE = 64,
    MAX_DIVERSION_SIZE = 2048,
};

static struct registers read_lmf(struct mono *mono, address_t lmf)
{
    const struct thread_layout *layout = &mono->layout.thread;
    struct registers registers = {.sp = peek(mono, lmf, layout->lmf.rsp)};
    registers.pc = peek_word(mono, registers.sp - WORD_SIZE);
    registers.general[mono->base.arch->frame_pointer] =
        peek(mono, lmf, layout->lmf.previous) & LMF_IS_TRAMPOLINE
            ? peek_word(mono, array_element(peek(mono, lmf, layout->lmf.trampoline_context),
                                            layout->context.registers, layout->context.fp))
            : peek(mono, lmf, layout->lmf.rbp);
    return registers;
}

// Mono numbers the registers as instructions encode them, and puts rip after them.
static const uint8_t DWARF_NUMBERS[] = {0, 2, 1, 3, RSP, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};

// The context of a fault repeats the made-up return address, and its stack pointer is in `above`.
static bool load_if_diverted(struct mono *mono, address_t context, struct range above,
                             struct registers *registers)
{
    uint64_t words[COUNT_OF(DWARF_NUMBERS) + 1];
    if (!reader_bytes(mono->base.reader, context, words, sizeof words) ||
        words[COUNT_OF(DWARF_NUMBERS)] != registers->pc)
        return false;
    address_t sp = words[mono->layout.thread.context.sp % COUNT_OF(DWARF_NUMBERS)];
    if (!range_contains(above, sp))
        return false;
    for (size_t i = 0; i < COUNT_OF(DWARF_NUMBERS); i++)
        registers->general[DWARF_NUMBERS[i]] = words[i];
    registers->sp = sp;
    return true;
}

// 6.12 saves the context with the thread. Before, it lies just above the return address.
static bool undo_diversion(struct mono *mono, struct range saved_context,
                           struct registers *registers)
{
    address_t sp = registers->sp;
    for (address_t context = saved_context.start; context < saved_context.end; context += WORD_SIZE)
        if (load_if_diverted(mono, context, (struct range){sp, sp + STACK_ALIGNMENT}, registers))
            return true;
    for (address_t context = sp; context <= sp + MAX_CONTEXT_DISTANCE; context += WORD_SIZE)
        if (load_if_diverted(
                mono, context,
                (struct range){context + MAX_CONTEXT_DISTANCE, sp + MAX_DIVERSION_SIZE}, registers))
            return true;
    return false;
}

static address_t called_function(struct mono *mono, address_t return_address)
{
    uint8_t call[CALL_SIZE];
    if (!reader_bytes(mono->base.reader, return_address - CALL_SIZE, call, sizeof call) ||
        call[0] != CALL_OPCODE)
        return 0;
    return return_address + sign_extend(load_u32(call + 1), 32);
}

// Each is a `lea disp32(%rip)`.
static void list_loaded_addresses(struct mono *mono, address_t function, address_list *addresses)
{
    uint8_t code[SEARCHED_CODE_SIZE];
    if (!reader_bytes(mono->base.reader, function, code, sizeof code))
        return;
    for (size_t i = 0; i + LEA_SIZE <= sizeof code; i++)
        if (code[i] == 0x48 && code[i + 1] == 0x8d && (code[i + 2] & 0xc7) == 0x05)
            vector_push(addresses, function + i + LEA_SIZE +
                                       sign_extend(load_u32(code + i + LEA_DISPLACEMENT), 32));
}

const struct mono_arch mono_arch_x86_64 = {
    .frameless = {.cfa_register = RSP, .cfa_offset = WORD_SIZE, .saved_at[RIP] = -WORD_SIZE},
    .read_lmf = read_lmf,
    .undo_diversion = undo_diversion,
    .called_function = called_function,
    .list_loaded_addresses = list_loaded_addresses,
    .follow_prolog = mono_follow_x86_64_prolog,
};
