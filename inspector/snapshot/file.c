// The headers come first and then the note, so that a file cut short still says what it held.
#include "inspector/snapshot/file.h"

#include "inspector/access/core/format.h"
#include "inspector/model/errors.h"
#include "inspector/snapshot/note.h"
#include "support/parallel.h"

#include <elf.h>

enum {
    NOTE_ALIGNMENT = 4,
    WRITE_STEP = 4 << 20, // between two looks at whether the user has cancelled
};

struct note_header {
    Elf64_Nhdr sizes;
    char owner[(sizeof SNAPSHOT_NOTE_OWNER + NOTE_ALIGNMENT - 1) / NOTE_ALIGNMENT * NOTE_ALIGNMENT];
};

struct writer {
    struct atomic_file *file;
    uint16_t machine;
    VECTOR(Elf64_Phdr) segments; // the note's is the first
    struct snapshot_size *size;
    struct error *error;
};

static void list_segments(struct writer *writer, size_t note_size, const piece_list *pieces)
{
    vector_push(&writer->segments, (Elf64_Phdr){.p_type = PT_NOTE,
                                                .p_filesz = sizeof(struct note_header) +
                                                            align_up(note_size, NOTE_ALIGNMENT),
                                                .p_align = NOTE_ALIGNMENT});
    VECTOR_EACH(piece, pieces) {
        if (piece == pieces->items || piece->range.start != piece[-1].range.end)
            vector_push(&writer->segments, (Elf64_Phdr){.p_type = PT_LOAD,
                                                        .p_flags = PF_R | PF_W,
                                                        .p_vaddr = piece->range.start,
                                                        .p_align = PAGE_BYTES});
        Elf64_Phdr *segment = &writer->segments.items[writer->segments.count - 1];
        segment->p_filesz = segment->p_memsz = piece->range.end - segment->p_vaddr;
    }
}

// ELF keeps a count that is too big for its header in the first section's.
static Elf64_Ehdr make_header(uint16_t machine, size_t segment_count)
{
    bool is_extended = segment_count >= PN_XNUM;
    return (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_CORE,
        .e_machine = machine,
        .e_version = EV_CURRENT,
        .e_ehsize = sizeof(Elf64_Ehdr),
        .e_shoff = is_extended ? sizeof(Elf64_Ehdr) : 0,
        .e_shentsize = is_extended ? sizeof(Elf64_Shdr) : 0,
        .e_shnum = is_extended,
        .e_phoff = sizeof(Elf64_Ehdr) + (is_extended ? sizeof(Elf64_Shdr) : 0),
        .e_phentsize = sizeof(Elf64_Phdr),
        .e_phnum = is_extended ? PN_XNUM : segment_count,
    };
}

// A page of the target is a page of the file, which lets it be a hole. Returns the file's length.
static uint64_t place_segments(struct writer *writer, uint64_t table_offset)
{
    uint64_t offset = table_offset + writer->segments.count * sizeof(Elf64_Phdr);
    VECTOR_EACH(segment, &writer->segments) {
        segment->p_offset = offset + ((segment->p_vaddr - offset) & (segment->p_align - 1));
        offset = segment->p_offset + segment->p_filesz;
    }
    return offset;
}

static bool put(struct writer *writer, uint64_t offset, const void *bytes, size_t size)
{
    writer->size->written += size;
    return atomic_file_write(writer->file, offset, bytes, size, writer->error);
}

static bool put_headers_and_note(struct writer *writer, struct bytes note)
{
    size_t count = writer->segments.count;
    Elf64_Ehdr header = make_header(writer->machine, count);
    Elf64_Shdr section = {.sh_info = count};
    struct note_header note_header = {{sizeof SNAPSHOT_NOTE_OWNER, note.size, SNAPSHOT_NOTE_TYPE},
                                      SNAPSHOT_NOTE_OWNER};
    writer->size->length = place_segments(writer, header.e_phoff);
    uint64_t note_offset = writer->segments.items[0].p_offset;
    return atomic_file_resize(writer->file, writer->size->length, writer->error) &&
           put(writer, 0, &header, sizeof header) &&
           put(writer, header.e_shoff, &section, header.e_shentsize) &&
           put(writer, header.e_phoff, writer->segments.items, count * sizeof(Elf64_Phdr)) &&
           put(writer, note_offset, &note_header, sizeof note_header) &&
           put(writer, note_offset + sizeof note_header, note.data, note.size);
}

// Writes the runs of pages that are not all zero.
static bool put_sparsely(struct writer *writer, uint64_t offset, const uint8_t *bytes, size_t size)
{
    static const uint8_t zeros[PAGE_BYTES];
    size_t start = 0;
    for (size_t at = 0, page; at < size; at += page) {
        page = min_u64(PAGE_BYTES - (offset + at) % PAGE_BYTES, size - at);
        if (memcmp(bytes + at, zeros, page) != 0)
            continue;
        if (!put(writer, offset + start, bytes + start, at - start))
            return false;
        start = at + page;
    }
    return put(writer, offset + start, bytes + start, size - start);
}

static bool put_pieces(struct writer *writer, const piece_list *pieces)
{
    const Elf64_Phdr *segment = writer->segments.items;
    VECTOR_EACH(piece, pieces) {
        while (piece->range.start >= segment->p_vaddr + segment->p_memsz)
            segment++;
        uint64_t offset = segment->p_offset + (piece->range.start - segment->p_vaddr);
        for (uint64_t at = 0, step; at < range_size(piece->range); at += step) {
            step = min_u64(range_size(piece->range) - at, WRITE_STEP);
            if ((piece->bytes && !put_sparsely(writer, offset + at, piece->bytes + at, step)) ||
                !progress_advance(step, writer->error))
                return false;
        }
    }
    return true;
}

static bool check_limits(const struct writer *writer, size_t note_size)
{
    if (note_size <= UINT32_MAX && writer->segments.count <= MAX_CORE_SEGMENTS)
        return true;
    return error_raise(writer->error, ERROR_SNAPSHOT_TOO_BIG,
                       "a snapshot holds at most %d separate ranges, and 4 GiB of roots, "
                       "handles and names",
                       MAX_CORE_SEGMENTS);
}

bool snapshot_file_write(struct atomic_file *file, uint16_t machine, struct bytes note,
                         const piece_list *pieces, struct snapshot_size *size, struct error *error)
{
    *size = (struct snapshot_size){0};
    struct writer writer = {.file = file, .machine = machine, .size = size, .error = error};
    list_segments(&writer, note.size, pieces);
    bool succeeded = check_limits(&writer, note.size) && put_headers_and_note(&writer, note);
    progress_begin("writing the snapshot", size->length);
    succeeded = succeeded && put_pieces(&writer, pieces) && atomic_file_commit(file, error);
    progress_end();
    vector_free(&writer.segments);
    return succeeded;
}
