/* x86-64. arch.h describes the interface. */
#ifndef TENURE_ARCH_X86_64_H
#define TENURE_ARCH_X86_64_H

#include <emmintrin.h>
#include <stdbool.h>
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

/* SSE2 compares only signed numbers, so both sides have their top bits flipped. */
__attribute__((no_sanitize("address", "thread"))) static inline __m128i
outside_range(const __m128 *pairs, bool upper, __m128i bias, __m128i limit)
{
    __m128 halves = upper ? _mm_shuffle_ps(pairs[0], pairs[1], _MM_SHUFFLE(3, 1, 3, 1))
                          : _mm_shuffle_ps(pairs[0], pairs[1], _MM_SHUFFLE(2, 0, 2, 0));
    return _mm_cmpgt_epi32(_mm_sub_epi32(_mm_castps_si128(halves), bias), limit);
}

static inline uint32_t arch_find_in_range(const void *words, bool upper, uint32_t first,
                                          uint32_t last)
{
    __m128i bias = _mm_set1_epi32((int)(first ^ 0x80000000));
    __m128i limit = _mm_set1_epi32((int)((last - first) ^ 0x80000000));
    const __m128 *pairs = (const __m128 *)words;
    __m128i low = _mm_packs_epi32(outside_range(pairs, upper, bias, limit),
                                  outside_range(pairs + 2, upper, bias, limit));
    __m128i high = _mm_packs_epi32(outside_range(pairs + 4, upper, bias, limit),
                                   outside_range(pairs + 6, upper, bias, limit));
    return (uint32_t)_mm_movemask_epi8(_mm_packs_epi16(low, high)) ^ UINT16_MAX;
}

/* Compilers use this instruction only if told that the processor has it, as all since 2008 do. */
static inline void arch_prefetch_to_own(const void *address)
{
    __asm__("prefetchw (%0)" : : "r"(address));
}

static inline void arch_touch(void *address)
{
    __asm__ volatile("lock orb $0, (%0)" : : "r"(address) : "cc");
}

static inline void arch_order_loads(void)
{
    __asm__ volatile("" ::: "memory");
}

static inline void arch_relax(void)
{
    __builtin_ia32_pause();
}

#endif
