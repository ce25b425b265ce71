// How Linux presents a thread on each processor. ptrace and cores share these register sets.
#ifndef INSPECTOR_ACCESS_ARCH_KERNEL_H
#define INSPECTOR_ACCESS_ARCH_KERNEL_H

#include "inspector/access/notes.h"
#include "inspector/access/target.h"

enum {
    MAX_REGISTER_SET_SIZE = 1024,
    MAX_REGISTER_SETS = 3,
};

struct register_set {
    const char *owner; // of its note in a core
    uint32_t type;     // of that note, and for PTRACE_GETREGSET
    size_t size;       // the least that `read` needs
    void (*read)(struct target_thread *thread, const uint8_t *bytes);
};

struct kernel_abi {
    struct register_set sets[MAX_REGISTER_SETS]; // the general registers first
    size_t set_count;

    // Judges by the code at the thread's pc. NULL where the registers tell.
    bool (*is_in_system_call)(struct target *target, const struct target_thread *thread);
    // Whether the kernel is stepping the thread over a breakpoint, by its general register set.
    // NULL where the processor resumes from a breakpoint without a step.
    bool (*is_stepping)(const uint8_t *general_set);

    uint64_t perf_register_mask; // for perf_event_attr.sample_regs_user
    const uint8_t *perf_order;   // the DWARF number of each register in such a sample
};

extern const struct kernel_abi kernel_x86_64, kernel_arm64;

// The processor that we run on, and so that of every 64-bit process beside us.
const struct arch *kernel_own_arch(void);
const struct kernel_abi *kernel_abi(const struct arch *arch);

// Sets what depends on how the target's kernel was built, from the target's auxiliary vector.
void kernel_adjust_arch(struct arch *arch, struct bytes auxiliary_vector);
// To be called once a thread's registers are read and the target's code can be.
void kernel_judge_system_call(struct target *target, struct target_thread *thread);

// `values` has one word for each bit of perf_register_mask.
void registers_from_perf(const struct arch *arch, const void *values, struct registers *registers);

#endif
