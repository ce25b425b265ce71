#include "symbols/code/instruction.h"

// What follows each opcode, sixteen to a row:
//   .  nothing          m  a ModRM operand     p  this is a prefix
//   b  one byte         B  ModRM and a byte    r  this is a REX prefix
//   w  two bytes        e  three bytes         v  this starts a VEX or EVEX prefix
//   z  2 or 4 bytes     Z  ModRM and the same  q  2, 4 or 8 bytes
//   j  four bytes       a  eight bytes         t  ModRM, and an immediate only for `test`
static const char ONE_BYTE_FORMS[] = "mmmmbz..mmmmbz.."
                                     "mmmmbz..mmmmbz.."
                                     "mmmmbzp.mmmmbzp."
                                     "mmmmbzp.mmmmbzp."
                                     "rrrrrrrrrrrrrrrr"
                                     "................"
                                     "..vmppppzZbB...."
                                     "bbbbbbbbbbbbbbbb"
                                     "BZ.Bmmmmmmmmmmmm"
                                     "................"
                                     "aaaa....bz......"
                                     "bbbbbbbbqqqqqqqq"
                                     "BBw.vvBZe.w..b.."
                                     "mmmm....mmmmmmmm"
                                     "bbbbbbbbjj.b...."
                                     "p.pp..tt......mm";

static const char TWO_BYTE_FORMS[] = "mmmm.........m.B"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmm....mmmmmmmm"
                                     "........m.B....."
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "BBBBmmm.mm..mmmm"
                                     "jjjjjjjjjjjjjjjj"
                                     "mmmmmmmmmmmmmmmm"
                                     "...mBm.....mBmmm"
                                     "mmmmmmmmmmBmmmmm"
                                     "mmBmBBBm........"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm"
                                     "mmmmmmmmmmmmmmmm";

enum {
    MAX_PREFIXES = 14,
    PADDED_SIZE = 40, // more than the decoder can read, whatever the bytes are
    REX_B = 1,
    REX_X = 2,
    REX_R = 4,
    REX_W = 8,
    MAP_0F = 1,
    MAP_0F38 = 2,
    MAP_0F3A = 3,
};

struct cursor {
    const uint8_t *next;
    uint8_t rex;
};

static int64_t take_signed(struct cursor *cursor, unsigned size)
{
    const uint8_t *bytes = cursor->next;
    cursor->next += size;
    switch (size) {
    case 0:
        return 0;
    case 1:
        return sign_extend(*bytes, 8);
    case 4:
        return sign_extend(load_u32(bytes), 32);
    default:
        return sign_extend(load_unsigned(bytes, size), 8 * size);
    }
}

static void take_prefixes(struct cursor *cursor, struct instruction *instruction)
{
    for (unsigned i = 0; i < MAX_PREFIXES; i++, cursor->next++) {
        uint8_t byte = *cursor->next;
        char form = ONE_BYTE_FORMS[byte];
        if (form != 'p' && form != 'r')
            break;
        cursor->rex = form == 'r' ? byte : 0;
        if (byte == 0x66)
            instruction->operand_size = 2;
        else if (byte == 0xf2 || byte == 0xf3)
            instruction->repeat = byte;
    }
    if (cursor->rex & REX_W)
        instruction->operand_size = 8;
}

// Returns the opcode's map. Vector prefixes hold the bits of REX inverted.
static unsigned take_vector_prefix(struct cursor *cursor, uint8_t first)
{
    uint8_t second = *cursor->next;
    cursor->next += first == 0xc5 ? 1 : first == 0xc4 ? 2 : 3;
    cursor->rex = (uint8_t)~second >> 5 & (first == 0xc5 ? REX_R : REX_R | REX_X | REX_B);
    return first == 0xc5 ? MAP_0F : second & 7;
}

// Returns the opcode's form.
static char take_opcode(struct cursor *cursor, struct instruction *instruction)
{
    uint8_t byte = *cursor->next++;
    unsigned map = MAP_0F;
    if (ONE_BYTE_FORMS[byte] == 'v') {
        map = take_vector_prefix(cursor, byte);
    } else if (byte != 0x0f) {
        instruction->opcode = byte;
        return ONE_BYTE_FORMS[byte];
    } else if (*cursor->next == 0x38 || *cursor->next == 0x3a) {
        map = *cursor->next++ == 0x38 ? MAP_0F38 : MAP_0F3A;
    }
    byte = *cursor->next++;
    if (map == MAP_0F) {
        instruction->opcode = TWO_BYTE_OPCODE + byte;
        return TWO_BYTE_FORMS[byte];
    }
    instruction->opcode = THREE_BYTE_OPCODE;
    return map == MAP_0F3A ? 'B' : 'm';
}

static void take_operands(struct cursor *cursor, struct instruction *instruction)
{
    uint8_t modrm = *cursor->next++, mode = modrm >> 6, base = modrm & 7;
    uint8_t high_base = cursor->rex & REX_B ? 8 : 0;
    instruction->reg = (modrm >> 3 & 7) | (cursor->rex & REX_R ? 8 : 0);
    instruction->rm = base | high_base;
    if (mode == 3)
        return;
    bool has_sib = base == 4;
    if (has_sib) {
        uint8_t sib = *cursor->next++;
        instruction->is_indexed = (sib >> 3 & 7) != 4 || cursor->rex & REX_X;
        instruction->index = (sib >> 3 & 7) | (cursor->rex & REX_X ? 8 : 0);
        instruction->scale = sib >> 6;
        base = sib & 7;
    }
    bool has_register = mode != 0 || base != 5;
    instruction->base = has_register ? base | high_base
                        : has_sib    ? BASE_ZERO
                                     : BASE_NEXT_INSTRUCTION;
    instruction->displacement = (int32_t)take_signed(cursor, mode == 2 || !has_register ? 4 : mode);
}

static unsigned immediate_size(char form, const struct instruction *instruction)
{
    unsigned usual = instruction->operand_size == 2 ? 2 : 4;
    switch (form) {
    case 'b':
    case 'B':
        return 1;
    case 'w':
        return 2;
    case 'e':
        return 3;
    case 'j':
        return 4;
    case 'a':
        return 8;
    case 'z':
    case 'Z':
        return usual;
    case 'q':
        return instruction->operand_size;
    case 't':
        return (instruction->reg & 7) > 1 ? 0 : instruction->opcode & 1 ? usual : 1;
    default:
        return 0;
    }
}

bool instruction_decode(const uint8_t *code, size_t size, struct instruction *instruction)
{
    uint8_t padded[PADDED_SIZE];
    if (size < sizeof padded) {
        memset(padded, 0, sizeof padded);
        code = memcpy(padded, code, size);
    }
    struct cursor cursor = {.next = code};
    *instruction = (struct instruction){.operand_size = 4, .base = BASE_NONE};
    take_prefixes(&cursor, instruction);
    char form = take_opcode(&cursor, instruction);
    if (form == 'm' || form == 'B' || form == 'Z' || form == 't')
        take_operands(&cursor, instruction);
    else
        instruction->reg = (instruction->opcode & 7) | (cursor.rex & REX_B ? 8 : 0);
    instruction->immediate = take_signed(&cursor, immediate_size(form, instruction));
    instruction->length = (uint8_t)(cursor.next - code);
    return instruction->length <= size;
}
