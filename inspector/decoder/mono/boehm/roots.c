// The roots outside the stacks. The collector scans every word of them, and keeps no labels.
#include "inspector/decoder/common.h"
#include "inspector/decoder/mono/boehm/internal.h"
#include "support/sort.h"

enum {
    STATIC_CHUNKS = 8,
    TOGGLE_IS_WEAK = 1,
};

struct root_reader {
    struct mono *mono;
    struct heap *heap;
    struct root_namer *namer;
    struct map chunks; // to the thread's index from 1, or 0 for a context, and the chunk's number
    struct map domains, followed; // sets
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
    boehm_follow_records(reader->mono, heap, group.first, &reader->followed);
    group.end = heap->roots.count;
    for (size_t i = group.first; i < group.end; i++)
        heap->roots.items[i].name = NULL;
    if (group.end > group.first)
        vector_push(&reader->namer->groups, group);
}

// The first chunk of a thread's or a context's statics starts with a table of all the chunks,
// itself among them.
static void index_chunks(struct root_reader *reader, const struct map *thread_by_statics)
{
    struct mono *mono = reader->mono;
    VECTOR_EACH(slot, &boehm_of(mono)->fixed_slots) {
        if (range_size(*slot) < STATIC_CHUNKS * WORD_SIZE ||
            peek_word(mono, slot->start) != slot->start)
            continue;
        const uint64_t *thread = map_find(thread_by_statics, slot->start);
        for (uint64_t chunk = 0; chunk < STATIC_CHUNKS; chunk++) {
            address_t start = peek_word(mono, slot->start + chunk * WORD_SIZE);
            if (start)
                *map_at(&reader->chunks, start) =
                    (thread ? *thread + 1 : 0) * STATIC_CHUNKS + chunk;
        }
    }
}

static void read_fixed_slot(struct root_reader *reader, struct range slot)
{
    const uint64_t *chunk = map_find(&reader->chunks, slot.start);
    if (chunk) {
        int32_t thread = (int32_t)(*chunk / STATIC_CHUNKS) - 1;
        scan(reader, slot, (struct root){ROOT_THREAD_STATIC, .thread = thread},
             (struct root_group){.storage = thread == NO_THREAD ? STORAGE_CONTEXT_STATICS
                                                                : STORAGE_THREAD_STATICS,
                                 .chunk = *chunk % STATIC_CHUNKS,
                                 .name = "thread statics"});
    } else if (!boehm_is_handle_table(reader->mono, slot.start)) {
        scan(reader, slot, (struct root){ROOT_RANGE, .thread = NO_THREAD},
             (struct root_group){.storage = STORAGE_UNKNOWN,
                                 .name = map_find(&reader->domains, slot.start) ? "MonoDomain"
                                                                                : "runtime data"});
    }
}

static void read_fixed_slots(struct root_reader *reader, const struct map *thread_by_statics)
{
    address_list domains = {0};
    mono_read_domains(reader->mono, &domains);
    VECTOR_EACH(domain, &domains)
        map_add(&reader->domains, *domain);
    vector_free(&domains);
    index_chunks(reader, thread_by_statics);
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
             (struct root_group){.name = "runtime table"});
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

void boehm_read_roots(struct mono *mono, struct heap *heap, const struct map *thread_by_statics,
                      struct root_namer *namer)
{
    struct root_reader reader = {.mono = mono, .heap = heap, .namer = namer};
    uint64_t faults = fault_count(mono);
    // So far there are only the threads' roots.
    if (heap->parts & PART_PINNING_ROOTS)
        boehm_follow_records(mono, heap, 0, &reader.followed);
    if (heap->parts & PART_ROOTS) {
        read_fixed_slots(&reader, thread_by_statics);
        read_registered_ranges(&reader);
        read_toggle_references(mono, heap);
        mono_copy_static_tables(mono, heap, namer);
    }
    map_free(&reader.followed);
    require_whole(heap, fault_count(mono) == faults, "roots");
}
