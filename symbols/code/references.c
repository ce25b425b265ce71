#include "symbols/code/references.h"

#include "support/sort.h"
#include "symbols/code/instruction.h"

enum {
    REGISTER_COUNT = 16,
    CALLER_SAVED = 0x0fc7, // a bit for each of rax, rcx, rdx, rsi, rdi and r8 to r11
    OPERATION_ADD = 0,
    OPERATION_SUBTRACT = 5,
    OPERATION_COMPARE = 7,
};

// Position-independent code reaches a variable of another source file in two steps: it puts the
// address in a register, then goes through the register. So registers are followed, in the order of
// the instructions and without regard to branches.
struct scan {
    struct code_references *code;
    struct code_function *function;
    address_t next; // the address of the instruction after this one
    address_t held[REGISTER_COUNT];
};

struct access {
    uint8_t kind, width;
    int32_t immediate;
    bool sets_reg;
};

static bool is_between(unsigned opcode, unsigned first, unsigned last)
{
    return opcode >= first && opcode <= last;
}

static struct access arithmetic_access(unsigned operation, uint8_t width, int64_t immediate)
{
    if (operation == OPERATION_COMPARE)
        return (struct access){REFERENCE_LOAD, width, (int32_t)immediate, false};
    bool adds = operation == OPERATION_ADD || operation == OPERATION_SUBTRACT;
    return (struct access){adds ? REFERENCE_ADD : REFERENCE_UPDATE, width,
                           (int32_t)(operation == OPERATION_SUBTRACT ? -immediate : immediate),
                           false};
}

static struct access two_byte_access(const struct instruction *instruction)
{
    unsigned opcode = instruction->opcode - TWO_BYTE_OPCODE;
    uint8_t size = instruction->operand_size;
    switch (opcode) {
    case 0x18: // prefetch
    case 0x1f: // nop
        return (struct access){0};
    case 0xb1: // cmpxchg
        return (struct access){.kind = REFERENCE_SWAP, .width = size};
    case 0xc1: // xadd
        return (struct access){.kind = REFERENCE_ADD, .width = size, .sets_reg = true};
    case 0xb6: // movzx and movsx
    case 0xb7:
    case 0xbe:
    case 0xbf:
        return (struct access){.kind = REFERENCE_LOAD, .width = 1 + (opcode & 1), .sets_reg = true};
    case 0x11: // moves from a vector register
    case 0x29:
    case 0x7f:
    case 0xd6:
        return (struct access){.kind = REFERENCE_STORE,
                               .width = opcode == 0xd6 || instruction->repeat == 0xf2 ? 8 : 16};
    default:
        if (is_between(opcode, 0x90, 0x9f)) // setcc
            return (struct access){.kind = REFERENCE_STORE, .width = 1};
        bool is_integer = is_between(opcode, 0x40, 0x4f) || opcode == 0xaf; // cmovcc, imul
        return (struct access){REFERENCE_LOAD, is_integer ? size : 16, 0, is_integer};
    }
}

// What an instruction does to its ModRM operand.
static struct access access_of(const struct instruction *instruction)
{
    unsigned opcode = instruction->opcode, operation = instruction->reg & 7;
    if (opcode >= TWO_BYTE_OPCODE)
        return two_byte_access(instruction);
    uint8_t width = opcode & 1 ? instruction->operand_size : 1;
    if (opcode < 0x40 && (opcode & 6) == 0)
        return arithmetic_access(opcode >> 3, width, 0);
    if (opcode < 0x40 && (opcode & 6) == 2)
        return (struct access){REFERENCE_LOAD, width, 0, opcode >> 3 != OPERATION_COMPARE};
    switch (opcode) {
    case 0x80:
    case 0x81:
    case 0x83:
        return arithmetic_access(operation, width, instruction->immediate);
    case 0x63: // movsxd
        return (struct access){REFERENCE_LOAD, 4, 0, true};
    case 0x69: // imul
    case 0x6b:
    case 0x8a: // mov
    case 0x8b:
        return (struct access){REFERENCE_LOAD, width, 0, true};
    case 0x86: // xchg
    case 0x87:
        return (struct access){REFERENCE_STORE, width, 0, true};
    case 0x88: // mov
    case 0x89:
    case 0xc6:
    case 0xc7:
        return (struct access){REFERENCE_STORE, width, (int32_t)instruction->immediate, false};
    case 0x8d: // lea
        return (struct access){REFERENCE_ADDRESS, 0, 0, true};
    case 0xff: // inc and dec; otherwise a call, jump or push
        return operation > 1 ? (struct access){.kind = REFERENCE_LOAD, .width = 8}
                             : arithmetic_access(OPERATION_ADD, width, operation ? -1 : 1);
    case 0x84: // test
    case 0x85:
    case 0xf6: // test, mul and div
    case 0xf7:
        return (struct access){.kind = REFERENCE_LOAD, .width = width};
    default:
        return (struct access){0};
    }
}

static bool is_of_interest(const struct file_image *image, address_t address)
{
    return range_contains(image->variables, address) ||
           range_contains(image->constants.range, address) ||
           range_contains(image->text.range, address);
}

static void record(struct scan *scan, address_t target, struct access access)
{
    if (access.kind == REFERENCE_CALL || is_of_interest(&scan->code->image, target))
        vector_push(&scan->code->references,
                    (struct reference){target, access.immediate, access.kind, access.width});
}

static void hold_address(struct scan *scan, uint8_t reg, address_t address)
{
    record(scan, address, (struct access){.kind = REFERENCE_ADDRESS});
    scan->held[reg] = range_contains(scan->code->image.variables, address) ? address : 0;
}

// 0 if it is not known.
static address_t operand_address(const struct scan *scan, const struct instruction *instruction)
{
    if (instruction->base == BASE_NEXT_INSTRUCTION)
        return scan->next + instruction->displacement;
    if (instruction->base < REGISTER_COUNT && scan->held[instruction->base])
        return instruction->is_indexed ? 0
                                       : scan->held[instruction->base] + instruction->displacement;
    return scan->code->image.is_position_independent ? 0 : (address_t)instruction->displacement;
}

static void scan_memory_operand(struct scan *scan, const struct instruction *instruction)
{
    struct access access = access_of(instruction);
    address_t address = operand_address(scan, instruction);
    if (access.sets_reg)
        scan->held[instruction->reg] = 0;
    if (!address || !access.kind)
        return;
    bool is_got_slot = range_contains(scan->code->image.got.range, address);
    const uint64_t *got_target = is_got_slot ? map_find(&scan->code->got_targets, address) : NULL;
    if (got_target && instruction->opcode == 0x8b)
        hold_address(scan, instruction->reg, *got_target);
    else if (access.kind == REFERENCE_ADDRESS)
        hold_address(scan, instruction->reg, address);
    else if (instruction->is_indexed)
        record(scan, address, (struct access){.kind = REFERENCE_ADDRESS});
    else
        record(scan, address, access);
}

static void scan_register_operands(struct scan *scan, const struct instruction *instruction)
{
    unsigned opcode = instruction->opcode;
    bool may_be_address = !scan->code->image.is_position_independent;
    if (is_between(opcode, 0xb8, 0xbf) || opcode == 0xc7) { // mov of a constant
        hold_address(scan, opcode == 0xc7 ? instruction->rm : instruction->reg,
                     may_be_address ? (address_t)instruction->immediate : 0);
    } else if (opcode == 0x89) {
        scan->held[instruction->rm] = scan->held[instruction->reg];
    } else {
        struct access access = access_of(instruction);
        if (access.sets_reg)
            scan->held[instruction->reg] = 0;
        else if (access.kind & ~REFERENCE_LOAD)
            scan->held[instruction->rm] = 0;
    }
}

static void scan_call(struct scan *scan, address_t target)
{
    record(scan, range_contains(scan->code->image.text.range, target) ? target : 0,
           (struct access){.kind = REFERENCE_CALL});
    for (unsigned i = 0; i < REGISTER_COUNT; i++)
        if (CALLER_SAVED >> i & 1)
            scan->held[i] = 0;
}

// Only a cold part is entered by a conditional jump or in its middle. It lies before its owner.
static void scan_jump(struct scan *scan, address_t target, bool is_conditional)
{
    if (range_contains(scan->function->range, target))
        return;
    struct code_function *other = code_function_at(scan->code, target);
    if (!other || (!is_conditional && target == other->range.start)) {
        scan_call(scan, target);
    } else if (other < scan->function) {
        other->owner = scan->function;
        scan->function->cold_part = other;
    }
}

static void scan_instruction(struct scan *scan, const struct instruction *instruction)
{
    unsigned opcode = instruction->opcode;
    address_t destination = scan->next + instruction->immediate;
    if (opcode == 0xe8)
        scan_call(scan, destination);
    else if (opcode == 0xe9 || opcode == 0xeb)
        scan_jump(scan, destination, false);
    else if (is_between(opcode, TWO_BYTE_OPCODE + 0x80, TWO_BYTE_OPCODE + 0x8f))
        scan_jump(scan, destination, true);
    else if (instruction->base != BASE_NONE)
        scan_memory_operand(scan, instruction);
    else
        scan_register_operands(scan, instruction);
    if (opcode == 0xff && (instruction->reg & 7) == 2)
        scan_call(scan, 0);
}

static void scan_function(struct scan *scan, struct code_function *function)
{
    struct range range = function->range;
    const uint8_t *bytes = section_bytes(&scan->code->image.text, range.start, range_size(range));
    memset(scan->held, 0, sizeof scan->held);
    scan->function = function;
    function->first = (uint32_t)scan->code->references.count;
    struct instruction instruction;
    for (scan->next = range.start;
         scan->next < range.end && instruction_decode(bytes + (scan->next - range.start),
                                                      range.end - scan->next, &instruction);) {
        scan->next += instruction.length;
        scan_instruction(scan, &instruction);
    }
    function->count = (uint32_t)scan->code->references.count - function->first;
}

struct code_references code_references_read(struct module *module)
{
    struct code_references code = {.image = file_image_of(module)};
    range_list ranges = file_image_functions(&code.image);
    VECTOR_EACH(range, &ranges)
        vector_push(&code.functions, (struct code_function){.range = *range});
    vector_free(&ranges);
    code.got_targets = file_image_got_targets(&code.image);
    struct scan scan = {.code = &code};
    VECTOR_EACH(function, &code.functions)
        scan_function(&scan, function);
    return code;
}

void code_references_free(struct code_references *code)
{
    vector_free(&code->functions);
    vector_free(&code->references);
    map_free(&code->got_targets);
}

struct code_function *code_function_at(const struct code_references *code, address_t address)
{
    size_t count = vector_count_starting_by(&code->functions, address);
    struct code_function *function = count ? &code->functions.items[count - 1] : NULL;
    return function && range_contains(function->range, address) ? function : NULL;
}
