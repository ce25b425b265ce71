#include "inspector/access/identity.h"

#include "symbols/file.h"

static bool is_elf(struct bytes page)
{
    return page.size >= sizeof(Elf64_Ehdr) && memcmp(page.data, ELFMAG, SELFMAG) == 0;
}

static struct build_id build_id_in_page(struct bytes page)
{
    Elf64_Ehdr header;
    memcpy(&header, page.data, sizeof header);
    struct bytes table = bytes_slice(page, header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr));
    for (size_t at = 0; at + sizeof(Elf64_Phdr) <= table.size; at += sizeof(Elf64_Phdr)) {
        Elf64_Phdr segment;
        memcpy(&segment, table.data + at, sizeof segment);
        struct bytes notes = bytes_slice(page, segment.p_offset, segment.p_filesz);
        for (struct note note; segment.p_type == PT_NOTE && note_next(&notes, &note);)
            if (note_is(&note, "GNU", NT_GNU_BUILD_ID))
                return build_id_from_bytes(note.contents.data, note.contents.size);
    }
    return (struct build_id){0};
}

static bool has_same_start(struct bytes page, int fd)
{
    uint8_t own[PAGE_BYTES] = {0};
    file_read(fd, 0, own, sizeof own);
    // Stripping a file changes its ELF header and nothing else that is loaded.
    size_t skipped = is_elf(page) ? sizeof(Elf64_Ehdr) : 0;
    return memcmp(own + skipped, page.data + skipped, min_u64(page.size, sizeof own) - skipped) ==
           0;
}

bool identity_matches(struct bytes first_page, int fd, const char *shown_path, struct error *error)
{
    struct build_id wanted =
        is_elf(first_page) ? build_id_in_page(first_page) : (struct build_id){0};
    if (!wanted.hex[0])
        return !first_page.size || has_same_start(first_page, fd) ||
               error_set(error,
                         "%s is not the file that the target mapped: their first pages differ",
                         shown_path);
    struct build_id found = build_id_of_file(fd);
    return strcmp(found.hex, wanted.hex) == 0 ||
           error_set(error, "%s is not the file that the target mapped: its build ID is %s, not %s",
                     shown_path, build_id_text(&found), wanted.hex);
}
