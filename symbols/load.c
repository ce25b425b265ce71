// Opening a module's DWARF.
#include "symbols/errors.h"
#include "symbols/module.h"

enum {
    COMPRESSION_ZSTD = 2 // ELFCOMPRESS_ZSTD, which older headers lack
};

bool module_has_own_dwarf(struct module *module)
{
    return section_named(module->elf, ".debug_info") || section_named(module->elf, ".zdebug_info");
}

static bool find_dwarf(struct module *module, struct error *error)
{
    const struct symbols_options *options = &module->symbols->options;
    if (options->debug_file)
        return debug_file_use(module, options->debug_file, error);
    if (module_has_own_dwarf(module))
        return true;
    text_buffer searched = {0};
    text_format(&searched, "the file itself");
    bool found = debug_file_find(module, &searched) ||
                 debug_file_find_anywhere(module, &searched) || debug_file_fetch(module, &searched);
    if (!found) {
        struct build_id id = build_id_of_elf(module->elf);
        error_raise(error, ERROR_NO_DEBUG_INFORMATION,
                    "no debug information for %s (build ID %s); searched %s", module->path,
                    build_id_text(&id), text_string(&searched));
    }
    vector_free(&searched);
    return found;
}

static bool uses_zstd(Elf *elf)
{
    GElf_Chdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getchdr(section, &header) && header.ch_type == COMPRESSION_ZSTD)
            return true;
    return false;
}

static bool is_zstd_compressed(struct module *module)
{
    if (module->offered_fd < 0)
        return uses_zstd(module->elf);
    Elf *elf = file_open_elf(module->offered_fd);
    bool found = uses_zstd(elf);
    elf_end(elf);
    return found;
}

static bool explain_unreadable(struct module *module, bool is_zstd, struct error *error)
{
    const char *path = module->has_debug_file ? module->debug_path : module->path;
    if (is_zstd) {
        return error_raise(
            error, ERROR_DEBUG_COMPRESSION,
            "the debug sections of %s are compressed with zstd, which this libdw (%s) cannot read",
            path, dwfl_version(NULL));
    }
    return error_raise(error, ERROR_DAMAGED_DEBUG_INFORMATION,
                       "the debug information in %s is damaged or empty", path);
}

// Indexing touches all of .debug_info, and look-ups need very little of it again.
static void drop_mapped_pages(Dwarf *dwarf)
{
    Elf *elf = dwarf_getelf(dwarf);
    const char *file = elf_rawfile(elf, NULL);
    if (!file || (uintptr_t)file % PAGE_BYTES)
        return;
    static const char *const names[] = {".debug_info", ".debug_str", ".debug_abbrev"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        Elf_Scn *section = section_named(elf, names[i]);
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Shdr header;
        // An expanded section lives in libelf's heap, not in the file.
        if (data && gelf_getshdr(section, &header) && data->d_buf == file + header.sh_offset)
            file_drop_pages(data->d_buf, data->d_size);
    }
}

static Dwarf *open_dwarf(struct module *module)
{
    // libdwfl would prefer the module's own sections to the file that the user named.
    if (module_has_own_dwarf(module) && module->offered_fd >= 0 && !module->named_dwarf) {
        module->named_fd = module->offered_fd;
        module->offered_fd = -1;
        module->dwarf_bias = module->bias;
        return module->named_dwarf = dwarf_begin(module->named_fd, DWARF_C_READ);
    }
    return dwfl_module_getdwarf(module->handle, &module->dwarf_bias);
}

bool module_load_dwarf(struct module *module, struct error *error)
{
    if (module->dwarf)
        return true;
    if (!find_dwarf(module, error))
        return false;
    bool is_zstd = is_zstd_compressed(module);
    Dwarf *dwarf = or_exhausted(open_dwarf(module));
    if (!dwarf)
        return explain_unreadable(module, is_zstd, error);
    if (!debug_file_attach_alt(module, dwarf, error))
        return false;
    name_index_add(&module->index, dwarf, module->alt_dwarf);
    if (!module->index.parts.count)
        return explain_unreadable(module, is_zstd, error);
    module->dwarf = dwarf;
    drop_mapped_pages(dwarf);
    return true;
}
