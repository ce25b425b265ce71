#include "inspector/access/arch/kernel.h"

#include <elf.h>

// The kernel's struct user_pt_regs.
struct general_set {
    uint64_t x[31], sp, pc, state;
};

enum {
    STATE_IS_STEPPING = 1 << 21, // PSTATE.SS
    VECTOR_BYTES = 32 * 16,
};

#define SVC_INSTRUCTION UINT32_C(0xd4000001)

static void read_general(struct target_thread *thread, const uint8_t *bytes)
{
    struct general_set set;
    memcpy(&set, bytes, sizeof set);
    thread->registers = (struct registers){.pc = set.pc, .sp = set.sp};
    memcpy(thread->registers.general, set.x, sizeof set.x);
    thread->has_registers = true;
}

static void read_vectors(struct target_thread *thread, const uint8_t *bytes)
{
    memcpy(thread->vectors, bytes, VECTOR_BYTES);
}

static void read_thread_pointer(struct target_thread *thread, const uint8_t *bytes)
{
    thread->thread_pointer = load_u64(bytes);
}

// The kernel forgets the call's number before it stops a thread. It leaves the pc on the `svc` of
// a call that it will restart, and just after one that fails with EINTR.
static bool is_in_system_call(struct target *target, const struct target_thread *thread)
{
    uint32_t code[2] = {0};
    target_read(target, thread->registers.pc - sizeof *code, code, sizeof code);
    return code[0] == SVC_INSTRUCTION || code[1] == SVC_INSTRUCTION;
}

static bool is_stepping(const uint8_t *general_set)
{
    return load_u64(general_set + offsetof(struct general_set, state)) & STATE_IS_STEPPING;
}

static const uint8_t perf_order[] = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
                                     11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
                                     22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32};

const struct kernel_abi kernel_arm64 = {
    .sets = {{"CORE", NT_PRSTATUS, sizeof(struct general_set), read_general},
             {"CORE", NT_FPREGSET, VECTOR_BYTES, read_vectors},
             {"LINUX", NT_ARM_TLS, sizeof(uint64_t), read_thread_pointer}},
    .set_count = 3,
    .is_in_system_call = is_in_system_call,
    .is_stepping = is_stepping,
    .perf_register_mask = (UINT64_C(1) << COUNT_OF(perf_order)) - 1,
    .perf_order = perf_order,
};
