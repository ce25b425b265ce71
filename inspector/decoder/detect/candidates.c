#include "inspector/decoder/detect/candidates.h"

#include "inspector/access/arch/kernel.h"
#include "inspector/decoder/mono/decoder/mono_decoder.h"
#include "support/map.h"
#include "support/text.h"
#include "symbols/file.h"
#include "symbols/symbols.h"

#include <gelf.h>
#include <unistd.h>

enum {
    MAX_VERSION_LENGTH = 31
};

struct runtime_file {
    const char *runtime, *version; // NULL for any other file
};

static Elf_Data *read_constants(Elf *elf)
{
    size_t names;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL;
         elf_getshdrstrndx(elf, &names) == 0 && (section = elf_nextscn(elf, section));) {
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (name && strcmp(name, ".rodata") == 0)
            return elf_getdata(section, NULL);
    }
    return NULL;
}

// Not "127.0.0.1", a bundled library's "1.3.1" or an assembly's "4.0.0.0".
static bool looks_like_mono_version(const char *text, size_t length)
{
    return length <= MAX_VERSION_LENGTH && text[0] >= '4' && text[0] <= '9' &&
           strspn(text, "0123456789.") == length && text[1] == '.' && strchr(text + 2, '.') &&
           !strstr(text, ".0.0");
}

// No variable holds it, so it is the one constant of that shape.
static const char *find_mono_version(Elf *elf, struct arena *arena)
{
    const Elf_Data *data = read_constants(elf);
    const char *found = NULL;
    if (!data || !data->d_buf)
        return NULL;
    const char *limit = (const char *)data->d_buf + data->d_size;
    for (const char *text = data->d_buf, *end; (end = memchr(text, '\0', limit - text));
         text = end + 1) {
        if (!looks_like_mono_version(text, end - text))
            continue;
        if (found && strcmp(found, text) != 0)
            return NULL;
        found = text;
    }
    return found ? arena_format(arena, "%s", found) : NULL;
}

static const char *find_tenure_version(struct module *module, Elf *elf, int fd, struct arena *arena)
{
    struct member release = module_member(module, "tenure_heap", "release");
    address_t address =
        module_variable(module, "tenure_heap", NULL).address + release.offset - module_bias(module);
    char text[MAX_VERSION_LENGTH + 1] = "";
    GElf_Phdr segment;
    for (int i = 0; release.exists && gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz)
            file_read(fd, address - segment.p_vaddr + segment.p_offset, text,
                      min_u64(release.size, MAX_VERSION_LENGTH));
    return *text ? text_name(arena, text, strlen(text), 1) : NULL;
}

static struct runtime_file identify_module(struct module *module, int fd, struct arena *arena)
{
    struct runtime_file file = {0};
    Elf *elf = file_open_elf(fd);
    if (elf && module_has_function(module, "mono_get_root_domain")) {
        if (mono_collector_in(module))
            file = (struct runtime_file){"mono", find_mono_version(elf, arena)};
    } else if (elf && module_contains_text(module, "TENURE_OPTIONS")) {
        // A stripped one can still be read, if --debug-file names its debug information.
        struct error unused;
        bool has_layout =
            module_load_dwarf(module, &unused) && module_type_size(module, "tenure_heap");
        if (has_layout || module_defines(module, "tenure_pin_queue_ready"))
            file = (struct runtime_file){
                "libtenure", has_layout ? find_tenure_version(module, elf, fd, arena) : NULL};
    }
    elf_end(elf);
    return file;
}

// NULL if it cannot be opened through this process.
static const struct runtime_file *identify(const struct listed_process *process,
                                           const struct code_file *code, struct arena *arena)
{
    int fd = process_open_code_file(process, code);
    if (fd < 0)
        return NULL;
    struct proc_path root = procfs_path(process->live_tid, "root");
    struct symbols *symbols = symbols_create(
        &(struct symbols_options){.root = process->is_in_container ? root.text : NULL});
    symbols_set_arch(symbols, kernel_own_arch());
    symbols_add_module(symbols, code->path, dup(fd), code->range);
    struct module *module = symbols_module_at(symbols, code->range.start);
    struct runtime_file file =
        module ? identify_module(module, fd, arena) : (struct runtime_file){0};
    symbols_destroy(symbols);
    close(fd);
    return arena_copy(arena, &file, 1, sizeof file);
}

struct candidates candidates_find(void)
{
    struct candidates candidates = {0};
    struct map known = {0};
    listed_process_list processes = processes_list(&candidates.arena, &candidates.refused);
    VECTOR_EACH(process, &processes) {
        struct arena paths = {0};
        code_file_list files = process_code_files(process, &paths);
        VECTOR_EACH(code, &files) {
            const struct runtime_file *file = map_get_pointer(&known, code->identity);
            if (!file && (file = identify(process, code, &candidates.arena)))
                map_put_pointer(&known, code->identity, file);
            if (file && file->runtime) {
                vector_push(&candidates.list,
                            (struct candidate){*process, file->runtime, file->version});
                break;
            }
        }
        vector_free(&files);
        arena_free(&paths);
    }
    vector_free(&processes);
    map_free(&known);
    return candidates;
}

void candidates_free(struct candidates *candidates)
{
    vector_free(&candidates->list);
    arena_free(&candidates->arena);
}
