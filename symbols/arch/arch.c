#include "symbols/arch/arch.h"

const struct arch *arch_of_machine(unsigned machine)
{
    static const struct arch *const known[] = {&arch_x86_64, &arch_arm64};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (known[i]->machine == machine)
            return known[i];
    return NULL;
}

uint64_t *register_numbered(const struct arch *arch, struct registers *registers, uint64_t number)
{
    if (number == arch->program_counter)
        return &registers->pc;
    if (number == arch->stack_pointer)
        return &registers->sp;
    return number < arch->general_count ? &registers->general[number] : NULL;
}
