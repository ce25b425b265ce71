// The list of modules.
#include "support/sort.h"
#include "symbols/module.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

static const Dwfl_Callbacks callbacks = {.find_debuginfo = debug_file_hand_over};

static const char *copy_or_null(struct arena *arena, const char *text)
{
    return text ? arena_format(arena, "%s", text) : NULL;
}

struct symbols *symbols_create(const struct symbols_options *options)
{
    struct symbols *symbols = memory_new(1, sizeof *symbols);
    symbols->options = (struct symbols_options){
        .root = copy_or_null(&symbols->arena, options->root),
        .debug_file = copy_or_null(&symbols->arena, options->debug_file),
        .use_debuginfod = options->use_debuginfod,
    };
    symbols->dwfl = or_exhausted(dwfl_begin(&callbacks));
    return symbols;
}

static void module_release(struct module *module)
{
    dwarf_end(module->named_dwarf);
    dwarf_end(module->alt_dwarf);
    const int descriptors[] = {module->offered_fd, module->named_fd, module->alt_fd};
    for (size_t i = 0; i < COUNT_OF(descriptors); i++)
        if (descriptors[i] >= 0)
            close(descriptors[i]);
    name_index_free(&module->index);
    vector_free(&module->functions);
    vector_free(&module->units);
}

void symbols_destroy(struct symbols *symbols)
{
    if (!symbols)
        return;
    VECTOR_EACH(known, &symbols->frames)
        free(known->frame);
    vector_free(&symbols->frames);
    map_free(&symbols->frame_by_address);
    dwfl_end(symbols->dwfl);
    VECTOR_EACH(place, &symbols->modules)
        module_release(place->module);
    vector_free(&symbols->modules);
    arena_free(&symbols->arena);
    free(symbols);
}

void symbols_set_arch(struct symbols *symbols, const struct arch *arch)
{
    symbols->arch = arch;
}

// libdwfl would also take archives, objects and compressed files.
static bool is_loadable(const struct arch *arch, int fd)
{
    Elf64_Ehdr header;
    return file_read(fd, 0, &header, sizeof header) == sizeof header &&
           memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_ident[EI_CLASS] == ELFCLASS64 &&
           header.e_machine == arch->machine &&
           (header.e_type == ET_EXEC || header.e_type == ET_DYN);
}

// `usual` is the answer where /proc is not mounted.
static const char *path_of_descriptor(struct arena *arena, int fd, const char *usual)
{
    char link[32], path[PATH_MAX];
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    ssize_t length = readlink(link, path, sizeof path);
    return length > 0 ? arena_format(arena, "%.*s", (int)length, path) : copy_or_null(arena, usual);
}

void symbols_add_module(struct symbols *symbols, const char *path, int fd, struct range range)
{
    const char *local_path = path_of_descriptor(&symbols->arena, fd, path);
    Dwfl_Module *handle = NULL;
    if (!symbols_module_at(symbols, range.start) && is_loadable(symbols->arch, fd)) {
        dwfl_report_begin_add(symbols->dwfl);
        handle = or_exhausted(dwfl_report_elf(symbols->dwfl, path, path, fd, range.start, false));
        dwfl_report_end(symbols->dwfl, NULL, NULL);
    }
    if (!handle) {
        close(fd);
        return;
    }
    struct module module = {
        .symbols = symbols,
        .path = copy_or_null(&symbols->arena, path),
        .local_path = local_path,
        .handle = handle,
        .offered_fd = -1,
        .alt_fd = -1,
        .named_fd = -1,
    };
    void **user_data;
    dwfl_module_info(handle, &user_data, &module.range.start, &module.range.end, NULL, NULL, NULL,
                     NULL);
    module.elf = or_exhausted(dwfl_module_getelf(handle, &module.bias));
    if (!module.elf || *user_data)
        return;
    *user_data = arena_copy(&symbols->arena, &module, 1, sizeof module);
    vector_push(&symbols->modules, (struct module_place){module.range.start, *user_data});
    vector_sort(&symbols->modules, compare_leading_address);
}

struct module *symbols_module_at(struct symbols *symbols, address_t address)
{
    size_t count = vector_count_starting_by(&symbols->modules, address);
    struct module *module = count ? symbols->modules.items[count - 1].module : NULL;
    return module && range_contains(module->range, address) ? module : NULL;
}

const char *module_path(const struct module *module)
{
    return module->path;
}

address_t module_bias(const struct module *module)
{
    return module->bias;
}

Elf_Scn *section_named(Elf *elf, const char *name)
{
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS)
            continue;
        const char *found = elf_strptr(elf, names, header.sh_name);
        if (found && strcmp(found, name) == 0)
            return section;
    }
    return NULL;
}

// Alpine gives the C library a name of its own; musl's is the plain one.
bool module_uses_musl(struct module *module)
{
    Elf_Scn *section = section_named(module->elf, ".dynamic");
    Elf_Data *entries = elf_getdata(section, NULL);
    GElf_Shdr header;
    GElf_Dyn entry;
    for (int i = 0; gelf_getshdr(section, &header) && gelf_getdyn(entries, i, &entry); i++) {
        const char *name = entry.d_tag == DT_NEEDED
                               ? elf_strptr(module->elf, header.sh_link, entry.d_un.d_val)
                               : NULL;
        if (name && (strcmp(name, "libc.so") == 0 || text_matches("libc.musl*", name)))
            return true;
    }
    Elf_Data *loader = elf_getdata(section_named(module->elf, ".interp"), NULL);
    return loader && loader->d_buf &&
           memmem(loader->d_buf, loader->d_size, "ld-musl", strlen("ld-musl"));
}

bool module_contains_text(struct module *module, const char *text)
{
    Elf_Data *data = elf_getdata(section_named(module->elf, ".rodata"), NULL);
    return data && data->d_buf && memmem(data->d_buf, data->d_size, text, strlen(text));
}
