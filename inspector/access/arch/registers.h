// From the kernel's register layouts, which ptrace and cores share, to ours.
#ifndef INSPECTOR_ACCESS_ARCH_REGISTERS_H
#define INSPECTOR_ACCESS_ARCH_REGISTERS_H

#include "inspector/access/target.h"

#include <sys/user.h>

static inline void thread_set_registers(struct target_thread *thread,
                                        const struct user_regs_struct *from)
{
    const uint64_t in_dwarf_order[REGISTER_COUNT] = {
        from->rax, from->rdx, from->rcx, from->rbx, from->rsi, from->rdi,
        from->rbp, from->rsp, from->r8,  from->r9,  from->r10, from->r11,
        from->r12, from->r13, from->r14, from->r15, from->rip};
    memcpy(thread->registers, in_dwarf_order, sizeof in_dwarf_order);
    thread->fs_base = from->fs_base;
    thread->in_system_call = (int64_t)from->orig_rax >= 0;
    thread->has_registers = true;
}

// `from` holds a struct user_fpregs_struct.
static inline void thread_set_vector_registers(struct target_thread *thread, const void *from)
{
    memcpy(thread->xmm, (const char *)from + offsetof(struct user_fpregs_struct, xmm_space),
           sizeof thread->xmm);
}

#endif
