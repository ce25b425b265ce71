// What Mono does differently on each processor, and the little machine code that we read.
#ifndef INSPECTOR_DECODER_MONO_ARCH_ARCH_H
#define INSPECTOR_DECODER_MONO_ARCH_ARCH_H

#include "inspector/decoder/mono/runtime.h"
#include "symbols/unwind.h"

#include <elf.h>

// How to get from a frame to its caller at one instruction.
struct unwind_rule {
    uint32_t cfa_register;
    int32_t cfa_offset;
    int32_t saved_at[MAX_REGISTER_NUMBER + 1]; // from the CFA; 0 for a register that was not saved
};

enum {
    INTEGER_ARGUMENTS = 6,
    FLOAT_ARGUMENTS = 8,
};

// What a method's prolog does. Offsets are from the CFA.
struct argument_homes {
    uint32_t prolog_size;
    int64_t stack_pointer;
    // Of each register that passes an integer, and then a float; 0 unless it goes to the stack.
    int64_t offsets[INTEGER_ARGUMENTS + FLOAT_ARGUMENTS];
};

struct mono_arch {
    // How to leave code that has no frame, such as a stub.
    struct unwind_rule frameless;
    // If the code at `pc` has already given up the frame that its unwind program still describes,
    // sets the right rule. NULL where the programs describe epilogs too.
    void (*correct_rule_in_epilog)(struct mono *mono, address_t pc, struct unwind_rule *rule);
    // The registers that a "last managed frame" record has kept.
    struct registers (*read_lmf)(struct mono *mono, address_t lmf);
    // Mono handles a fault on a signal stack by making the thread seem to call a function from
    // where it stood. If `registers` are what returning from that function would give, replaces
    // them with those of the fault. `saved_context` is where the thread's orig_ex_ctx may start.
    // NULL where Mono uses no signal stack.
    bool (*undo_diversion)(struct mono *mono, struct range saved_context,
                           struct registers *registers);

    // Where the direct call that returns to `return_address` went, or 0 if there is none.
    address_t (*called_function)(struct mono *mono, address_t return_address);
    // Appends the addresses that the first few instructions of `function` load.
    void (*list_loaded_addresses)(struct mono *mono, address_t function, address_list *addresses);
    // Of the managed method at `start`. May be NULL.
    void (*follow_prolog)(struct mono *mono, address_t start, struct argument_homes *homes);
};

void mono_follow_x86_64_prolog(struct mono *mono, address_t start, struct argument_homes *homes);

extern const struct mono_arch mono_arch_x86_64, mono_arch_arm64;

static inline const struct mono_arch *mono_arch(const struct mono *mono)
{
    return mono->base.arch->machine == EM_AARCH64 ? &mono_arch_arm64 : &mono_arch_x86_64;
}

#endif
