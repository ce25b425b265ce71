// Telling the symbols layer which ELF files the target has loaded.
#include "inspector/access/backend.h"

#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MAX_VDSO_SIZE = 1 << 16,
    MAX_MODULES = 1 << 14,
};

// The loader maps a file in several pieces. A file that is mapped as data is in one.
static bool starts_module(const target_mapping_list *mappings, size_t index)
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
    for (size_t i = 0, reported = 0; i < mappings->count && reported < MAX_MODULES; i++) {
        const struct target_mapping *mapping = &mappings->items[i];
        if (!starts_module(mappings, i) || symbols_module_at(symbols, mapping->range.start))
            continue;
        reported++;
        struct error error;
        int fd = target_open_mapped_file(target, mapping, &error);
        if (fd >= 0)
            symbols_add_module(symbols, mapping->path, fd, mapping->range);
        else if (!first.cause[0] && may_be_elf(target, mapping->range.start))
            first = error;
    }
    report_vdso(target, symbols);
    if (skipped)
        *skipped = first;
}
