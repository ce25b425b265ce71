// The headers come first and then the notes, so that a file cut short still says what it held.
#include "inspector/snapshot/file.h"

#include "inspector/access/core/checksums.h"
#include "inspector/access/core/format.h"
#include "inspector/model/errors.h"
#include "inspector/snapshot/compressor.h"
#include "inspector/snapshot/note.h"
#include "support/parallel.h"
#include "support/sort.h"

#include <elf.h>
#include <zlib.h>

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
    struct compressor *compressor; // NULL for a plain file
    uint16_t machine;
    VECTOR(Elf64_Phdr) segments; // that of the notes is the first
    piece_list placed;           // the pieces that have bytes, by their offsets in the contents
    uint64_t contents_start, contents_size; // of all that follows the notes
    VECTOR(uint32_t) sums;                  // by chunk
    uint32_t sum_of_zeros, sum_of_head;
    uint64_t head_size; // written so far
    struct snapshot_size *size;
    struct error *error;
};

// A page of the target is a page of the file, which lets it be a hole.
static void list_segments(struct writer *writer, const piece_list *pieces)
{
    vector_push(&writer->segments, (Elf64_Phdr){.p_type = PT_NOTE, .p_align = NOTE_ALIGNMENT});
    uint64_t offset = 0;
    VECTOR_EACH(piece, pieces) {
        if (piece == pieces->items || piece->range.start != piece[-1].range.end) {
            offset += (piece->range.start - offset) % PAGE_BYTES;
            vector_push(&writer->segments, (Elf64_Phdr){.p_type = PT_LOAD,
                                                        .p_flags = PF_R | PF_W,
                                                        .p_offset = offset,
                                                        .p_vaddr = piece->range.start,
                                                        .p_align = PAGE_BYTES});
        }
        Elf64_Phdr *segment = &writer->segments.items[writer->segments.count - 1];
        segment->p_filesz = segment->p_memsz = piece->range.end - segment->p_vaddr;
        struct range place = {offset, offset + range_size(piece->range)};
        if (piece->bytes)
            vector_push(&writer->placed, (struct piece){place, piece->bytes});
        offset = place.end;
    }
    writer->contents_size = offset;
}

static void sum_chunk(void *context, unsigned worker, size_t index)
{
    (void)worker;
    struct writer *writer = context;
    const piece_list *placed = &writer->placed;
    struct range rest = {index * CHECKSUM_CHUNK_SIZE,
                         min_u64((index + 1) * CHECKSUM_CHUNK_SIZE, writer->contents_size)};
    uint32_t sum = 0;
    size_t next = vector_count_starting_by(placed, rest.start);
    for (size_t i = next ? next - 1 : 0;
         i < placed->count && placed->items[i].range.start < rest.end; i++) {
        const struct piece *piece = &placed->items[i];
        struct range part = range_overlap(piece->range, rest);
        if (!range_size(part))
            continue;
        sum = crc32_z(checksum_add_zeros(sum, part.start - rest.start),
                      piece->bytes + (part.start - piece->range.start), range_size(part));
        rest.start = part.end;
    }
    writer->sums.items[index] = range_size(rest) == CHECKSUM_CHUNK_SIZE
                                    ? writer->sum_of_zeros
                                    : checksum_add_zeros(sum, range_size(rest));
}

static bool sum_contents(struct writer *writer)
{
    size_t count = (writer->contents_size + CHECKSUM_CHUNK_SIZE - 1) / CHECKSUM_CHUNK_SIZE;
    vector_reserve(&writer->sums, count + 1);
    writer->sums.count = count;
    writer->sum_of_zeros = checksum_add_zeros(0, CHECKSUM_CHUNK_SIZE);
    progress_begin("working out checksums", 0);
    return parallel_for(count, sum_chunk, writer, writer->error);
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

static void place_segments(struct writer *writer, uint64_t table_offset, uint64_t notes_size)
{
    Elf64_Phdr *notes = writer->segments.items;
    notes->p_offset = table_offset + writer->segments.count * sizeof(Elf64_Phdr);
    notes->p_filesz = notes_size;
    writer->contents_start = align_up(notes->p_offset + notes_size, PAGE_BYTES);
    for (size_t i = 1; i < writer->segments.count; i++)
        writer->segments.items[i].p_offset += writer->contents_start;
    writer->size->length = writer->contents_start + writer->contents_size;
}

static bool put(struct writer *writer, uint64_t offset, const void *bytes, size_t size)
{
    writer->size->plain = writer->size->written += size;
    return writer->compressor
               ? compressor_write(writer->compressor, offset, bytes, size, writer->error)
               : atomic_file_write(writer->file, offset, bytes, size, writer->error);
}

static bool begin_file(struct writer *writer)
{
    if (!is_compressed_name(atomic_file_path(writer->file)))
        return atomic_file_resize(writer->file, writer->size->length, writer->error);
    writer->compressor = compressor_create(writer->file, writer->size->length);
    return true;
}

static bool end_file(struct writer *writer)
{
    if (writer->compressor) {
        if (!compressor_finish(writer->compressor, &writer->size->written, writer->error))
            return false;
        writer->size->length = writer->size->written;
    }
    return atomic_file_commit(writer->file, writer->error);
}

static bool append_to_head(struct writer *writer, const void *bytes, size_t size)
{
    writer->sum_of_head = crc32_z(writer->sum_of_head, bytes, size);
    writer->head_size += size;
    return put(writer, writer->head_size - size, bytes, size);
}

static bool append_note_header(struct writer *writer, uint32_t type, size_t size)
{
    struct note_header header = {{sizeof SNAPSHOT_NOTE_OWNER, size, type}, SNAPSHOT_NOTE_OWNER};
    return append_to_head(writer, &header, sizeof header);
}

static bool put_headers_and_notes(struct writer *writer, struct bytes note)
{
    static const uint8_t padding[NOTE_ALIGNMENT];
    size_t count = writer->segments.count, padded = align_up(note.size, NOTE_ALIGNMENT);
    size_t sums_size = (writer->sums.count + 1) * sizeof(uint32_t);
    Elf64_Ehdr header = make_header(writer->machine, count);
    Elf64_Shdr section = {.sh_info = count};
    place_segments(writer, header.e_phoff, 2 * sizeof(struct note_header) + padded + sums_size);
    return begin_file(writer) && append_to_head(writer, &header, sizeof header) &&
           append_to_head(writer, &section, header.e_shentsize) &&
           append_to_head(writer, writer->segments.items, count * sizeof(Elf64_Phdr)) &&
           append_note_header(writer, SNAPSHOT_NOTE_TYPE, note.size) &&
           append_to_head(writer, note.data, note.size) &&
           append_to_head(writer, padding, padded - note.size) &&
           append_note_header(writer, CHECKSUM_NOTE_TYPE, sums_size) &&
           append_to_head(writer, writer->sums.items, sums_size - sizeof(uint32_t)) &&
           put(writer, writer->head_size, &writer->sum_of_head, sizeof(uint32_t));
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

static bool put_pieces(struct writer *writer)
{
    progress_begin("writing the snapshot", writer->contents_size);
    address_t end = 0;
    VECTOR_EACH(piece, &writer->placed) {
        uint64_t offset = writer->contents_start + piece->range.start;
        progress_advance(piece->range.start - end, NULL);
        for (uint64_t at = 0, step; at < range_size(piece->range); at += step) {
            step = min_u64(range_size(piece->range) - at, WRITE_STEP);
            if (!put_sparsely(writer, offset + at, piece->bytes + at, step) ||
                !progress_advance(step, writer->error))
                return false;
        }
        end = piece->range.end;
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
    list_segments(&writer, pieces);
    bool succeeded = check_limits(&writer, note.size) && sum_contents(&writer) &&
                     put_headers_and_notes(&writer, note) && put_pieces(&writer) &&
                     end_file(&writer);
    progress_end();
    compressor_destroy(writer.compressor);
    vector_free(&writer.segments);
    vector_free(&writer.placed);
    vector_free(&writer.sums);
    return succeeded;
}
