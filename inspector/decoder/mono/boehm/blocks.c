// The block index, and the headers that it points to.
//
// A gigabyte has a quarter of a million headers. They lie packed in chunks of their own, but not in
// the order of their blocks, so they are sorted by their own addresses and read in long runs.
#include "inspector/decoder/errors.h"
#include "inspector/decoder/mono/boehm/internal.h"
#include "support/parallel.h"
#include "support/sort.h"

// A node of the index: a header for each page, and then these.
enum {
    NODE_PAGES = 1024,
    NODE_NEXT = NODE_PAGES, // in words
    NODE_KEY = NODE_PAGES + 2,
    NODE_WORDS = NODE_PAGES + 3,
    MAX_NODES = 4 * (MAX_BLOCKS / NODE_PAGES),
};

enum {
    KIND_POINTER_FREE = 0,
    KIND_UNCOLLECTABLE = 2,
    KIND_UNCOLLECTABLE_POINTER_FREE = 3,
    FLAG_UNMAPPED = 2,
    FLAG_FREE = 4,
    GRANULES = BOEHM_BLOCK_SIZE / BOEHM_GRANULE,
    MARK_WORDS = BOEHM_BLOCK_SIZE / OBJECT_ALIGNMENT / 64,
};

enum {
    // A header's address, in words, and its page's place in a group share one sort key.
    GROUP_BITS = 16,
    GROUP_PAGES = 1 << GROUP_BITS,
    HEADER_ADDRESS_BITS = 64 - GROUP_BITS + 3,
    BATCH = 2048,              // headers that one core takes at a time
    LONGEST_RUN = 64 * 1024,   // of bytes in one read
    HOLE_WORTH_READING = 4096, // it costs less than one more call
};

// What one core finds that has no place in the list of blocks.
struct share {
    _Alignas(128) VECTOR(struct large_object) large;
    range_list fixed_slots, free_runs, tables;
    VECTOR(uint64_t) marks;
    VECTOR(uint32_t) marked; // the block of each bitmap there
    bool has_damage;
};

struct survey {
    struct mono *mono;
    struct heap *heap;
    uint32_t header_size, typed_kind;
    uint16_t collections; // as many bits as a header keeps
    bool has_mark_bytes;
    uint32_t mark_words;  // in a header
    uint64_t *full_marks; // by slot size in granules, those words with every slot marked
    size_t first;         // in heap.blocks, of the group in hand
    address_list keys;    // of that group
    struct share shares[MAX_WORKERS];
};

static address_t header_of(uint64_t key)
{
    return (key >> GROUP_BITS) * WORD_SIZE;
}

static bool is_marked(const struct survey *survey, const uint8_t *header, uint32_t offset)
{
    const uint8_t *marks = header + HEADER_MARKS;
    uint32_t granule = offset / BOEHM_GRANULE;
    return survey->has_mark_bytes ? marks[granule] : marks[granule / 8] >> granule % 8 & 1;
}

// Ranges mostly come in order, or in reverse.
static void add_range(range_list *ranges, struct range range)
{
    struct range *last = ranges->count ? &ranges->items[ranges->count - 1] : NULL;
    if (last && range.start <= last->end && last->start <= range.end)
        *last = (struct range){min_u64(last->start, range.start), max_u64(last->end, range.end)};
    else
        vector_push(ranges, range);
}

// The marks of these outlast collections, and say which are in use.
static void add_fixed_slots(const struct survey *survey, struct share *share, address_t block,
                            const uint8_t *header, uint64_t size)
{
    add_range(&share->tables, (struct range){block, block + align_up(size, BOEHM_BLOCK_SIZE)});
    if (header[HEADER_KIND] != KIND_UNCOLLECTABLE)
        return;
    for (uint64_t at = 0; at == 0 || at + size <= BOEHM_BLOCK_SIZE; at += size)
        if (is_marked(survey, header, at))
            vector_push(&share->fixed_slots, (struct range){block + at, block + at + size});
}

// A block whose slots are all marked needs no bitmap, and most of a full heap's are.
static void add_marks(const struct survey *survey, struct share *share, size_t index,
                      const uint8_t *header, uint32_t size)
{
    const uint64_t *full = survey->full_marks + (size_t)(size / BOEHM_GRANULE) * survey->mark_words;
    uint64_t unmarked = 0;
    for (size_t i = 0; i < survey->mark_words; i++)
        unmarked |= full[i] & ~load_u64(header + HEADER_MARKS + i * WORD_SIZE);
    if (!unmarked)
        return;
    vector_reserve(&share->marks, share->marks.count + MARK_WORDS);
    uint64_t *words = memset(share->marks.items + share->marks.count, 0, MARK_WORDS * WORD_SIZE);
    for (uint32_t at = 0; at + size <= BOEHM_BLOCK_SIZE; at += size)
        words[at / OBJECT_ALIGNMENT / 64] |= (uint64_t)is_marked(survey, header, at)
                                             << at / OBJECT_ALIGNMENT % 64;
    share->marks.count += MARK_WORDS;
    vector_push(&share->marked, index);
}

// Sweeping is lazy, and passes over blocks that are nearly full. Until a block is swept, only its
// marks tell the dead from the living; from then on, new objects in it have none.
static void add_block(struct survey *survey, struct share *share, size_t index,
                      const uint8_t *header, uint32_t size)
{
    uint8_t kind = header[HEADER_KIND];
    bool is_swept = load_unsigned(header + HEADER_LAST_SWEEP, 2) == survey->collections;
    bool has_only_objects = kind == survey->typed_kind && !survey->heap->has_unloaded_objects;
    survey->heap->outside_headers.items[index] = (struct outside_header){
        .slot_size = size,
        .flags = (kind != KIND_POINTER_FREE ? OUTSIDE_HAS_REFERENCES : 0) |
                 (is_swept ? OUTSIDE_IS_SWEPT : 0) |
                 (has_only_objects ? OUTSIDE_HAS_ONLY_OBJECTS : 0),
    };
    if (!is_swept && !survey->heap->has_lost_marks)
        add_marks(survey, share, index, header, size);
}

static void add_header(struct survey *survey, struct share *share, size_t index,
                       const uint8_t *header)
{
    address_t block = survey->heap->blocks.items[index];
    uint64_t size = load_u64(header + HEADER_SLOT_SIZE);
    uint8_t kind = header[HEADER_KIND], flags = header[HEADER_FLAGS];
    if (!size || size > MAX_OBJECT_SIZE || size % BOEHM_GRANULE ||
        (!(flags & FLAG_FREE) && load_u64(header + HEADER_BLOCK) != block)) {
        share->has_damage = true;
    } else if (flags & FLAG_FREE) {
        if (!(flags & FLAG_UNMAPPED))
            add_range(&share->free_runs, (struct range){block, block + size});
    } else if (kind == KIND_UNCOLLECTABLE || kind == KIND_UNCOLLECTABLE_POINTER_FREE) {
        add_fixed_slots(survey, share, block, header, size);
    } else if (size > BOEHM_BLOCK_SIZE) {
        // A collection frees these at once.
        vector_push(&share->large, (struct large_object){block, size});
    } else {
        add_block(survey, share, index, header, size);
    }
}

static void read_batch(void *context, unsigned worker, size_t batch)
{
    struct survey *survey = context;
    struct share *share = &survey->shares[worker];
    const uint64_t *key = survey->keys.items + batch * BATCH;
    const uint64_t *end = key + min_u64(BATCH, survey->keys.count - batch * BATCH);
    uint8_t run[LONGEST_RUN];
    while (key < end) {
        address_t start = header_of(*key);
        const uint64_t *last = key;
        while (last + 1 < end && header_of(last[1]) - header_of(*last) <= HOLE_WORTH_READING &&
               header_of(last[1]) + survey->header_size - start <= sizeof run)
            last++;
        size_t size = target_read(survey->mono->base.target, start, run,
                                  header_of(*last) + survey->header_size - start);
        if (size < survey->header_size) {
            share->has_damage = true;
            key++;
            continue;
        }
        add_range(&share->tables, (struct range){start, start + size});
        for (; key <= last && header_of(*key) + survey->header_size <= start + size; key++)
            add_header(survey, share, survey->first + *key % GROUP_PAGES,
                       run + (header_of(*key) - start));
    }
}

static void take_marks(struct heap *heap, struct share *share)
{
    for (size_t i = 0; i < share->marked.count; i++)
        heap->outside_headers.items[share->marked.items[i]].marks =
            heap->outside_marks.count / MARK_WORDS + 1 + i;
    VECTOR_EACH(word, &share->marks)
        vector_push(&heap->outside_marks, *word);
    share->marked.count = share->marks.count = 0;
}

// Leaves in the heap's lists only those of the group's pages that are blocks.
static bool read_group(struct survey *survey, struct error *error)
{
    struct heap *heap = survey->heap;
    size_t count = survey->keys.count, kept = survey->first;
    vector_reserve(&heap->outside_headers, heap->blocks.count);
    memset(heap->outside_headers.items + kept, 0, count * sizeof *heap->outside_headers.items);
    addresses_sort_unique(&survey->keys);
    bool is_read = parallel_for((count + BATCH - 1) / BATCH, read_batch, survey, error);
    for (unsigned worker = 0; worker < MAX_WORKERS; worker++)
        take_marks(heap, &survey->shares[worker]);
    for (size_t i = kept; i < heap->blocks.count; i++) {
        heap->blocks.items[kept] = heap->blocks.items[i];
        heap->outside_headers.items[kept] = heap->outside_headers.items[i];
        kept += heap->outside_headers.items[i].slot_size != 0;
    }
    survey->first = heap->blocks.count = heap->outside_headers.count = kept;
    survey->keys.count = 0;
    return is_read;
}

// A small number in place of a header continues the block before it.
static void add_node(struct survey *survey, const uint64_t *node)
{
    for (size_t page = 0; page < NODE_PAGES; page++) {
        address_t header = node[page];
        if (header < BOEHM_BLOCK_SIZE)
            continue;
        if (header % WORD_SIZE || header >> HEADER_ADDRESS_BITS) {
            survey->shares[0].has_damage = true;
            continue;
        }
        vector_push(&survey->keys, header / WORD_SIZE << GROUP_BITS | survey->keys.count);
        vector_push(&survey->heap->blocks, (node[NODE_KEY] * NODE_PAGES + page) * BOEHM_BLOCK_SIZE);
    }
}

static bool read_index(struct survey *survey, struct error *error)
{
    struct mono *mono = survey->mono;
    uint64_t node[NODE_WORDS], least_key = 0;
    address_t at = boehm_word(mono, boehm_layout(mono)->index);
    for (size_t nodes = 0; at && survey->heap->blocks.count <= MAX_BLOCKS; nodes++) {
        if (nodes == MAX_NODES ||
            target_read(mono->base.target, at, node, sizeof node) < sizeof node ||
            node[NODE_KEY] < least_key ||
            node[NODE_KEY] >= ADDRESS_LIMIT / NODE_PAGES / BOEHM_BLOCK_SIZE) {
            survey->shares[0].has_damage = true;
            break;
        }
        if (survey->keys.count + NODE_PAGES > GROUP_PAGES && !read_group(survey, error))
            return false;
        add_node(survey, node);
        add_range(&survey->shares[0].tables, (struct range){at, at + sizeof node});
        least_key = node[NODE_KEY] + 1;
        at = node[NODE_NEXT];
    }
    return read_group(survey, error);
}

static void take_share(struct boehm *boehm, struct heap *heap, struct share *share)
{
    VECTOR_EACH(large, &share->large) {
        vector_push(&heap->large, *large);
        heap->committed[SPACE_LARGE] += align_up(large->size, BOEHM_BLOCK_SIZE);
    }
    VECTOR_EACH(slot, &share->fixed_slots)
        vector_push(&boehm->fixed_slots, *slot);
    VECTOR_EACH(run, &share->free_runs) {
        vector_push(&boehm->areas, (struct area){*run, AREA_MAJOR});
        heap->committed[SPACE_MAJOR] += range_size(*run);
    }
    VECTOR_EACH(table, &share->tables)
        vector_push(&boehm->areas, (struct area){*table, AREA_TABLES});
    if (share->has_damage)
        heap_add_gap(heap, "Boehm's index of blocks is damaged; some were left out");
    vector_free(&share->large);
    vector_free(&share->fixed_slots);
    vector_free(&share->free_runs);
    vector_free(&share->tables);
    vector_free(&share->marks);
    vector_free(&share->marked);
}

static uint64_t *make_full_marks(const struct survey *survey)
{
    uint64_t *all = memory_new((size_t)(GRANULES + 1) * survey->mark_words, WORD_SIZE);
    unsigned bits = survey->has_mark_bytes ? 8 : 1;
    for (size_t step = 1; step <= GRANULES; step++)
        for (size_t at = 0; at + step <= GRANULES; at += step)
            all[step * survey->mark_words + at * bits / 64] |= UINT64_C(1) << at * bits % 64;
    return all;
}

static bool read_blocks(struct mono *mono, struct heap *heap, struct error *error)
{
    struct boehm *boehm = boehm_of(mono);
    const struct boehm_layout *layout = &boehm->layout;
    struct survey survey = {
        .mono = mono,
        .heap = heap,
        .mark_words = (layout->has_mark_bytes ? GRANULES : GRANULES / 8) / WORD_SIZE,
        .typed_kind = boehm_int(mono, layout->typed_kind),
        .collections = boehm_word(mono, layout->collections),
        .has_mark_bytes = layout->has_mark_bytes,
    };
    survey.header_size = HEADER_MARKS + survey.mark_words * WORD_SIZE;
    survey.full_marks = make_full_marks(&survey);
    bool is_read = read_index(&survey, error);
    free(survey.full_marks);
    vector_free(&survey.keys);
    boehm->fixed_slots.count = boehm->areas.count = 0;
    heap->committed[SPACE_MAJOR] = heap->blocks.count * BOEHM_BLOCK_SIZE;
    for (unsigned worker = 0; worker < MAX_WORKERS; worker++)
        take_share(boehm, heap, &survey.shares[worker]);
    vector_sort(&boehm->fixed_slots, compare_leading_address);
    return is_read;
}

bool boehm_read_spaces(struct mono *mono, struct heap *heap, struct error *error)
{
    uint64_t faults = fault_count(mono);
    bool has_started = boehm_int(mono, boehm_layout(mono)->is_initialized) &&
                       boehm_int(mono, boehm_layout(mono)->typed_kind);
    if (fault_count(mono) != faults) {
        return error_raise(error, ERROR_MONO_STATE_UNREADABLE,
                           "the state of Mono's collector at " ADDRESS_FORMAT " cannot be read",
                           mono->base.reader->last_fault);
    }
    if (!has_started) {
        return error_raise(error, ERROR_MONO_NOT_STARTED,
                           "Mono is loaded, but has not set up its heap yet");
    }
    heap->objects = (struct object_format){
        .type_mask = UINT64_MAX, .reference_size = WORD_SIZE, .max_small_size = BOEHM_BLOCK_SIZE};
    heap->block_format = (struct block_format){
        .size = BOEHM_BLOCK_SIZE, .pins_whole_slots = true, .has_outside_headers = true};
    return read_blocks(mono, heap, error) && heap_validate_spaces(heap, error);
}

struct range boehm_slot_at(const struct heap *heap, address_t address)
{
    enum space space;
    size_t index;
    if (!heap_locate(heap, address, &space, &index))
        return (struct range){0};
    if (space == SPACE_LARGE) {
        struct large_object large = heap->large.items[index];
        return (struct range){large.address, large.address + large.size};
    }
    return block_slot_around(heap, index, address);
}
