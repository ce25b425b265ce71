#include "symbols/arch/arch.h"

#include <elf.h>

// clang-format off
enum { FP = 29, LR, SP, PC };
// clang-format on

enum {
    // The kernel's struct rt_sigframe is a siginfo_t and a ucontext_t, which has x0 to pc in order.
    SIGNAL_FRAME_REGISTERS = 128 + 184,
};

// `mov x8, #__NR_rt_sigreturn` and `svc #0`.
#define SIGNAL_RETURN_CODE UINT64_C(0xd4000001d2801168)

static const char *const register_names[] = {
    "x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",  "x7",  "x8",  "x9",  "x10",
    "x11", "x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21",
    "x22", "x23", "x24", "x25", "x26", "x27", "x28", "x29", "x30",
};

static const char *const vector_names[] = {
    "v0",  "v1",  "v2",  "v3",  "v4",  "v5",  "v6",  "v7",  "v8",  "v9",  "v10",
    "v11", "v12", "v13", "v14", "v15", "v16", "v17", "v18", "v19", "v20", "v21",
    "v22", "v23", "v24", "v25", "v26", "v27", "v28", "v29", "v30", "v31",
};

// A handler returns to two instructions in the vdso, which recent kernels give no call-frame
// information. An interrupted thread may stand on the second.
static bool leave_signal_frame(struct registers *registers, word_reader *read, void *context)
{
    uint64_t code;
    if (!(read(context, registers->pc, &code) && code == SIGNAL_RETURN_CODE) &&
        !(read(context, registers->pc - sizeof(uint32_t), &code) && code == SIGNAL_RETURN_CODE))
        return false;
    struct registers interrupted;
    for (unsigned number = 0; number <= PC; number++)
        if (!read(context, registers->sp + SIGNAL_FRAME_REGISTERS + number * sizeof(uint64_t),
                  register_numbered(&arch_arm64, &interrupted, number)))
            return false;
    *registers = interrupted;
    return true;
}

const struct arch arch_arm64 = {
    .name = "arm64",
    .machine = EM_AARCH64,
    .copy_relocation = R_AARCH64_COPY,
    .page_size = PAGE_BYTES,
    .address_mask = (UINT64_C(1) << 48) - 1,

    .general_count = COUNT_OF(register_names),
    .vector_count = COUNT_OF(vector_names),
    .register_names = register_names,
    .vector_names = vector_names,
    .program_counter = PC,
    .stack_pointer = SP,
    .frame_pointer = FP,
    .return_address = LR,
    .arguments = {0, 1, 2, 3, 4, 5},
    .system_call_arguments = {0, 1, 2, 3, 4, 5},
    .callee_saved = {19, 20, 21, 22, 23, 24, 25, 26, 27, 28, FP},
    .callee_saved_count = 11,
    .first_callee_saved_vector = 8,
    .callee_saved_vector_count = 8,
    .signs_return_addresses = true,

    // The C library's thread descriptor ends at the thread pointer. Its size, about 2 KiB, differs
    // between releases, but the next thread's is a whole stack away.
    .max_pthread_distance = 4096,
    .breakpoint_length = 4,
    .leave_signal_frame = leave_signal_frame,
};
