#include "inspector/access/core/format.h"
#include "inspector/access/errors.h"
#include "support/sort.h"

#include <elf.h>

enum {
    MAX_NOTE_SEGMENTS = 16
};

bool core_check_header(struct bytes file, const char *name, struct error *error)
{
    Elf64_Ehdr header;
    if (file.size < sizeof header || memcmp(file.data, ELFMAG, SELFMAG) != 0) {
        return error_raise(error, ERROR_NOT_A_CORE, "%s is not a core file: %s", name,
                           file.size ? "it has no ELF header" : "it is empty");
    }
    memcpy(&header, file.data, sizeof header);
    if (header.e_ident[EI_DATA] == ELFDATA2LSB && header.e_type != ET_CORE) {
        return error_raise(error, ERROR_NOT_A_CORE,
                           "%s is not a core file but a program, library or object file", name);
    }
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB ||
        !arch_of_machine(header.e_machine)) {
        return error_raise(error, ERROR_CORE_PROCESSOR, "%s comes from %s", name,
                           header.e_ident[EI_CLASS] == ELFCLASS32 ? "a 32-bit program"
                                                                  : "another processor");
    }
    return true;
}

static uint64_t count_segments(struct bytes file, const Elf64_Ehdr *header)
{
    if (header->e_phnum != PN_XNUM)
        return header->e_phnum;
    Elf64_Shdr section;
    struct bytes first = bytes_slice(file, header->e_shoff, sizeof section);
    if (header->e_shoff && first.size == sizeof section) {
        memcpy(&section, first.data, sizeof section);
        return section.sh_info;
    }
    // The count was at the end, and is cut off. The table ends where the first contents begin.
    Elf64_Phdr segment;
    first = bytes_slice(file, header->e_phoff, sizeof segment);
    if (first.size < sizeof segment)
        return PN_XNUM;
    memcpy(&segment, first.data, sizeof segment);
    uint64_t room = (segment.p_offset - header->e_phoff) / sizeof segment;
    return segment.p_offset <= file.size ? room : PN_XNUM;
}

static void add_segment(struct core_layout *layout, struct bytes file, const Elf64_Phdr *header)
{
    if (header->p_type != PT_LOAD && header->p_type != PT_NOTE)
        return;
    uint64_t file_end, end;
    if (__builtin_add_overflow(header->p_offset, header->p_filesz, &file_end) ||
        __builtin_add_overflow(header->p_vaddr, header->p_memsz, &end) ||
        (header->p_type == PT_NOTE && layout->notes.count == MAX_NOTE_SEGMENTS)) {
        layout->is_malformed = true;
        return;
    }
    if (header->p_filesz)
        layout->expected_size = max_u64(layout->expected_size, file_end);
    struct bytes contents = bytes_slice(file, header->p_offset, header->p_filesz);
    if (header->p_type == PT_NOTE) {
        layout->has_lost_notes |= contents.size < header->p_filesz;
        vector_push(&layout->notes, contents);
    } else if (header->p_memsz) {
        vector_push(&layout->segments, (struct core_segment){
                                           .range = {header->p_vaddr, end},
                                           .offset = header->p_offset,
                                           .dumped = min_u64(header->p_filesz, header->p_memsz),
                                           .present = min_u64(contents.size, header->p_memsz),
                                           .is_writable = header->p_flags & PF_W,
                                           .is_executable = header->p_flags & PF_X,
                                       });
    }
}

// Real segments share neither addresses nor bytes, so no pass over them costs more than the file.
static void drop_overlaps(struct core_layout *layout, uint64_t file_size)
{
    size_t kept = 0;
    VECTOR_EACH(segment, &layout->segments) {
        if ((kept && segment->range.start < layout->segments.items[kept - 1].range.end) ||
            segment->present > file_size) {
            layout->is_malformed = true;
            continue;
        }
        file_size -= segment->present;
        layout->segments.items[kept++] = *segment;
    }
    layout->segments.count = kept;
}

bool core_parse_headers(struct bytes file, const char *name, struct core_layout *layout,
                        struct error *error)
{
    if (!core_check_header(file, name, error))
        return false;
    Elf64_Ehdr header;
    memcpy(&header, file.data, sizeof header);
    layout->arch = *arch_of_machine(header.e_machine);
    uint64_t count = count_segments(file, &header);
    if (count > MAX_CORE_SEGMENTS) {
        return error_raise(error, ERROR_TOO_MANY_SEGMENTS,
                           "%s has %" PRIu64 " segments, over the limit of %d", name, count,
                           MAX_CORE_SEGMENTS);
    }
    struct bytes table = bytes_slice(file, header.e_phoff, count * sizeof(Elf64_Phdr));
    if (!count || header.e_phentsize != sizeof(Elf64_Phdr) ||
        table.size < count * sizeof(Elf64_Phdr)) {
        return error_raise(error, ERROR_CORE_HEADERS_DAMAGED,
                           "%s is truncated or damaged: its table of segments is unreadable", name);
    }
    for (size_t i = 0; i < count; i++) {
        Elf64_Phdr segment;
        memcpy(&segment, table.data + i * sizeof segment, sizeof segment);
        add_segment(layout, file, &segment);
    }
    // Some kernels order segments by size.
    vector_sort(&layout->segments, compare_leading_address);
    drop_overlaps(layout, file.size);
    return true;
}

void core_layout_free(struct core_layout *layout)
{
    vector_free(&layout->segments);
    vector_free(&layout->notes);
    vector_free(&layout->threads);
    vector_free(&layout->files);
}
