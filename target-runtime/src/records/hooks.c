/* `used` and the asm keep every call and argument under any optimisation. The bodies differ in
 * length so that no linker folds them into one. */
#include "target-runtime/src/records/hooks.h"

#include "target-runtime/src/system.h"

#define HOOK __attribute__((noinline, used))

enum {
    QUICK_NS = 1000000,
    LONGEST_STREAK = 3,
    MOST_SKIPPED = 1 << 16,
    PERIOD_NS = 250000000,
    LEAST_CALLS = 4, /* in a period like the last */
};

static void draw_skip(struct tenure_hook_pace *pace)
{
    pace->to_skip = draw_below(2 * (uint64_t)pace->mean_skip + 1, &pace->random);
}

/* Or a thread that has slowed down would go unseen for as long as its last burst's skip lasts. */
static void limit_skip(struct tenure_hook_pace *pace)
{
    uint32_t period = (uint32_t)(tenure_coarse_now_ns() / PERIOD_NS);
    if (period != pace->period) {
        if (pace->mean_skip > pace->in_period / LEAST_CALLS) {
            pace->mean_skip = pace->in_period / LEAST_CALLS;
            draw_skip(pace);
        }
        pace->period = period;
        pace->in_period = 0;
    }
    pace->in_period++;
}

/* The skip changes slowly and never with the allocation, so each is as likely to be shown. */
bool tenure_hook_is_due(struct tenure_hook_pace *pace)
{
    limit_skip(pace);
    if (pace->to_skip) {
        pace->to_skip--;
        return false;
    }
    uint64_t now_ns = tenure_now_ns();
    if (now_ns - pace->called_ns >= QUICK_NS) {
        if (!pace->streak)
            pace->mean_skip -= (pace->mean_skip + 15) / 16;
        pace->streak = 0;
    } else if (++pace->streak >= LONGEST_STREAK && pace->mean_skip < MOST_SKIPPED) {
        pace->mean_skip += pace->mean_skip / 8 + 1;
    }
    pace->called_ns = now_ns;
    draw_skip(pace);
    return true;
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
