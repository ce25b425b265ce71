// The roots outside the stacks. The collector scans every word of them, and keeps no labels.
#include "inspector/decoder/common.h"
#include "inspector/decoder/mono/boehm/internal.h"
#include "support/sort.h"

enum {
    THREAD_STATIC_CHUNKS = 8,
    TOGGLE_IS_WEAK = 1,
};

struct root_reader {
    struct mono *mono;
    struct heap *heap;
    struct root_namer *namer;
    struct map chunks;  // of thread statics: to the thread's index and the chunk's number
    struct map domains; // a set
};

static void scan(struct root_reader *reader, struct range range, struct root model,
                 struct root_group group)
{
    struct heap *heap = reader->heap;
    group.first = heap->roots.count;
    group.start = range.start;
    model.is_conservative = true;
    model.name = group.name; // for a gap
    decoder_scan_range(&reader->mono->base, heap, range, model);
    group.end = heap->roots.count;
    for (size_t i = group.first; i < group.end; i++)
        heap->roots.items[i].name = NULL;
    if (group.end > group.first)
        vector_push(&reader->namer->groups, group);
}

// Chunk 0 starts with the table of chunks, itself among them.
static void index_thread_statics(struct root_reader *reader, const struct map *thread_by_statics)
{
    struct mono *mono = reader->mono;
    VECTOR_EACH(thread, &reader->heap->threads) {
        address_t table = thread->object
                              ? peek(mono, thread->object, mono->layout.thread.internal.static_data)
                              : 0;
        const uint64_t *index = table ? map_find(thread_by_statics, table) : NULL;
        for (uint64_t chunk = 0; index && chunk < THREAD_STATIC_CHUNKS; chunk++) {
            address_t start = chunk ? peek_word(mono, table + chunk * WORD_SIZE) : table;
            if (start)
                *map_at(&reader->chunks, start) = *index * THREAD_STATIC_CHUNKS + chunk;
        }
    }
}

static void read_fixed_slot(struct root_reader *reader, struct range slot)
{
    const uint64_t *chunk = map_find(&reader->chunks, slot.start);
    if (chunk)
        scan(reader, slot,
             (struct root){ROOT_THREAD_STATIC, .thread = (int32_t)(*chunk / THREAD_STATIC_CHUNKS)},
             (struct root_group){.storage = STORAGE_THREAD_STATICS,
                                 .chunk = *chunk % THREAD_STATIC_CHUNKS,
                                 .name = "thread statics"});
    else if (!boehm_is_handle_table(reader->mono, slot.start))
        scan(reader, slot, (struct root){ROOT_RANGE, .thread = NO_THREAD},
             (struct root_group){.storage = STORAGE_UNKNOWN,
                                 .name = map_find(&reader->domains, slot.start)
                                             ? "Mono's app domain"
                                             : "Mono's own data"});
}

static void read_fixed_slots(struct root_reader *reader, const struct map *thread_by_statics)
{
    address_list domains = {0};
    mono_read_domains(reader->mono, &domains);
    VECTOR_EACH(domain, &domains)
        map_add(&reader->domains, *domain);
    vector_free(&domains);
    index_thread_statics(reader, thread_by_statics);
    VECTOR_EACH(slot, &boehm_of(reader->mono)->fixed_slots)
        read_fixed_slot(reader, *slot);
    map_free(&reader->chunks);
    map_free(&reader->domains);
}

// No word is scanned twice, so damage cannot multiply the work.
static void read_registered_ranges(struct root_reader *reader)
{
    struct mono *mono = reader->mono;
    const struct hash_layout *hash = &mono->layout.container.glib_hash;
    address_t table = boehm_word(mono, boehm_layout(mono)->root_table), scanned_to = 0;
    address_list entries = {0};
    range_list ranges = {0};
    require_whole(reader->heap, table && mono_read_hash(mono, table, hash, &entries),
                  "table of roots");
    // Each end is one byte too far.
    VECTOR_EACH(entry, &entries)
        vector_push(&ranges,
                    (struct range){peek(mono, *entry, hash->key),
                                   align_down(peek(mono, *entry, hash->value), WORD_SIZE)});
    vector_sort(&ranges, compare_leading_address);
    VECTOR_EACH(range, &ranges) {
        if (boehm_is_handle_table(mono, range->start))
            continue;
        range->start = max_u64(range->start, scanned_to);
        if (!mono_may_be_readable(mono, *range)) {
            heap_add_gap(reader->heap, "the roots at " ADDRESS_FORMAT " cannot be read",
                         range->start);
            continue;
        }
        scanned_to = max_u64(scanned_to, range->end);
        scan(reader, *range, (struct root){ROOT_RANGE, .thread = NO_THREAD},
             (struct root_group){.name = "registered range"});
    }
    vector_free(&ranges);
    vector_free(&entries);
}

static void read_toggle_references(struct mono *mono, struct heap *heap)
{
    const struct boehm_layout *layout = boehm_layout(mono);
    address_t array = boehm_word(mono, layout->toggles);
    address_list entries = {0};
    require_whole(heap,
                  mono_read_words(mono, array, boehm_int(mono, layout->toggle_count), &entries),
                  "list of toggle references");
    for (size_t i = 0; i < entries.count; i++)
        if (!(entries.items[i] & TOGGLE_IS_WEAK))
            decoder_offer_root(
                heap, (struct root){ROOT_RANGE, .thread = NO_THREAD, .slot = array + i * WORD_SIZE,
                                    .value = entries.items[i], .name = "toggle reference"});
    vector_free(&entries);
}

// A slot that is scanned, and that is free or holds one of the collector's records. The tables of
// finalizers and weak links lead only to inverted addresses, so they are not worth following.
static struct range record_at(struct mono *mono, struct heap *heap, address_t address)
{
    const struct boehm_layout *layout = boehm_layout(mono);
    enum space space;
    size_t index;
    if (!heap_locate(heap, address, &space, &index) || space != SPACE_MAJOR ||
        (heap->outside_headers.items[index].flags &
         (OUTSIDE_HAS_REFERENCES | OUTSIDE_HAS_ONLY_OBJECTS)) != OUTSIDE_HAS_REFERENCES)
        return (struct range){0};
    struct range slot = boehm_slot_at(heap, address);
    if (!slot.start || slot.start == boehm_word(mono, layout->finalizers) ||
        slot.start == boehm_word(mono, layout->weak_links) ||
        slot.start == boehm_word(mono, layout->long_weak_links))
        return (struct range){0};
    uint64_t first = peek_word(mono, slot.start);
    return word_may_be_type(heap, first) && heap_type_of(heap, first) ? (struct range){0} : slot;
}

// A stale word may point to a record, such as that of a finalizer which has run, and the collector
// then keeps what the record points to. It is put down to the same stack slot.
static void follow_records(struct mono *mono, struct heap *heap)
{
    struct map seen = {0};
    for (size_t i = 0; i < heap->roots.count; i++) {
        struct root root = heap->roots.items[i];
        if (root.kind < ROOT_STACK)
            continue;
        struct range record = record_at(mono, heap, root.value);
        if (!record.start || !map_add(&seen, record.start))
            continue;
        for (address_t at = record.start; at < record.end; at += WORD_SIZE) {
            root.value = peek_word(mono, at);
            decoder_offer_root(heap, root);
        }
    }
    map_free(&seen);
}

void boehm_read_roots(struct mono *mono, struct heap *heap, const struct map *thread_by_statics,
                      struct root_namer *namer)
{
    if (!(heap->parts & PART_ROOTS))
        return;
    struct root_reader reader = {.mono = mono, .heap = heap, .namer = namer};
    uint64_t faults = fault_count(mono);
    follow_records(mono, heap);
    read_fixed_slots(&reader, thread_by_statics);
    read_registered_ranges(&reader);
    read_toggle_references(mono, heap);
    mono_copy_static_tables(mono, heap, namer);
    require_whole(heap, fault_count(mono) == faults, "roots");
}
