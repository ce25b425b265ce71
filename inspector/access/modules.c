// Telling the symbols layer which ELF files the target has loaded.
#include "inspector/access/backend.h"

#include "symbols/file.h"

#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MAX_VDSO_SIZE = 1 << 16,
    MAX_MODULES = 1 << 14,
    MAX_PROGRAM_HEADERS = 64,
};

// A first test, which opens no file: the loader maps a file in several pieces.
static bool may_start_module(const target_mapping_list *mappings, size_t index)
{
    const struct target_mapping *first = &mappings->items[index];
    if (!first->path || first->file_offset)
        return false;
    // An executable's segments may have an anonymous piece between them.
    for (size_t next = index + 1; next < min_u64(index + 3, mappings->count); next++) {
        const char *path = mappings->items[next].path;
        if (path && strcmp(path, first->path) == 0)
            return true;
    }
    return false;
}

// A program may map its own file as data too, and right beside the module. Only the loader puts the
// last segment in a mapping of its own, at the distance that the program headers give.
static bool was_loaded_at(const target_mapping_list *mappings, const struct target_mapping *start,
                          int fd)
{
    Elf64_Ehdr header = {0};
    Elf64_Phdr segment, first = {0}, last = {0};
    file_read(fd, 0, &header, sizeof header);
    for (size_t i = 0; i < min_u64(header.e_phnum, MAX_PROGRAM_HEADERS); i++) {
        if (file_read(fd, header.e_phoff + i * sizeof segment, &segment, sizeof segment) <
            sizeof segment)
            return false;
        if (segment.p_type == PT_LOAD && segment.p_filesz)
            *(first.p_filesz ? &last : &first) = segment;
    }
    address_t address = start->range.start + last.p_vaddr - (first.p_vaddr - first.p_offset);
    const struct target_mapping *data = mapping_at(mappings, address);
    return data && data != start && data->path && strcmp(data->path, start->path) == 0 &&
           data->file_offset + (address - data->range.start) == last.p_offset;
}

static bool may_be_elf(struct target *target, address_t start)
{
    char magic[SELFMAG];
    return target_read(target, start, magic, SELFMAG) < SELFMAG || !memcmp(magic, ELFMAG, SELFMAG);
}

// The vdso has no file, but lies in memory whole.
static void report_vdso(struct target *target, struct symbols *symbols)
{
    const struct target_mapping *mapping = mapping_at(target_mappings(target), target->vdso);
    if (!target->vdso || !mapping || range_size(mapping->range) > MAX_VDSO_SIZE)
        return;
    int fd = memfd_create("vdso", MFD_CLOEXEC);
    if (fd < 0)
        return;
    void *image = memory_new(1, MAX_VDSO_SIZE);
    size_t size = target_read(target, mapping->range.start, image, range_size(mapping->range));
    if (write(fd, image, size) == (ssize_t)size)
        symbols_add_module(symbols, "[vdso]", fd, mapping->range);
    else
        close(fd);
    free(image);
}

void target_report_modules(struct target *target, struct symbols *symbols, struct error *skipped)
{
    struct error first = {0};
    symbols_set_arch(symbols, &target->arch);
    const target_mapping_list *mappings = target_mappings(target);
    for (size_t i = 0, reported = 0; i < mappings->count; i++) {
        const struct target_mapping *mapping = &mappings->items[i];
        if (!may_start_module(mappings, i) || symbols_module_at(symbols, mapping->range.start))
            continue;
        if (reported++ == MAX_MODULES) {
            if (!target->damage)
                target->damage = arena_format(
                    &target->arena, "only the first %d mapped libraries were read", MAX_MODULES);
            break;
        }
        struct error error;
        int fd = target_open_mapped_file(target, mapping, &error);
        if (fd >= 0 && was_loaded_at(mappings, mapping, fd))
            symbols_add_module(symbols, mapping->path, fd, mapping->range);
        else if (fd >= 0)
            close(fd);
        else if (!first.cause[0] && may_be_elf(target, mapping->range.start))
            first = error;
    }
    report_vdso(target, symbols);
    if (skipped)
        *skipped = first;
}
