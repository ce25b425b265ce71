/* `used` and the asm keep every call and argument under any optimisation. The bodies differ in
 * length so that no linker folds them into one. */
#include "target-runtime/src/records/hooks.h"

#include "target-runtime/src/system.h"

#define HOOK __attribute__((noinline, used))

enum {
    QUICK_NS = 1000000,
    LONGEST_STREAK = 3,
    MOST_SKIPPED = 1 << 16,
};

/* The skip changes slowly and never with the allocation, so each is as likely to be shown. */
void tenure_hook_pace_advance(struct tenure_hook_pace *pace)
{
    uint64_t now_ns = tenure_now_ns();
    if (now_ns - pace->called_ns >= QUICK_NS) {
        if (!pace->streak)
            pace->mean_skip -= (pace->mean_skip + 15) / 16;
        pace->streak = 0;
    } else if (++pace->streak >= LONGEST_STREAK && pace->mean_skip < MOST_SKIPPED) {
        pace->mean_skip += pace->mean_skip / 8 + 1;
    }
    pace->called_ns = now_ns;
    pace->random = pace->random * 1664525 + 1013904223;
    pace->to_skip = (uint32_t)((2 * (uint64_t)pace->mean_skip + 1) * pace->random >> 32);
}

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
