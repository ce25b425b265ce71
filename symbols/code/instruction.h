// Splitting an x86-64 instruction into its fields, on any host.
//
// A full disassembler does far more than finding references needs, and none that can be linked
// statically is quick enough to read a whole runtime at every start. A test holds this to objdump.
#ifndef SYMBOLS_CODE_INSTRUCTION_H
#define SYMBOLS_CODE_INSTRUCTION_H

#include "support/address.h"

enum {
    TWO_BYTE_OPCODE = 0x100,   // added to the byte that follows 0f
    THREE_BYTE_OPCODE = 0x200, // stands for all that follow 0f 38 or 0f 3a
};

// Registers are numbered as instructions encode them, from 0 to 15.
enum operand_base {
    BASE_NONE = 16, // there is no memory operand
    BASE_NEXT_INSTRUCTION,
    BASE_ZERO,
};

struct instruction {
    uint8_t length;
    uint8_t operand_size; // 2, 4 or 8, as the prefixes say
    uint8_t repeat;       // the prefix f2 or f3, or 0
    uint16_t opcode;
    uint8_t reg;  // the register operand, or in its low three bits the rest of the opcode
    uint8_t rm;   // the other register, if `base` is BASE_NONE
    uint8_t base; // a register or an operand_base
    bool is_indexed;
    uint8_t index, scale; // if it is: the register, and by how many bits it is shifted
    int32_t displacement;
    int64_t immediate;
};

// False if the instruction does not end within `size` bytes.
bool instruction_decode(const uint8_t *code, size_t size, struct instruction *instruction);

#endif
