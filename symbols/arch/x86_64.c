#include "symbols/arch/arch.h"

#include <elf.h>

// clang-format off
enum { RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP, R8, R9, R10, R11, R12, R13, R14, R15, RIP };
// clang-format on

static const char *const register_names[] = {
    "rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp",
    "r8",  "r9",  "r10", "r11", "r12", "r13", "r14", "r15",
};

static const char *const vector_names[] = {
    "xmm0", "xmm1", "xmm2",  "xmm3",  "xmm4",  "xmm5",  "xmm6",  "xmm7",
    "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15",
};

const struct arch arch_x86_64 = {
    .name = "x86-64",
    .machine = EM_X86_64,
    .copy_relocation = R_X86_64_COPY,
    .page_size = PAGE_BYTES,
    .address_mask = UINT64_MAX,

    .general_count = COUNT_OF(register_names),
    .vector_count = COUNT_OF(vector_names),
    .register_names = register_names,
    .vector_names = vector_names,
    .program_counter = RIP,
    .stack_pointer = RSP,
    .frame_pointer = RBP,
    .return_address = RIP,
    .arguments = {RDI, RSI, RDX, RCX, R8, R9},
    .system_call_arguments = {RDI, RSI, RDX, R10, R8, R9},
    .callee_saved = {RBX, RBP, R12, R13, R14, R15},
    .callee_saved_count = 6,

    .red_zone = 128,
    .signal_info_offset = 304, // after the kernel's struct ucontext
    .breakpoint_length = 8,    // the only one that the kernel accepts
};
