// What goes into a snapshot.
#include "inspector/analysis/export/save.h"

#include "inspector/analysis/dotnet/exceptions/traces.h"
#include "inspector/analysis/dotnet/tasks/state_machines.h"
#include "inspector/analysis/dotnet/values/view.h"
#include "inspector/analysis/spaces/residency.h"
#include "inspector/snapshot/file.h"
#include "inspector/snapshot/note.h"
#include "support/sort.h"

// The census met the type of every object that a walk finds. The pin queue alone is followed
// without a walk, and so can lead past a fault in the nursery.
static void complete_types(struct heap_bytes *heap_bytes)
{
    struct heap *heap = heap_bytes->heap;
    const uint8_t *nursery = heap_bytes_nursery(heap_bytes);
    struct range readable = {heap->nursery.range.start, heap_bytes->nursery_end};
    VECTOR_EACH(address, &heap->last_pins.addresses)
        if (range_contains(readable, *address) && *address % OBJECT_ALIGNMENT == 0)
            heap_type_of(heap,
                         load_u64(nursery + (*address - readable.start)) & heap->objects.type_mask);
    // By index, since describing one type may add another.
    for (size_t i = 0; i < heap->types.count; i++)
        heap_describe_type(heap, heap->types.items[i]);
}

// Between the runs lie stale bytes that nothing reads, so they are not given away.
static void add_nursery(struct heap_bytes *heap_bytes, piece_list *pieces)
{
    const struct nursery *nursery = &heap_bytes->heap->nursery;
    const uint8_t *bytes = heap_bytes_nursery(heap_bytes);
    struct range rest = {nursery->range.start, heap_bytes->nursery_end};
    VECTOR_EACH(run, &nursery->runs) {
        struct range kept = range_overlap(*run, rest);
        if (!range_size(kept))
            continue;
        vector_push(pieces, (struct piece){{rest.start, kept.start}, NULL});
        vector_push(pieces, (struct piece){kept, bytes + (kept.start - nursery->range.start)});
        rest.start = kept.end;
    }
    vector_push(pieces, (struct piece){rest, NULL});
}

// What could not be read is left out, so that the snapshot lacks it too.
static void add_old_spaces(const struct heap_bytes *heap_bytes, piece_list *pieces)
{
    const struct heap *heap = heap_bytes->heap;
    for (size_t i = 0; i < heap->blocks.count; i++) {
        address_t start = heap->blocks.items[i];
        if (heap_bytes->blocks[i])
            vector_push(pieces, (struct piece){{start, start + heap->block_format.size},
                                               heap_bytes->blocks[i]});
    }
    for (size_t i = 0; i < heap->large.count; i++) {
        const struct large_bytes *large = &heap_bytes->large[i];
        address_t start = heap->large.items[i].address;
        uint64_t size = large->is_whole ? large->capacity : MAX_HEADER_SIZE;
        if (large->bytes)
            vector_push(pieces, (struct piece){{start, start + size}, large->bytes});
    }
}

static bool continues(const struct piece *piece, const struct piece *next)
{
    return piece->range.end == next->range.start && piece->bytes &&
           piece->bytes + range_size(piece->range) == next->bytes;
}

// Joins what can be written in one call. Only in a damaged heap do pieces overlap.
static piece_list join_pieces(const piece_list *sorted)
{
    piece_list joined = {0};
    VECTOR_EACH(next, sorted) {
        struct piece *last = joined.count ? &joined.items[joined.count - 1] : NULL;
        struct piece piece = *next;
        piece.range.start = max_u64(piece.range.start, last ? last->range.end : 0);
        if (!range_size(piece.range))
            continue;
        if (piece.bytes)
            piece.bytes += piece.range.start - next->range.start;
        if (last && continues(last, &piece))
            last->range.end = piece.range.end;
        else
            vector_push(&joined, piece);
    }
    return joined;
}

static piece_list list_pieces(struct heap_bytes *heap_bytes)
{
    piece_list all = {0};
    add_nursery(heap_bytes, &all);
    add_old_spaces(heap_bytes, &all);
    vector_sort(&all, compare_leading_address);
    piece_list joined = join_pieces(&all);
    vector_free(&all);
    return joined;
}

bool snapshot_write(struct inspection *inspection, struct atomic_file *file,
                    struct snapshot_size *size, struct error *error)
{
    residency_measure(inspection->heap);
    complete_types(inspection->heap_bytes);
    state_machines_learn_lines(inspection->heap);
    VECTOR_EACH(thread, &inspection->heap->threads)
        VECTOR_EACH(frame, &thread->frames)
            frame_source(frame);
    if (!inspection_native(inspection, error) ||
        !values_learn_names(inspection->heap_bytes, error) ||
        !traces_learn_names(inspection->heap_bytes, error))
        return false;
    // The new checksums must not vouch for damage that was there already.
    if (inspection->heap_bytes->dangling)
        heap_add_gap(inspection->heap, "the heap was damaged before it was saved");
    piece_list pieces = list_pieces(inspection->heap_bytes);
    text_buffer note = {0};
    note_encode(inspection->heap, inspection->quality, &note);
    bool succeeded = snapshot_file_write(file, inspection->heap->decoder->arch->machine,
                                         (struct bytes){(uint8_t *)note.items, note.count}, &pieces,
                                         size, error);
    vector_free(&note);
    vector_free(&pieces);
    return succeeded;
}
