/* x86-64. arch.h describes the interface. */
#ifndef TENURE_ARCH_X86_64_H
#define TENURE_ARCH_X86_64_H

#include <stdint.h>

/* rbx, rbp, r12 to r15, and rdx. */
#define ARCH_SAVED_REGISTERS 7

struct caller {
    uintptr_t registers[ARCH_SAVED_REGISTERS];
    uintptr_t return_address;
};

#define ARCH_THIRD_ARGUMENT "%rdx"
#define ARCH_ZERO "$0"

/* clang-format off */
#define PUSH_REGISTER(name) "push " name "\n.cfi_adjust_cfa_offset 8\n"
#define ARCH_ENTRY(name, third)                                                                    \
    "endbr64\n"                                                                                    \
    PUSH_REGISTER(third)                                                                           \
    PUSH_REGISTER("%r15") PUSH_REGISTER("%r14") PUSH_REGISTER("%r13")                              \
    PUSH_REGISTER("%r12") PUSH_REGISTER("%rbp") PUSH_REGISTER("%rbx")                              \
    "mov %rsp, %rcx\n"                                                                             \
    "call " #name "_from\n"                                                                        \
    "add $56, %rsp\n.cfi_adjust_cfa_offset -56\n"                                                  \
    "ret\n"
/* clang-format on */

/* Every x86-64 processor since 2008 has the instruction, but compilers do not assume it. */
#define ARCH_COUNTS_BITS __attribute__((target("popcnt")))

static inline void arch_relax(void)
{
    __builtin_ia32_pause();
}

#endif
