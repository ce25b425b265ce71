// Look-ups in ELF symbol tables, by name and by address.
#include "support/sort.h"
#include "symbols/module.h"

static Elf_Scn *next_section(Elf *elf, Elf_Scn *section, GElf_Word type, GElf_Shdr *header)
{
    while ((section = elf_nextscn(elf, section)))
        if (gelf_getshdr(section, header) && header->sh_type == type)
            break;
    return section;
}

// The length of the name that the source gave. Link-time optimisation renames a static by adding a
// numbered suffix; other suffixes, such as ".cold", mark different code.
static size_t source_name_length(const char *symbol)
{
    static const char *const suffixes[] = {".lto_priv.", ".llvm."};
    const char *dot = strchrnul(symbol, '.');
    for (size_t i = 0; *dot && i < COUNT_OF(suffixes); i++) {
        size_t length = strlen(suffixes[i]);
        if (strncmp(dot, suffixes[i], length) == 0 &&
            !dot[length + strspn(dot + length, "0123456789")])
            return (size_t)(dot - symbol);
    }
    return (size_t)(dot - symbol) + strlen(dot);
}

static bool is_named(const char *symbol, const char *name, size_t length)
{
    return strncmp(symbol, name, length) == 0 && source_name_length(symbol) == length;
}

// The index of the defined symbol `name` in the file's table of this type, or 0.
static size_t find_symbol(Elf *elf, GElf_Word table_type, const char *name)
{
    GElf_Shdr header = {0};
    Elf_Data *table = elf_getdata(next_section(elf, NULL, table_type, &header), NULL);
    Elf_Data *names = table ? elf_getdata(elf_getscn(elf, header.sh_link), NULL) : NULL;
    const char *text = names ? names->d_buf : NULL;
    if (!text || !names->d_size || text[names->d_size - 1])
        return 0;
    size_t length = strlen(name);
    GElf_Sym symbol;
    for (int i = 1; gelf_getsym(table, i, &symbol); i++)
        if (symbol.st_shndx != SHN_UNDEF && symbol.st_name < names->d_size &&
            is_named(text + symbol.st_name, name, length))
            return (size_t)i;
    return 0;
}

// The address that a copy relocation of `module` gives to `name`, or 0.
static address_t copy_of(struct module *module, const char *name)
{
    size_t symbol = find_symbol(module->elf, SHT_DYNSYM, name);
    GElf_Shdr header;
    Elf_Scn *section = NULL;
    while (symbol && (section = next_section(module->elf, section, SHT_RELA, &header))) {
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Rela relocation;
        for (int i = 0; gelf_getrela(data, i, &relocation); i++)
            if (relocation.r_info == GELF_R_INFO(symbol, module->symbols->arch->copy_relocation))
                return relocation.r_offset + module->bias;
    }
    return 0;
}

address_t module_copied_variable(struct module *module, const char *name)
{
    if (!find_symbol(module->elf, SHT_DYNSYM, name))
        return 0;
    VECTOR_EACH(place, &module->symbols->modules) {
        address_t copy = copy_of(place->module, name);
        if (copy)
            return copy;
    }
    return 0;
}

bool module_defines(struct module *module, const char *name)
{
    if (find_symbol(module->elf, SHT_DYNSYM, name))
        return !copy_of(module, name);
    return find_symbol(module->elf, SHT_SYMTAB, name);
}

address_t module_exported(struct module *module, const char *name)
{
    GElf_Shdr header;
    GElf_Sym symbol;
    size_t index = find_symbol(module->elf, SHT_DYNSYM, name);
    Elf_Data *table = elf_getdata(next_section(module->elf, NULL, SHT_DYNSYM, &header), NULL);
    return index && gelf_getsym(table, (int)index, &symbol) ? symbol.st_value + module->bias : 0;
}

struct module *symbols_module_defining(struct symbols *symbols, const char *name)
{
    VECTOR_EACH(place, &symbols->modules)
        if (module_defines(place->module, name))
            return place->module;
    return NULL;
}

bool module_has_function(struct module *module, const char *name)
{
    static const GElf_Word TABLES[] = {SHT_DYNSYM, SHT_SYMTAB};
    for (size_t i = 0; i < COUNT_OF(TABLES); i++) {
        GElf_Shdr header;
        GElf_Sym symbol;
        size_t index = find_symbol(module->elf, TABLES[i], name);
        Elf_Data *table = elf_getdata(next_section(module->elf, NULL, TABLES[i], &header), NULL);
        if (index && gelf_getsym(table, (int)index, &symbol))
            return GELF_ST_TYPE(symbol.st_info) == STT_FUNC;
    }
    return false;
}

struct module *symbols_module_with_function(struct symbols *symbols, const char *name)
{
    VECTOR_EACH(place, &symbols->modules)
        if (module_has_function(place->module, name))
            return place->module;
    return NULL;
}

// Of "read", "__read" and "__GI___libc_read", people know the first.
static unsigned rank_of(const char *name, const GElf_Sym *symbol)
{
    return 4 * (symbol->st_size != 0) + 2 * (name[0] != '_') +
           (GELF_ST_BIND(symbol->st_info) != STB_LOCAL);
}

// The size of the fullest symbol table, which may be the debug file's.
static int open_symbol_table(struct module *module)
{
    if (!module->has_functions && !section_named(module->elf, ".symtab")) {
        text_buffer searched = {0};
        debug_file_find(module, &searched);
        vector_free(&searched);
    }
    return or_exhausted(dwfl_module_getsymtab(module->handle) > 0)
               ? dwfl_module_getsymtab(module->handle)
               : 0;
}

static bool read_function(struct module *module, int index, struct function *function)
{
    GElf_Sym symbol;
    GElf_Addr start;
    GElf_Word section;
    const char *name =
        dwfl_module_getsym_info(module->handle, index, &symbol, &start, &section, NULL, NULL);
    if (!name || !name[0] || section == SHN_UNDEF || GELF_ST_TYPE(symbol.st_info) != STT_FUNC)
        return false;
    // Hand-written code may have no size. Such a symbol names at least its entry.
    struct range range = {start, start + max_u64(symbol.st_size, 1)};
    *function = (struct function){range, name, rank_of(name, &symbol)};
    return true;
}

address_t module_function(struct module *module, const char *name)
{
    int count = open_symbol_table(module);
    struct function function;
    for (int i = 1; i < count; i++)
        if (read_function(module, i, &function) && is_named(function.name, name, strlen(name)))
            return function.range.start;
    return 0;
}

static void sort_functions(struct module *module)
{
    int count = open_symbol_table(module);
    struct function function;
    for (int i = 1; i < count; i++)
        if (read_function(module, i, &function))
            vector_push(&module->functions, function);
    vector_sort_by_address(&module->functions);
    module->has_functions = true;
}

void module_name_function(struct module *module, const char *name, struct range range)
{
    vector_push(&module->functions, (struct function){range, name, 0});
    if (module->has_functions)
        vector_sort_by_address(&module->functions);
}

// Of the functions that start where the one at `last` does.
static struct function *best_alias(struct function *functions, size_t last)
{
    struct function *best = &functions[last];
    for (size_t i = last; i-- && functions[i].range.start == best->range.start;)
        if (functions[i].rank != best->rank ? functions[i].rank > best->rank
                                            : strcmp(functions[i].name, best->name) < 0)
            best = &functions[i];
    return best;
}

const char *symbols_function_name(struct symbols *symbols, address_t address)
{
    struct module *module = symbols_module_at(symbols, address);
    if (!module)
        return NULL;
    if (!module->has_functions)
        sort_functions(module);
    size_t count = vector_count_starting_by(&module->functions, address);
    struct function *function = count ? best_alias(module->functions.items, count - 1) : NULL;
    if (!function || !range_contains(function->range, address))
        return NULL;
    size_t length = min_u64(strcspn(function->name, "@"), source_name_length(function->name));
    if (function->name[length])
        function->name = arena_format(&symbols->arena, "%.*s", (int)length, function->name);
    return function->name;
}
