#include "inspector/decoder/common.h"
#include "inspector/decoder/mono/sgen/internal.h"
#include "support/sort.h"

enum {
    HASH_KEYS_ARE_OBJECTS = 1,
    HASH_VALUES_ARE_OBJECTS = 2,
};

struct root_reader {
    struct mono *mono;
    struct heap *heap;
    const struct map *thread_by_statics;
    struct root_namer *namer;
    address_t scanned_to; // in the current table, whose ranges are taken in order
};

// A RootRecord.
struct registration {
    struct range range;
    uint64_t descriptor;
    int64_t source;
    address_t label;
};

// Hands the roots from `group.first` on to the namer.
static void close_group(struct root_reader *reader, struct root_group group)
{
    group.end = reader->heap->roots.count;
    if (group.end > group.first)
        vector_push(&reader->namer->groups, group);
}

static void add_slot(struct root_reader *reader, struct root model, address_t slot)
{
    model.slot = slot;
    model.value = peek_word(reader->mono, slot);
    bool has_room = reader->heap->roots.count < MAX_LIST_LENGTH;
    require_whole(reader->heap, has_room, "list of roots");
    if (model.value && has_room)
        vector_push(&reader->heap->roots, model);
}

// Chunk 0 is the table of chunks itself, and one bitmap for each chunk serves every thread.
static void read_special_statics(struct root_reader *reader, const struct registration *entry,
                                 enum root_storage storage, struct variable bitmaps)
{
    struct mono *mono = reader->mono;
    const struct container_layout *layout = &mono->layout.container;
    const uint64_t *thread = map_find(reader->thread_by_statics, entry->range.start);
    struct root root = {.kind = ROOT_THREAD_STATIC,
                        .thread = thread ? (int32_t)*thread : NO_THREAD};
    for (uint32_t chunk = 0; chunk < array_length(bitmaps.shape); chunk++) {
        address_t start = peek_word(mono, entry->range.start + chunk * WORD_SIZE);
        address_t bitmap = peek_word(mono, variable_element(bitmaps, chunk));
        if (!start || !bitmap)
            continue;
        struct root_group group = {
            reader->heap->roots.count, 0, storage, start, chunk, entry->label, NULL};
        offset_vector offsets = {0};
        uint64_t words = align_up(peek(mono, bitmap, layout->bit_set.size), 64) / 64;
        require_whole(
            reader->heap,
            sgen_add_long_bitmap(mono, &offsets, bitmap + layout->bit_set.data.offset, words),
            "thread statics");
        // Mono flags the wrong words of a large struct, so a slot may hold anything.
        VECTOR_EACH(offset, &offsets) {
            root.slot = start + *offset;
            root.value = peek_word(mono, root.slot);
            decoder_offer_root(reader->heap, root);
        }
        vector_free(&offsets);
        close_group(reader, group);
    }
}

static bool read_chained_hash(struct root_reader *reader, address_t table, struct root model)
{
    struct mono *mono = reader->mono;
    const struct hash_layout *hash = &mono->layout.container.object_hash.chained;
    uint64_t holds = peek(mono, table, mono->layout.container.object_hash.gc_type);
    address_list entries = {0};
    bool is_whole = mono_read_hash(mono, table, hash, &entries);
    VECTOR_EACH(entry, &entries) {
        if (holds & HASH_KEYS_ARE_OBJECTS)
            add_slot(reader, model, *entry + hash->key.offset);
        if (holds & HASH_VALUES_ARE_OBJECTS)
            add_slot(reader, model, *entry + hash->value.offset);
    }
    vector_free(&entries);
    return is_whole;
}

static bool read_bitmap(struct root_reader *reader, const struct registration *entry,
                        struct root model)
{
    uint64_t payload = entry->descriptor >> DESCRIPTOR_KIND_BITS;
    offset_vector offsets = {0};
    bool is_whole = true;
    if ((int64_t)(entry->descriptor & DESCRIPTOR_KIND_MASK) ==
        sgen_layout(reader->mono)->root.kind.bitmap)
        sgen_add_bitmap(&offsets, payload, 0);
    else
        is_whole = sgen_add_complex_bitmap(reader->mono, &offsets, payload);
    VECTOR_EACH(offset, &offsets)
        add_slot(reader, model, entry->range.start + *offset);
    vector_free(&offsets);
    return is_whole;
}

// No word is scanned twice, so damage cannot multiply the work.
static void scan_every_word(struct root_reader *reader, struct range range, struct root model)
{
    range.start = max_u64(range.start, reader->scanned_to);
    if (!mono_may_be_readable(reader->mono, range)) {
        heap_add_gap(reader->heap, "the roots at " ADDRESS_FORMAT " cannot be read", range.start);
        return;
    }
    reader->scanned_to = max_u64(reader->scanned_to, range.end);
    size_t first = reader->heap->roots.count;
    model.name = "a registered range"; // for a gap
    decoder_scan_range(&reader->mono->base, reader->heap, range, model);
    for (size_t i = first; i < reader->heap->roots.count; i++)
        reader->heap->roots.items[i].name = NULL;
}

// The function that a descriptor leaves the marking to, or 0.
static address_t marker_of(struct mono *mono, uint64_t descriptor)
{
    const struct root_layout *layout = &sgen_layout(mono)->root;
    uint64_t index = descriptor >> DESCRIPTOR_KIND_BITS;
    if ((int64_t)(descriptor & DESCRIPTOR_KIND_MASK) != layout->kind.user ||
        index >= array_length(layout->markers.shape))
        return 0;
    return peek_word(mono, variable_element(layout->markers, index));
}

static void read_range(struct root_reader *reader, const struct registration *entry,
                       bool is_pinning)
{
    struct mono *mono = reader->mono;
    const struct root_layout *layout = &sgen_layout(mono)->root;
    int64_t kind = (int64_t)(entry->descriptor & DESCRIPTOR_KIND_MASK);
    address_t marker = marker_of(mono, entry->descriptor);
    bool is_static = entry->source == layout->static_source;
    struct root model = {.kind = is_static ? ROOT_STATIC : ROOT_RANGE,
                         .is_conservative = is_pinning || kind == layout->kind.conservative,
                         .thread = NO_THREAD};
    struct root_group group = {.first = reader->heap->roots.count,
                               .storage = is_static ? STORAGE_STATICS : STORAGE_OTHER,
                               .start = entry->range.start,
                               .label = entry->label};
    if (model.is_conservative || kind == layout->kind.vector) {
        scan_every_word(reader, entry->range, model);
    } else if (kind == layout->kind.bitmap || kind == layout->kind.complex) {
        require_whole(reader->heap, read_bitmap(reader, entry, model), "root descriptors");
    } else if (marker && marker == layout->hash_marker) {
        require_whole(reader->heap, read_chained_hash(reader, entry->range.start, model),
                      "tables of objects");
    } else {
        heap_add_gap(reader->heap,
                     "the roots at " ADDRESS_FORMAT " were not scanned: only the host's own "
                     "code can tell where they are",
                     entry->range.start);
    }
    close_group(reader, group);
}

static void read_registration(struct root_reader *reader, const struct registration *entry,
                              bool is_pinning)
{
    const struct root_layout *layout = &sgen_layout(reader->mono)->root;
    address_t marker = is_pinning ? 0 : marker_of(reader->mono, entry->descriptor);
    // The handle tables are registered as roots too, and are read as handles instead.
    if ((marker && marker == layout->handle_marker) ||
        (is_pinning && entry->source == layout->handle_source))
        return;
    if (marker && marker == layout->thread_marker)
        read_special_statics(reader, entry, STORAGE_THREAD_STATICS, layout->thread_bitmaps);
    else if (marker && marker == layout->context_marker)
        read_special_statics(reader, entry, STORAGE_CONTEXT_STATICS, layout->context_bitmaps);
    else
        read_range(reader, entry, is_pinning);
}

static void read_table(struct root_reader *reader, address_t table, bool is_pinning)
{
    struct mono *mono = reader->mono;
    const struct root_layout *layout = &sgen_layout(mono)->root;
    const struct hash_layout *hash = &sgen_layout(mono)->hash;
    address_list entries = {0};
    require_whole(reader->heap, mono_read_hash(mono, table, hash, &entries), "table of roots");
    VECTOR(struct registration) registrations = {0};
    VECTOR_EACH(entry, &entries) {
        address_t record = *entry + hash->value.offset;
        struct registration registration = {
            .range = {peek(mono, *entry, hash->key), peek(mono, record, layout->end)},
            .descriptor = peek(mono, record, layout->descriptor),
            .source = (int64_t)peek(mono, record, layout->source),
            .label = peek(mono, record, layout->label),
        };
        vector_push(&registrations, registration);
    }
    vector_sort(&registrations, compare_leading_address);
    reader->scanned_to = 0;
    VECTOR_EACH(registration, &registrations)
        read_registration(reader, registration, is_pinning);
    vector_free(&registrations);
    vector_free(&entries);
}

static void read_toggle_references(struct root_reader *reader)
{
    struct mono *mono = reader->mono;
    const struct root_layout *layout = &sgen_layout(mono)->root;
    struct root model = {.kind = ROOT_RANGE, .thread = NO_THREAD, .name = "toggle reference"};
    address_t entry = peek_variable(mono, layout->toggle.array);
    uint64_t faults = fault_count(mono);
    uint64_t count = peek_variable(mono, layout->toggle.count);
    require_whole(reader->heap, count <= MAX_LIST_LENGTH, "list of toggle references");
    for (uint64_t left = min_u64(count, MAX_LIST_LENGTH); left && fault_count(mono) == faults;
         left--, entry += layout->toggle.size)
        add_slot(reader, model, entry + layout->toggle.strong_ref.offset);
}

void sgen_read_roots(struct mono *mono, struct heap *heap, const struct map *thread_by_statics,
                     struct root_namer *namer)
{
    const struct root_layout *layout = &sgen_layout(mono)->root;
    struct root_reader reader = {mono, heap, thread_by_statics, namer, 0};
    uint64_t faults = fault_count(mono);
    for (uint32_t i = 0; i < array_length(layout->tables.shape); i++) {
        bool is_pinning = i == layout->pinned_table;
        if (heap->parts & (is_pinning ? PART_PINNING_ROOTS : PART_ROOTS))
            read_table(&reader, variable_element(layout->tables, i), is_pinning);
    }
    if (heap->parts & PART_ROOTS) {
        read_toggle_references(&reader);
        if (layout->bridge.address && peek_word(mono, layout->bridge.address))
            heap_add_gap(heap, "the host uses Mono's GC bridge, by which another collector may "
                               "keep alive objects that look dead here");
        mono_copy_static_tables(mono, heap, namer);
    }
    require_whole(heap, fault_count(mono) == faults, "roots");
}
