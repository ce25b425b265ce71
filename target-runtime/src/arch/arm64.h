/* arm64. arch.h describes the interface. */
#ifndef TENURE_ARCH_ARM64_H
#define TENURE_ARCH_ARM64_H

#include <stdbool.h>
#include <stdint.h>

/* x19 to x29, x2, and d8 to d15, where compilers keep pointers when integer registers run out. */
#define ARCH_SAVED_REGISTERS 20

struct caller {
    uintptr_t registers[ARCH_SAVED_REGISTERS];
    uintptr_t frame_pointer;
    uintptr_t return_address; /* signed, if the processor authenticates pointers */
};

#define ARCH_THIRD_ARGUMENT "x2"
#define ARCH_ZERO "xzr"

/*
 * Hints 25 and 29 are paciasp and autiasp, which do nothing on a processor without pointer
 * authentication; the first is also a landing pad for branch target identification. Unwinders
 * learn that the return address is signed from .cfi_window_save, which every assembler knows.
 */
/* clang-format off */
#define ARCH_ENTRY(name, third)                                                                    \
    "hint 25\n.cfi_window_save\n"                                                                  \
    "sub sp, sp, 176\n.cfi_def_cfa_offset 176\n"                                                   \
    "stp x29, x30, [sp, 160]\n.cfi_offset 29, -16\n.cfi_offset 30, -8\n"                           \
    "stp x19, x20, [sp]\n"                                                                         \
    "stp x21, x22, [sp, 16]\n"                                                                     \
    "stp x23, x24, [sp, 32]\n"                                                                     \
    "stp x25, x26, [sp, 48]\n"                                                                     \
    "stp x27, x28, [sp, 64]\n"                                                                     \
    "stp x29, " third ", [sp, 80]\n"                                                               \
    "stp d8, d9, [sp, 96]\n"                                                                       \
    "stp d10, d11, [sp, 112]\n"                                                                    \
    "stp d12, d13, [sp, 128]\n"                                                                    \
    "stp d14, d15, [sp, 144]\n"                                                                    \
    "add x29, sp, 160\n"                                                                           \
    "mov x3, sp\n"                                                                                 \
    "bl " #name "_from\n"                                                                          \
    "ldp x29, x30, [sp, 160]\n.cfi_restore 29\n.cfi_restore 30\n"                                  \
    "add sp, sp, 176\n.cfi_def_cfa_offset 0\n"                                                     \
    "hint 29\n.cfi_window_save\n"                                                                  \
    "ret\n"
/* clang-format on */

#define ARCH_COUNTS_BITS

__attribute__((no_sanitize("address", "thread"))) static inline uint32_t
arch_find_in_range(const void *words, bool upper, uint32_t first, uint32_t last)
{
    const uint32_t __attribute__((may_alias)) *halves = words;
    uint32_t inside = 0;
    for (unsigned i = 0; i < 16; i++)
        inside |= (uint32_t)(halves[2 * i + upper] - first <= last - first) << i;
    return inside;
}

static inline void arch_prefetch_to_own(const void *address)
{
    __builtin_prefetch(address, 1);
}

static inline void arch_touch(void *address)
{
    uint32_t byte, failed;
    __asm__ volatile("1: ldxrb %w0, [%2]\nstxrb %w1, %w0, [%2]\ncbnz %w1, 1b"
                     : "=&r"(byte), "=&r"(failed)
                     : "r"(address));
}

static inline void arch_order_loads(void)
{
    __asm__ volatile("dmb ishld" ::: "memory");
}

static inline void arch_relax(void)
{
    __asm__ volatile("yield");
}

#endif
