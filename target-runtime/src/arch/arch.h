/*
 * All that depends on the processor. Each file here defines:
 *
 * - ARCH_SAVED_REGISTERS: how many words of registers a thread leaves at a safepoint.
 * - struct caller: those registers as ARCH_ENTRY stores them, ending where the caller's frame
 * starts.
 * - ARCH_ENTRY(name, third): assembly for the public function `name`, of up to three arguments,
 *   which calls name##_from(a, b, c, const struct caller *). `third` is ARCH_THIRD_ARGUMENT to save
 *   that argument among the registers, or else ARCH_ZERO.
 * - ARCH_COUNTS_BITS: an attribute for a function whose speed depends on __builtin_popcountl.
 * - arch_find_in_range(words, upper, first, last): a bit for each of 16 words whose lower or
 *   `upper` half lies from `first` to `last`, a range that may wrap around. Other threads may be
 *   writing the words, so the result is a hint and ThreadSanitizer is kept out.
 * - arch_prefetch_to_own(address): fetches the line and takes it from other processors' caches.
 * - arch_touch(address): atomically rewrites the byte as it is, so that its page is resident. A
 *   compiler might turn such an operation in C into a load.
 * - arch_order_loads(): keeps later loads after earlier ones.
 * - arch_relax(): a pause for the body of a spin loop.
 */
#ifndef TENURE_ARCH_H
#define TENURE_ARCH_H

#if defined(__x86_64__) && defined(__LP64__)
#include "target-runtime/src/arch/x86_64.h"
#elif defined(__AARCH64EL__) && defined(__LP64__)
#include "target-runtime/src/arch/arm64.h"
#else
#error "libtenure needs x86-64 or little-endian arm64, with 64-bit pointers"
#endif

#endif
