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
    .called_function = called_function,
    .list_loaded_addresses = list_loaded_addresses,
};
