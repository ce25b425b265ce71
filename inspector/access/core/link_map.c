// The kernel leaves the list of mapped files out of a core if it would be over 4 MiB. The program
// and its libraries can still be found, from the dynamic loader's own list and from their program
// headers, which the core has.
#include "inspector/access/core/core.h"
#include "support/sort.h"

#include <limits.h>
#include <link.h>

enum {
    MAX_LIBRARIES = 1 << 14,
    MAX_PROGRAM_HEADERS = 64,
    MAX_DYNAMIC_ENTRIES = 1 << 10,
};

struct loaded_file {
    Elf64_Phdr headers[MAX_PROGRAM_HEADERS];
    size_t count;
    address_t bias;
};

static bool load(const struct core *core, address_t address, void *result, size_t size)
{
    struct bytes dumped = core_bytes_at(core, address);
    if (dumped.size < size)
        return false;
    memcpy(result, dumped.data, size);
    return true;
}

// NULL if there is no string there, or an empty one.
static const char *load_path(struct core *core, address_t address)
{
    struct bytes dumped = bytes_slice(core_bytes_at(core, address), 0, PATH_MAX);
    size_t length = strnlen((const char *)dumped.data, dumped.size);
    return length && length < dumped.size
               ? arena_format(&core->target.arena, "%s", (const char *)dumped.data)
               : NULL;
}

// `start` is where the file's first byte is mapped.
static bool load_headers(const struct core *core, address_t start, struct loaded_file *file)
{
    Elf64_Ehdr header;
    if (!load(core, start, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phnum > MAX_PROGRAM_HEADERS ||
        !load(core, start + header.e_phoff, file->headers, header.e_phnum * sizeof(Elf64_Phdr)))
        return false;
    file->count = header.e_phnum;
    for (const Elf64_Phdr *each = file->headers; each < file->headers + file->count; each++) {
        if (each->p_type == PT_LOAD) {
            file->bias = start - (each->p_vaddr - each->p_offset);
            return true;
        }
    }
    return false;
}

static void add_mappings(struct core *core, const struct loaded_file *file, const char *path)
{
    uint64_t page_size = core->layout.arch.page_size;
    for (const Elf64_Phdr *each = file->headers; each < file->headers + file->count; each++) {
        address_t start = file->bias + each->p_vaddr;
        struct target_mapping mapping = {
            .range = {align_down(start, page_size), align_up(start + each->p_filesz, page_size)},
            .file_offset = align_down(each->p_offset, page_size),
            .path = path};
        if (each->p_type == PT_LOAD && each->p_filesz && range_size(mapping.range))
            vector_push(&core->layout.files, mapping);
    }
}

// The loader leaves the address of its list in the program's dynamic section. 0 if it is static.
static address_t first_link(const struct core *core, const struct loaded_file *program)
{
    address_t at = 0;
    for (const Elf64_Phdr *each = program->headers; each < program->headers + program->count;
         each++)
        if (each->p_type == PT_DYNAMIC)
            at = program->bias + each->p_vaddr;
    Elf64_Dyn entry;
    struct r_debug debug;
    for (size_t i = 0; at && i < MAX_DYNAMIC_ENTRIES &&
                       load(core, at + i * sizeof entry, &entry, sizeof entry) && entry.d_tag;
         i++)
        if (entry.d_tag == DT_DEBUG && load(core, entry.d_un.d_ptr, &debug, sizeof debug))
            return (address_t)debug.r_map;
    return 0;
}

void core_recover_files(struct core *core)
{
    const struct core_segment *start = core_segment_at(core, core->layout.program_headers);
    const char *path = load_path(core, core->layout.program_name);
    struct loaded_file file;
    if (!start || !path || !load_headers(core, start->range.start, &file))
        return;
    add_mappings(core, &file, path);
    struct link_map link;
    struct map seen = {0};
    for (address_t at = first_link(core, &file);
         at && seen.count < MAX_LIBRARIES && map_add(&seen, at) &&
         load(core, at, &link, sizeof link);
         at = (address_t)link.l_next) {
        path = load_path(core, (address_t)link.l_name);
        if (path && link.l_addr != core->layout.vdso && load_headers(core, link.l_addr, &file))
            add_mappings(core, &file, path);
    }
    map_free(&seen);
    core_sort_files(&core->layout);
    core->has_recovered_files = true;
}
