// What differs between processors, as far as their ABIs say. The facts describe the target, not
// the machine that we run on, so every build has every processor's.
#ifndef SYMBOLS_ARCH_ARCH_H
#define SYMBOLS_ARCH_ARCH_H

#include "support/address.h"

enum {
    MAX_GENERAL_REGISTERS = 31,
    MAX_REGISTER_NUMBER = 32, // of the registers that unwinding needs
    MAX_VECTOR_REGISTERS = 32,
    MAX_CALLEE_SAVED = 11,
    ARGUMENT_REGISTERS = 6,
};

struct registers {
    address_t pc, sp;
    uint64_t general[MAX_GENERAL_REGISTERS]; // by DWARF number; the stack pointer's is unused
};

typedef bool word_reader(void *context, address_t address, uint64_t *word);

// Registers are given by their DWARF numbers.
struct arch {
    const char *name;
    uint16_t machine; // ELF's e_machine
    uint32_t copy_relocation;

    // The same processor runs with several of these, so each target has its own.
    uint64_t page_size;
    uint64_t address_mask; // the bits of a return address that are no signature

    uint8_t general_count, vector_count;
    const char *const *register_names, *const *vector_names;
    uint8_t program_counter, stack_pointer, frame_pointer;
    uint8_t return_address; // the program counter, unless calls leave it in a link register
    uint8_t arguments[ARGUMENT_REGISTERS], system_call_arguments[ARGUMENT_REGISTERS];
    uint8_t callee_saved[MAX_CALLEE_SAVED], callee_saved_count;
    uint8_t first_callee_saved_vector, callee_saved_vector_count;
    bool signs_return_addresses;

    uint32_t red_zone;             // what a leaf function may use below the stack pointer
    uint32_t max_pthread_distance; // from a pthread_t up to its thread's thread pointer
    uint32_t signal_info_offset;   // from the stack pointer that a signal handler returns with
    uint32_t breakpoint_length;

    // If `registers` stand where a signal handler returns to, replaces them with those that the
    // signal interrupted. NULL where that code has call-frame information.
    bool (*leave_signal_frame)(struct registers *registers, word_reader *read, void *context);
};

extern const struct arch arch_x86_64, arch_arm64;

// NULL for a processor that we do not know.
const struct arch *arch_of_machine(unsigned machine);

// The register with this DWARF number, or NULL if `registers` has no such.
uint64_t *register_numbered(const struct arch *arch, struct registers *registers, uint64_t number);

static inline bool arch_has_link_register(const struct arch *arch)
{
    return arch->return_address != arch->program_counter;
}

#endif
