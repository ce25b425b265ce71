#include "inspector/access/arch/kernel.h"

#include <elf.h>
#include <errno.h>

// The kernel's struct user_regs_struct.
struct general_set {
    uint64_t r15, r14, r13, r12, rbp, rbx, r11, r10, r9, r8, rax, rcx, rdx, rsi, rdi;
    int64_t system_call; // -1 outside one
    uint64_t rip, cs, flags, rsp, ss, fs_base, gs_base, ds, es, fs, gs;
};

// As the fxsave instruction writes them.
enum {
    XMM_OFFSET = 160,
    XMM_BYTES = 256,
    VECTOR_SET_SIZE = 512,
};

// What a call that has not finished has for its result. The codes that restart one are the
// kernel's own, and in no header.
static bool was_interrupted(int64_t result)
{
    return result == -EINTR || result == -ENOSYS || (result <= -512 && result >= -516);
}

// A stop ends a blocked write() or send() early, with the count of what had fitted.
static bool was_cut_short(const struct general_set *set)
{
    enum {
        WRITE = 1,
        SENDTO = 44,
    };
    return (set->system_call == WRITE || set->system_call == SENDTO) && set->rax < set->rdx;
}

static void read_general(struct target_thread *thread, const uint8_t *bytes)
{
    struct general_set set;
    memcpy(&set, bytes, sizeof set);
    thread->registers = (struct registers){
        .pc = set.rip,
        .sp = set.rsp,
        .general = {set.rax, set.rdx, set.rcx, set.rbx, set.rsi, set.rdi, set.rbp, 0, set.r8,
                    set.r9, set.r10, set.r11, set.r12, set.r13, set.r14, set.r15},
    };
    thread->thread_pointer = set.fs_base;
    thread->in_system_call = set.system_call >= 0;
    thread->has_finished_system_call = !was_interrupted((int64_t)set.rax) && !was_cut_short(&set);
    thread->has_registers = true;
}

static void read_vectors(struct target_thread *thread, const uint8_t *bytes)
{
    memcpy(thread->vectors, bytes + XMM_OFFSET, XMM_BYTES);
}

// rax, rbx, rcx, rdx, rsi, rdi, rbp, rsp and rip; then, past the flags and segments, r8 to r15.
static const uint8_t perf_order[] = {0, 3, 2, 1, 4, 5, 6, 7, 16, 8, 9, 10, 11, 12, 13, 14, 15};

const struct kernel_abi kernel_x86_64 = {
    .sets = {{"CORE", NT_PRSTATUS, sizeof(struct general_set), read_general},
             {"CORE", NT_FPREGSET, VECTOR_SET_SIZE, read_vectors}},
    .set_count = 2,
    .perf_register_mask = 0xff01ff,
    .perf_order = perf_order,
};
