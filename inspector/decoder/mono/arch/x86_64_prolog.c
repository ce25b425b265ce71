// Before it does anything else, a method moves each argument from its register to its home. A home
// on the stack is that argument's alone, but one in a register is reused.
#include "inspector/decoder/mono/arch/arch.h"
#include "symbols/code/instruction.h"

enum {
    MAX_PROLOG_SIZE = 256,
    STACK_POINTER = 4, // as instructions number the registers
    FRAME_POINTER = 5,
    PUSH_FRAME_POINTER = 0x55,
    ARITHMETIC_32 = 0x81,
    ARITHMETIC_8 = 0x83,
    SUBTRACT = 5,
    STORE = 0x89,
    LOAD = 0x8b,
    STORE_FLOAT = TWO_BYTE_OPCODE + 0x11,
};

struct prolog {
    struct argument_homes *homes;
    int64_t frame_pointer; // from the CFA; 0 if it is not set up
    unsigned placed;       // a bit for each of the homes that has been seen
};

// -1 if no argument is passed in it.
static int home_of_register(unsigned number)
{
    static const uint8_t REGISTERS[INTEGER_ARGUMENTS] = {7, 6, 2, 1, 8, 9};
    const uint8_t *found = memchr(REGISTERS, (int)number, sizeof REGISTERS);
    return found ? (int)(found - REGISTERS) : -1;
}

static void place(struct prolog *prolog, int home, int64_t offset)
{
    if (home < 0 || prolog->placed >> home & 1)
        return;
    prolog->placed |= 1U << home;
    prolog->homes->offsets[home] = offset;
}

static bool follow_store(struct prolog *prolog, const struct instruction *store, int home)
{
    int64_t base = store->base == STACK_POINTER   ? prolog->homes->stack_pointer
                   : store->base == FRAME_POINTER ? prolog->frame_pointer
                                                  : 0;
    if (!base || store->is_indexed)
        return false;
    place(prolog, home, base + store->displacement);
    return true;
}

// False once the prolog is over.
static bool follow(struct prolog *prolog, const struct instruction *next)
{
    bool is_wide = next->operand_size == WORD_SIZE, is_in_memory = next->base != BASE_NONE;
    switch (next->opcode) {
    case PUSH_FRAME_POINTER:
        prolog->homes->stack_pointer -= WORD_SIZE;
        return true;
    case ARITHMETIC_8:
    case ARITHMETIC_32:
        if (!is_wide || is_in_memory || next->rm != STACK_POINTER || next->reg % 8 != SUBTRACT)
            return false;
        prolog->homes->stack_pointer -= next->immediate;
        return true;
    case LOAD:
        if (is_in_memory || home_of_register(next->reg) >= 0 || next->reg == STACK_POINTER)
            return false;
        if (next->reg == FRAME_POINTER)
            prolog->frame_pointer = next->rm == STACK_POINTER ? prolog->homes->stack_pointer : 0;
        place(prolog, home_of_register(next->rm), 0);
        return true;
    case STORE:
        return is_wide && follow_store(prolog, next, home_of_register(next->reg));
    case STORE_FLOAT:
        return next->repeat && next->reg < FLOAT_ARGUMENTS &&
               follow_store(prolog, next, INTEGER_ARGUMENTS + next->reg);
    default:
        return false;
    }
}

void mono_follow_x86_64_prolog(struct mono *mono, address_t start, struct argument_homes *homes)
{
    uint8_t code[MAX_PROLOG_SIZE];
    size_t size = target_read(mono->base.target, start, code, sizeof code);
    *homes = (struct argument_homes){.stack_pointer = -WORD_SIZE};
    struct prolog prolog = {.homes = homes};
    for (struct instruction next;
         instruction_decode(code + homes->prolog_size, size - homes->prolog_size, &next) &&
         follow(&prolog, &next);)
        homes->prolog_size += next.length;
}
