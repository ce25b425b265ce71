#include "inspector/access/arch/kernel.h"

#include <elf.h>

enum {
    MAX_PAGE_SIZE = 1 << 16
};

// The linker's name for our own ELF header.
extern const Elf64_Ehdr own_header __asm__("__ehdr_start") __attribute__((visibility("hidden")));

const struct arch *kernel_own_arch(void)
{
    return arch_of_machine(own_header.e_machine);
}

const struct kernel_abi *kernel_abi(const struct arch *arch)
{
    return arch->machine == EM_AARCH64 ? &kernel_arm64 : &kernel_x86_64;
}

void kernel_adjust_arch(struct arch *arch, struct bytes auxiliary_vector)
{
    uint64_t page_size = auxiliary_value(auxiliary_vector, AT_PAGESZ);
    if (page_size >= PAGE_BYTES && page_size <= MAX_PAGE_SIZE && !(page_size & (page_size - 1)))
        arch->page_size = page_size;
    // A signature takes the bits above the address space, whose width depends on the kernel. The
    // first thread's stack, where these random bytes lie, is at its very top.
    address_t top = auxiliary_value(auxiliary_vector, AT_RANDOM);
    if (arch->signs_return_addresses && top)
        arch->address_mask = UINT64_MAX >> __builtin_clzll(top);
}

void kernel_judge_system_call(struct target *target, struct target_thread *thread)
{
    const struct kernel_abi *abi = kernel_abi(target_arch(target));
    if (abi->is_in_system_call && thread->has_registers && !thread->lacks_some_registers)
        thread->in_system_call = abi->is_in_system_call(target, thread);
}

void registers_from_perf(const struct arch *arch, const void *values, struct registers *registers)
{
    const struct kernel_abi *abi = kernel_abi(arch);
    *registers = (struct registers){0};
    for (int i = 0; i < __builtin_popcountll(abi->perf_register_mask); i++)
        *register_numbered(arch, registers, abi->perf_order[i]) =
            load_u64((const uint8_t *)values + i * sizeof(uint64_t));
}
