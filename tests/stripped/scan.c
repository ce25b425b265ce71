// usage: scan instructions|rules FILE
// Prints the address of each instruction in FILE's functions, or what each rule for Mono leaves.
#include "inspector/decoder/mono/sgen/internal.h"
#include "symbols/code/instruction.h"

#include <elf.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>

static void print_instructions(const struct code_references *code)
{
    VECTOR_EACH(function, &code->functions) {
        struct range range = function->range;
        struct instruction instruction;
        for (address_t at = range.start; at < range.end; at += instruction.length) {
            if (!instruction_decode(section_bytes(&code->image.text, at, 1), range.end - at,
                                    &instruction))
                errx(1, "the instruction at " ADDRESS_FORMAT " runs past its function", at);
            printf("%" PRIx64 "\n", at);
        }
    }
}

static void print_rules(const struct clue_search *search, const struct rule *rule)
{
    for (; rule->name; rule++) {
        address_list found = clue_follow(search, rule->clue);
        printf("%s", rule->name);
        VECTOR_EACH(address, &found)
            printf(" %" PRIx64, *address);
        printf("\n");
        vector_free(&found);
    }
}

int main(int count, char **arguments)
{
    const address_t start = 0x400000;
    int fd = count == 3 ? open(arguments[2], O_RDONLY) : -1;
    if (fd < 0)
        errx(2, "usage: scan instructions|rules FILE");
    struct symbols *symbols = symbols_create(&(struct symbols_options){0});
    symbols_set_arch(symbols, arch_of_machine(EM_X86_64));
    symbols_add_module(symbols, arguments[2], fd, (struct range){start, start + 1});
    struct clue_search search = clue_search_begin(symbols_module_at(symbols, start));
    if (strcmp(arguments[1], "rules") == 0) {
        print_rules(&search, MONO_RULES);
        print_rules(&search, SGEN_RULES);
    } else {
        print_instructions(&search.code);
    }
    clue_search_end(&search);
    symbols_destroy(symbols);
    return 0;
}
