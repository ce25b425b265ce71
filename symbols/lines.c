// The source line of a native instruction, from DWARF.
#include "support/sort.h"
#include "symbols/module.h"

#include <dwarf.h>

enum {
    MAX_SCOPE_DEPTH = 64
};

// Expanding its debug file takes longer than most commands do, and its lines explain nothing.
static bool is_c_library(const struct module *module)
{
    static const char *const NAMES[] = {"libc.so*", "libc-2.*", "libpthread*", "ld-*"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        if (text_matches(NAMES[i], basename(module->path)))
            return true;
    return false;
}

static Dwarf *open_lines(struct module *module)
{
    if (module->dwarf || is_c_library(module))
        return module->dwarf;
    text_buffer searched = {0};
    bool exists = module_has_own_dwarf(module) || debug_file_find(module, &searched);
    vector_free(&searched);
    Dwarf *dwarf =
        exists ? or_exhausted(dwfl_module_getdwarf(module->handle, &module->dwarf_bias)) : NULL;
    return dwarf && debug_file_attach_alt(module, dwarf, NULL) ? dwarf : NULL;
}

// libdw finds a unit by .debug_aranges, which clang does not write.
static void list_units(struct module *module)
{
    module->has_units = true;
    Dwarf *dwarf = open_lines(module);
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL;
         dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;) {
        Dwarf_Addr base, start, end;
        for (ptrdiff_t at = 0; (at = dwarf_ranges(&die, at, &base, &start, &end)) > 0;)
            if (start) // the linker leaves what it has discarded at 0
                vector_push(&module->units, (struct unit_range){{start, end}, die});
    }
    vector_sort(&module->units, compare_leading_address);
}

static bool is_own_file(Dwarf_Die *unit, const char *file)
{
    const char *name = dwarf_diename(unit);
    return name && file && strcmp(basename(name), basename(file)) == 0;
}

static struct source_line call_site(Dwarf_Die *unit, Dwarf_Die *inlined)
{
    Dwarf_Attribute attribute;
    Dwarf_Word file, line;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file) != 0 ||
        dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line) != 0 ||
        dwarf_getsrcfiles(unit, &files, NULL) != 0)
        return (struct source_line){0};
    return (struct source_line){.file = dwarf_filesrc(files, file, NULL, NULL), .line = line};
}

// Of the inlined calls that lead to `address`, finds the last in the unit's own file, or else the
// first.
static void find_call(Dwarf_Die *unit, Dwarf_Die *scope, Dwarf_Addr address, unsigned depth,
                      struct source_line *found)
{
    Dwarf_Die child;
    if (depth == MAX_SCOPE_DEPTH || dwarf_child(scope, &child) != 0)
        return;
    do {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_namespace)
            find_call(unit, &child, address, depth + 1, found);
        if ((tag != DW_TAG_subprogram && tag != DW_TAG_lexical_block &&
             tag != DW_TAG_inlined_subroutine) ||
            dwarf_haspc(&child, address) <= 0)
            continue;
        struct source_line call = call_site(unit, &child);
        if (!found->file || is_own_file(unit, call.file))
            *found = call;
        find_call(unit, &child, address, depth + 1, found);
        return;
    } while (dwarf_siblingof(&child, &child) == 0);
}

struct source_line symbols_source_line(struct symbols *symbols, address_t address)
{
    struct module *module = symbols_module_at(symbols, address);
    if (!module)
        return (struct source_line){0};
    if (!module->has_units)
        list_units(module);
    address -= module->dwarf_bias;
    size_t count = vector_count_starting_by(&module->units, address);
    if (!count || !range_contains(module->units.items[count - 1].range, address))
        return (struct source_line){0};
    Dwarf_Die *unit = &module->units.items[count - 1].die;
    Dwarf_Line *row = or_exhausted(dwarf_getsrc_die(unit, address));
    int number;
    if (!row || dwarf_lineno(row, &number) != 0)
        return (struct source_line){0};
    struct source_line place = {.file = dwarf_linesrc(row, NULL, NULL), .line = number}, call = {0};
    if (!is_own_file(unit, place.file))
        find_call(unit, unit, address, 0, &call);
    if (call.file)
        place = call;
    Dwarf_Attribute attribute;
    place.directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    return place.line ? place : (struct source_line){0};
}

bool symbols_has_lines_open(struct symbols *symbols, address_t address)
{
    const struct module *module = symbols_module_at(symbols, address);
    return module && module->dwarf;
}
