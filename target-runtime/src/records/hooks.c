/* `used` and the asm keep every call and argument under any optimisation. The bodies differ in
 * length so that no linker folds them into one. */
#include "target-runtime/src/records/hooks.h"

#define HOOK __attribute__((noinline, used))

HOOK void tenure_buffer_taken(const void *descriptor, uint64_t size, uint64_t thread_bytes,
                              uint64_t buffer_size)
{
    __asm__ volatile("nop; nop" ::"r"(descriptor), "r"(size), "r"(thread_bytes), "r"(buffer_size));
}

HOOK void tenure_old_object_placed(const void *descriptor, uint64_t size, uint64_t earlier)
{
    __asm__ volatile("nop; nop; nop" ::"r"(descriptor), "r"(size), "r"(earlier));
}

HOOK void tenure_pause_ended(uint64_t collection, uint64_t generation, uint64_t pause_ns,
                             uint64_t suspend_ns, uint64_t committed_bytes)
{
    __asm__ volatile("nop; nop; nop; nop" ::"r"(collection), "r"(generation), "r"(pause_ns),
                     "r"(suspend_ns), "r"(committed_bytes));
}
