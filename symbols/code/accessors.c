#include "symbols/code/accessors.h"

#include "symbols/code/instruction.h"

enum {
    RAX = 0,
    RDX = 2,
    RSI = 6,
    RDI = 7,
    REGISTER_COUNT = 16,
    CALLER_SAVED = 0x0fc7, // a bit for each of rax, rcx, rdx, rsi, rdi and r8 to r11
    MAX_PATHS = 64,
    MAX_STEPS = 128, // of one path
    MAX_HELPER_SIZE = 48,
    MAX_OFFSET = 1 << 16,
};

enum operation {
    OPERATION_ADD = 0,
    OPERATION_AND = 4,
    OPERATION_SUBTRACT = 5,
    OPERATION_XOR = 6,
    OPERATION_COMPARE = 7,
    SHIFT_LEFT = 4,
    SHIFT_RIGHT = 5,
};

struct value {
    enum {
        UNKNOWN,
        CONSTANT,
        IN_ARGUMENT, // an address, `number` bytes into the argument
        IN_FILE,     // the address `number`
        MEMBER,      // `bits` bits of the argument, from bit `number`
        VARIABLE,    // what is at the address `number`
    } kind;
    int64_t number;
    unsigned bits;
};

struct path {
    address_t next;
    unsigned steps;
    struct value registers[REGISTER_COUNT];
    // While the path is in a function that the accessor calls.
    address_t return_address;
    struct value kept[REGISTER_COUNT];
};

struct follower {
    const struct code_references *code;
    struct path paths[MAX_PATHS];
    size_t path_count;
    struct value result, read;
    bool results_differ, reads_differ;
};

static struct value constant(int64_t number)
{
    return (struct value){CONSTANT, number, 0};
}

static void agree(struct value *known, bool *differs, struct value value)
{
    *differs |= known->kind && (known->kind != value.kind || known->number != value.number ||
                                known->bits != value.bits);
    *known = value;
}

static struct value add(struct value left, struct value right)
{
    struct value sum = left.kind == CONSTANT ? right : left;
    struct value addend = left.kind == CONSTANT ? left : right;
    bool is_loaded = sum.kind == MEMBER || sum.kind == VARIABLE;
    if (addend.kind != CONSTANT || (is_loaded && addend.number))
        return (struct value){0};
    sum.number = (int64_t)((uint64_t)sum.number + (uint64_t)addend.number);
    return sum;
}

static struct value shift_left(struct value value, unsigned count)
{
    return value.kind == CONSTANT ? constant((int64_t)((uint64_t)value.number << count))
           : count                ? (struct value){0}
                                  : value;
}

static struct value low_bits(struct value value, unsigned bits)
{
    if (bits >= 64)
        return value;
    if (value.kind == CONSTANT)
        return constant(value.number & (int64_t)((UINT64_C(1) << bits) - 1));
    value.bits = min_u64(value.bits, bits);
    return value.kind == MEMBER ? value : (struct value){0};
}

static struct value mask(struct value left, struct value right)
{
    struct value masked = left.kind == CONSTANT ? right : left;
    struct value by = left.kind == CONSTANT ? left : right;
    uint64_t ones = (uint64_t)by.number;
    return by.kind == CONSTANT && ones && !(ones & (ones + 1))
               ? low_bits(masked, __builtin_popcountll(ones))
               : (struct value){0};
}

static struct value address_of(const struct path *path, const struct instruction *instruction)
{
    struct value base = instruction->base == BASE_NEXT_INSTRUCTION
                            ? (struct value){IN_FILE, (int64_t)path->next, 0}
                        : instruction->base == BASE_ZERO ? constant(0)
                                                         : path->registers[instruction->base];
    if (instruction->is_indexed)
        base = add(base, shift_left(path->registers[instruction->index], instruction->scale));
    return add(base, constant(instruction->displacement));
}

// The ModRM operand.
static struct value operand(struct follower *follower, const struct path *path,
                            const struct instruction *instruction, unsigned size)
{
    if (instruction->base == BASE_NONE)
        return low_bits(path->registers[instruction->rm], 8 * size);
    struct value address = address_of(path, instruction);
    if (address.kind == IN_ARGUMENT && (uint64_t)address.number < MAX_OFFSET) {
        struct value member = {MEMBER, 8 * address.number, 8 * size};
        agree(&follower->read, &follower->reads_differ, member);
        return member;
    }
    if (address.kind != IN_FILE || size != sizeof(address_t))
        return (struct value){0};
    const uint64_t *target = map_find(&follower->code->got_targets, address.number);
    return target ? (struct value){IN_FILE, (int64_t)*target, 0}
                  : (struct value){VARIABLE, address.number, 0};
}

static struct value calculate(unsigned operation, struct value left, struct value right)
{
    if (operation == OPERATION_SUBTRACT && right.kind == CONSTANT)
        return add(left, constant((int64_t) - (uint64_t)right.number));
    return operation == OPERATION_ADD   ? add(left, right)
           : operation == OPERATION_AND ? mask(left, right)
                                        : (struct value){0};
}

static struct value shift(unsigned operation, struct value value, unsigned count)
{
    if (operation == SHIFT_RIGHT && value.kind == MEMBER && count < value.bits)
        return (struct value){MEMBER, value.number + count, value.bits - count};
    return operation == SHIFT_LEFT ? shift_left(value, count) : (struct value){0};
}

static void fork_path(struct follower *follower, const struct path *path)
{
    if (follower->path_count < MAX_PATHS)
        follower->paths[follower->path_count++] = *path;
}

static bool is_between(unsigned opcode, unsigned first, unsigned last)
{
    return opcode >= first && opcode <= last;
}

// Tests, pushes, no-ops and what writes only to vector registers.
static bool keeps_registers(const struct instruction *instruction)
{
    unsigned opcode = instruction->opcode, second = opcode - TWO_BYTE_OPCODE;
    if (opcode >= TWO_BYTE_OPCODE)
        return is_between(second, 0x10, 0x1f) || is_between(second, 0x28, 0x29) ||
               is_between(second, 0x51, 0x76) || second == 0xd6 || second == 0xef;
    return is_between(opcode, 0x50, 0x57) || is_between(opcode, 0x84, 0x85) || opcode == 0x90 ||
           is_between(opcode, 0xa8, 0xa9) ||
           (is_between(opcode, 0xf6, 0xf7) && !(instruction->reg & 7));
}

// The eight operations of opcodes 00 to 3d and 80 to 83.
static void do_arithmetic(struct follower *follower, struct path *path,
                          const struct instruction *instruction)
{
    unsigned opcode = instruction->opcode, size = opcode & 1 ? instruction->operand_size : 1;
    unsigned operation = opcode < 0x40 ? opcode >> 3 : instruction->reg & 7U;
    bool is_on_rax = opcode < 0x40 && opcode & 4, sets_reg = opcode < 0x40 && opcode & 2;
    struct value left =
        is_on_rax ? path->registers[RAX] : operand(follower, path, instruction, size);
    struct value right = is_on_rax || opcode >= 0x40 ? constant(instruction->immediate)
                                                     : path->registers[instruction->reg];
    bool clears = opcode < 0x40 && !is_on_rax && operation == OPERATION_XOR &&
                  instruction->base == BASE_NONE && instruction->reg == instruction->rm;
    struct value result = clears     ? constant(0)
                          : sets_reg ? calculate(operation, right, left)
                                     : calculate(operation, left, right);
    if (operation != OPERATION_COMPARE && (is_on_rax || sets_reg || instruction->base == BASE_NONE))
        path->registers[is_on_rax  ? RAX
                        : sets_reg ? instruction->reg
                                   : instruction->rm] = low_bits(result, 8 * size);
}

static void set_operand(struct path *path, const struct instruction *instruction,
                        struct value value)
{
    if (instruction->base == BASE_NONE)
        path->registers[instruction->rm] = low_bits(value, 8 * instruction->operand_size);
}

static void execute(struct follower *follower, struct path *path,
                    const struct instruction *instruction)
{
    unsigned opcode = instruction->opcode, second = opcode - TWO_BYTE_OPCODE;
    unsigned size = instruction->operand_size, operation = instruction->reg & 7;
    struct value *reg = &path->registers[instruction->reg];
    if (opcode < 0x40 || is_between(opcode, 0x80, 0x83)) {
        do_arithmetic(follower, path, instruction);
    } else if (opcode == 0x8a || opcode == 0x8b || opcode == 0x63) { // mov, movsxd
        *reg = operand(follower, path, instruction, opcode == 0x8a ? 1 : opcode == 0x63 ? 4 : size);
    } else if (second == 0xb6 || second == 0xb7) { // movzx
        *reg = operand(follower, path, instruction, 1 + (second & 1));
    } else if (is_between(second, 0x40, 0x4f)) { // cmovcc
        fork_path(follower, path);
        *reg = operand(follower, path, instruction, size);
    } else if (second == 0xaf) { // imul
        struct value factor = operand(follower, path, instruction, size);
        *reg = reg->kind == CONSTANT && factor.kind == CONSTANT
                   ? constant((int64_t)((uint64_t)reg->number * (uint64_t)factor.number))
                   : (struct value){0};
    } else if (opcode == 0x8d) { // lea
        *reg = low_bits(address_of(path, instruction), 8 * size);
    } else if (is_between(opcode, 0xb8, 0xbf)) {
        *reg = constant(instruction->immediate);
    } else if (opcode == 0x89) {
        set_operand(path, instruction, *reg);
    } else if (is_between(opcode, 0xc0, 0xc1) || is_between(opcode, 0xd0, 0xd1)) {
        set_operand(path, instruction,
                    shift(operation, operand(follower, path, instruction, opcode & 1 ? size : 1),
                          opcode >= 0xd0 ? 1 : instruction->immediate & 63));
    } else if (opcode == 0xff && operation < 2) { // inc, dec
        set_operand(path, instruction,
                    add(operand(follower, path, instruction, size), constant(operation ? -1 : 1)));
    } else if (is_between(opcode, 0x58, 0x5f)) { // pop
        *reg = (struct value){0};
    } else if (!keeps_registers(instruction)) {
        *reg = path->registers[RAX] = path->registers[RDX] = (struct value){0};
        set_operand(path, instruction, *reg);
    }
}

// An accessor may leave its work to a tiny function. Any other call only changes registers.
static void call(struct follower *follower, struct path *path, address_t target)
{
    const struct code_function *callee = code_function_at(follower->code, target);
    if (callee && range_size(callee->range) <= MAX_HELPER_SIZE && !path->return_address &&
        path->registers[RDI].kind == IN_ARGUMENT) {
        struct path inside = *path;
        inside.return_address = path->next;
        inside.next = target;
        memcpy(inside.kept, path->registers, sizeof inside.kept);
        fork_path(follower, &inside);
    }
    for (unsigned i = 0; i < REGISTER_COUNT; i++)
        if (CALLER_SAVED >> i & 1)
            path->registers[i] = (struct value){0};
}

static void come_back(struct path *path)
{
    for (unsigned i = 0; i < REGISTER_COUNT; i++)
        if (!(CALLER_SAVED >> i & 1))
            path->registers[i] = path->kept[i];
    path->next = path->return_address;
    path->return_address = 0;
}

// False where the path ends.
static bool take_step(struct follower *follower, struct path *path,
                      const struct instruction *instruction)
{
    unsigned opcode = instruction->opcode, operation = instruction->reg & 7;
    if (opcode == 0xc3 && !path->return_address) {
        struct value result = path->registers[RAX];
        if (result.kind == IN_ARGUMENT || result.kind == MEMBER || result.kind == VARIABLE)
            agree(&follower->result, &follower->results_differ, result);
        return false;
    }
    if (opcode == 0xc3) {
        come_back(path);
    } else if (opcode == 0xe8 || (opcode == 0xff && operation == 2)) {
        call(follower, path, opcode == 0xe8 ? path->next + instruction->immediate : 0);
    } else if (opcode == 0xe9 || opcode == 0xeb) {
        path->next += instruction->immediate;
    } else if (is_between(opcode, 0x70, 0x7f) || is_between(opcode - TWO_BYTE_OPCODE, 0x80, 0x8f)) {
        struct path taken = *path;
        taken.next += instruction->immediate;
        fork_path(follower, &taken);
    } else if (opcode == 0xff && operation == 4) {
        return false;
    } else {
        execute(follower, path, instruction);
    }
    return true;
}

static bool decode_at(const struct code_references *code, const struct code_function *function,
                      address_t address, struct instruction *instruction)
{
    size_t size = function ? function->range.end - address : 0;
    return size &&
           instruction_decode(section_bytes(&code->image.text, address, size), size, instruction);
}

static void follow(struct follower *follower, struct path *path)
{
    for (; path->steps < MAX_STEPS; path->steps++) {
        const struct code_function *function = code_function_at(follower->code, path->next);
        struct instruction instruction;
        if (!decode_at(follower->code, function, path->next, &instruction))
            return;
        path->next += instruction.length;
        // A call that ends a function does not return.
        if ((instruction.opcode == 0xe8 && path->next == function->range.end) ||
            !take_step(follower, path, &instruction))
            return;
    }
}

static struct accessor conclude(const struct follower *follower)
{
    struct value result = follower->result;
    enum accessor_kind kind = ACCESSOR_MEMBER;
    if (follower->results_differ)
        return (struct accessor){0};
    if (result.kind == VARIABLE)
        return (struct accessor){ACCESSOR_VARIABLE,
                                 .place = result.number + follower->code->image.bias};
    if (result.kind == IN_ARGUMENT && (uint64_t)result.number < MAX_OFFSET)
        return (struct accessor){ACCESSOR_ADDRESS, .place = result.number};
    if (!result.kind && !follower->reads_differ) {
        result = follower->read;
        kind = ACCESSOR_TEST;
    }
    return result.kind == MEMBER
               ? (struct accessor){kind, result.number / 8, result.number % 8, result.bits}
               : (struct accessor){0};
}

struct accessor accessor_read(const struct code_references *code, const char *name, int64_t second)
{
    struct follower *follower = memory_new(1, sizeof *follower);
    follower->code = code;
    fork_path(follower,
              &(struct path){
                  .next = module_exported(code->image.module, name) - code->image.bias,
                  .registers =
                      {[RDI] = {IN_ARGUMENT, 0, 0}, [RSI] = constant(second), [RDX] = constant(0)},
              });
    for (size_t i = 0; i < follower->path_count; i++)
        follow(follower, &follower->paths[i]);
    struct accessor accessor = conclude(follower);
    free(follower);
    return accessor;
}

bool function_has_immediate(const struct code_references *code, address_t function, uint32_t number)
{
    const struct code_function *found = code_function_at(code, function);
    struct instruction instruction;
    for (address_t at = function; decode_at(code, found, at, &instruction);
         at += instruction.length) {
        bool is_branch = is_between(instruction.opcode, 0x70, 0x7f) ||
                         is_between(instruction.opcode, 0xe8, 0xeb) ||
                         is_between(instruction.opcode - TWO_BYTE_OPCODE, 0x80, 0x8f);
        if (!is_branch && (uint32_t)instruction.immediate == number)
            return true;
    }
    return false;
}

struct accessor accessor_read_counter(const struct code_references *code, address_t function)
{
    const struct code_function *found = code_function_at(code, function);
    struct instruction instruction;
    struct value counter = {0};
    bool differs = false;
    for (address_t at = function; decode_at(code, found, at, &instruction);
         at += instruction.length) {
        unsigned opcode = instruction.opcode;
        bool adds = opcode == TWO_BYTE_OPCODE + 0xc1 || // xadd
                    ((opcode == 0xff || opcode == 0x83) && !(instruction.reg & 7));
        if (adds && instruction.base < REGISTER_COUNT && !instruction.is_indexed)
            agree(&counter, &differs,
                  (struct value){MEMBER, instruction.displacement, 8U * instruction.operand_size});
    }
    return counter.kind && !differs && (uint64_t)counter.number < MAX_OFFSET
               ? (struct accessor){ACCESSOR_MEMBER, counter.number, 0, counter.bits}
               : (struct accessor){0};
}
