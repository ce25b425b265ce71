// The block index, and the headers that it points to.
//
// A gigabyte has a quarter of a million headers. They lie packed in chunks of their own, but not in
// the order of their blocks, so they are grouped by where they lie, and each group is one read.
#include "inspector/decoder/errors.h"
#include "inspector/decoder/mono/boehm/internal.h"
#include "inspector/model/errors.h"
#include "support/parallel.h"
#include "support/sort.h"

#include <stdatomic.h>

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
    MARK_WORDS = GRANULES / 64,
};

enum {
    WINDOW_SIZE = 64 * 1024, // headers that start in one such stretch are read together
    WINDOWS_AT_A_TIME = 16,  // for one core
    MARKS_AT_A_TIME = 128,   // bitmaps, for one core
    MAX_HEADER_BYTES = HEADER_MARKS + GRANULES,
};

struct window {
    struct range headers;  // from the lowest to the highest
    uint32_t first, count; // in survey.pages
};

// A bit for each granule.
struct marks {
    uint64_t words[MARK_WORDS];
};

// What one core finds that has no place in the list of blocks.
struct share {
    _Alignas(128) VECTOR(struct large_object) large;
    range_list fixed_slots, free_runs, tables;
    uint32_t next_marks, marks_end; // the bitmaps of heap.outside_marks that it may still fill
    bool has_damage;
};

struct survey {
    struct mono *mono;
    struct heap *heap;
    uint32_t header_size, typed_kind;
    uint16_t collections; // as many bits as a header keeps
    bool has_mark_bytes;
    struct marks slot_starts[GRANULES + 1]; // by slot size, in granules
    address_list headers; // of each entry of heap.blocks, which at first has every listed page
    VECTOR(struct window) windows;
    struct map window_numbers; // from 1
    uint32_t *pages;           // indexes in heap.blocks, window by window
    _Atomic uint32_t marks_taken;
    struct share shares[MAX_WORKERS];
};

static struct marks read_marks(const struct survey *survey, const uint8_t *header)
{
    const uint8_t *stored = header + HEADER_MARKS;
    struct marks marks = {0};
    if (!survey->has_mark_bytes) {
        memcpy(&marks, stored, sizeof marks);
        return marks;
    }
    // The product has the low bits of the eight bytes side by side in its highest.
    for (size_t word = 0; word < MARK_WORDS; word++)
        for (unsigned bit = 0; bit < 64; bit += 8, stored += WORD_SIZE)
            marks.words[word] |=
                (load_u64(stored) & UINT64_C(0x0101010101010101)) * UINT64_C(0x0102040810204080) >>
                56 << bit;
    return marks;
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
    struct marks marks = read_marks(survey, header);
    for (uint64_t at = 0; at == 0 || at + size <= BOEHM_BLOCK_SIZE; at += size)
        if (marks.words[at / BOEHM_GRANULE / 64] >> at / BOEHM_GRANULE % 64 & 1)
            vector_push(&share->fixed_slots, (struct range){block + at, block + at + size});
}

// A block whose slots are all marked needs no bitmap, and most of a full heap's are.
static void add_marks(struct survey *survey, struct share *share, size_t index,
                      const uint8_t *header, uint32_t size)
{
    struct marks marks = read_marks(survey, header);
    uint64_t unmarked = 0;
    for (size_t i = 0; i < MARK_WORDS; i++)
        unmarked |= survey->slot_starts[size / BOEHM_GRANULE].words[i] & ~marks.words[i];
    if (!unmarked)
        return;
    if (share->next_marks == share->marks_end) {
        share->next_marks = atomic_fetch_add(&survey->marks_taken, MARKS_AT_A_TIME);
        share->marks_end = share->next_marks + MARKS_AT_A_TIME;
    }
    struct heap *heap = survey->heap;
    memcpy(heap->outside_marks.items + (size_t)share->next_marks * MARK_WORDS, &marks,
           sizeof marks);
    heap->outside_headers.items[index].marks = ++share->next_marks;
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

static void read_window(struct survey *survey, struct share *share, const struct window *window)
{
    struct target *target = survey->mono->base.target;
    uint8_t bytes[WINDOW_SIZE + MAX_HEADER_BYTES], alone[MAX_HEADER_BYTES];
    address_t start = window->headers.start;
    size_t size =
        target_read(target, start, bytes, window->headers.end + survey->header_size - start);
    add_range(&share->tables, (struct range){start, start + size});
    for (uint32_t i = 0; i < window->count; i++) {
        uint32_t page = survey->pages[window->first + i];
        address_t header = survey->headers.items[page];
        // Two chunks may have a hole between them.
        if (header + survey->header_size <= start + size)
            add_header(survey, share, page, bytes + (header - start));
        else if (target_read(target, header, alone, survey->header_size) == survey->header_size)
            add_header(survey, share, page, alone);
        else
            share->has_damage = true;
    }
}

static void read_windows(void *context, unsigned worker, size_t batch)
{
    struct survey *survey = context;
    size_t end = min_u64((batch + 1) * WINDOWS_AT_A_TIME, survey->windows.count);
    for (size_t i = batch * WINDOWS_AT_A_TIME; i < end; i++)
        read_window(survey, &survey->shares[worker], &survey->windows.items[i]);
}

// `last` is that of the page before, which is mostly the same.
static struct window *window_of(struct survey *survey, address_t header, struct window *last)
{
    if (last && last->headers.start / WINDOW_SIZE == header / WINDOW_SIZE)
        return last;
    uint64_t *number = map_at(&survey->window_numbers, header / WINDOW_SIZE + 1);
    if (!*number) {
        vector_push(&survey->windows, (struct window){.headers = {header, header}});
        *number = survey->windows.count;
    }
    return &survey->windows.items[*number - 1];
}

static void group_pages(struct survey *survey)
{
    struct window *window = NULL;
    VECTOR_EACH(header, &survey->headers) {
        window = window_of(survey, *header, window);
        window->headers = (struct range){min_u64(window->headers.start, *header),
                                         max_u64(window->headers.end, *header)};
        window->count++;
    }
    uint32_t end = 0;
    VECTOR_EACH(each, &survey->windows)
        each->first = end += each->count;
    survey->pages = memory_new(end, sizeof *survey->pages);
    for (uint32_t page = end; page-- > 0;) {
        window = window_of(survey, survey->headers.items[page], window);
        survey->pages[--window->first] = page;
    }
}

// Leaves in the heap's lists only the pages that are blocks.
static bool read_headers(struct survey *survey, struct error *error)
{
    struct heap *heap = survey->heap;
    size_t count = heap->blocks.count, kept = 0;
    heap->outside_headers.items = memory_new(count, sizeof *heap->outside_headers.items);
    heap->outside_headers.capacity = count;
    // Room for every block's, which costs nothing until it is touched.
    heap->outside_marks.capacity = (count + (size_t)MAX_WORKERS * MARKS_AT_A_TIME) * MARK_WORDS;
    heap->outside_marks.items = memory_new(heap->outside_marks.capacity, WORD_SIZE);
    group_pages(survey);
    bool is_read = parallel_for((survey->windows.count + WINDOWS_AT_A_TIME - 1) / WINDOWS_AT_A_TIME,
                                read_windows, survey, error);
    heap->outside_marks.count = (size_t)survey->marks_taken * MARK_WORDS;
    for (size_t i = 0; i < count; i++) {
        heap->blocks.items[kept] = heap->blocks.items[i];
        heap->outside_headers.items[kept] = heap->outside_headers.items[i];
        kept += heap->outside_headers.items[i].slot_size != 0;
    }
    heap->blocks.count = heap->outside_headers.count = kept;
    return is_read;
}

// A small number in place of a header continues the block before it.
static void add_node(struct survey *survey, const uint64_t *node)
{
    address_list *blocks = &survey->heap->blocks, *headers = &survey->headers;
    vector_reserve(blocks, blocks->count + NODE_PAGES);
    vector_reserve(headers, headers->count + NODE_PAGES);
    for (size_t page = 0; page < NODE_PAGES; page++) {
        if (node[page] >= ADDRESS_LIMIT) {
            survey->shares[0].has_damage = true;
        } else if (node[page] >= BOEHM_BLOCK_SIZE) {
            headers->items[headers->count++] = node[page];
            blocks->items[blocks->count++] =
                (node[NODE_KEY] * NODE_PAGES + page) * BOEHM_BLOCK_SIZE;
        }
    }
}

static void read_index(struct survey *survey)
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
            return;
        }
        add_node(survey, node);
        add_range(&survey->shares[0].tables, (struct range){at, at + sizeof node});
        least_key = node[NODE_KEY] + 1;
        at = node[NODE_NEXT];
    }
}

static void take_share(struct boehm *boehm, struct heap *heap, struct share *share)
{
    VECTOR_EACH(large, &share->large) {
        vector_push(&heap->large, *large);
        heap->committed[SPACE_LARGE] += align_up(large->size, BOEHM_BLOCK_SIZE);
    }
    vector_append(&boehm->fixed_slots, &share->fixed_slots);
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
}

static void find_slot_starts(struct survey *survey)
{
    for (size_t step = 1; step <= GRANULES; step++)
        for (size_t at = 0; at + step <= GRANULES; at += step)
            survey->slot_starts[step].words[at / 64] |= UINT64_C(1) << at % 64;
}

static bool read_blocks(struct mono *mono, struct heap *heap, struct error *error)
{
    struct boehm *boehm = boehm_of(mono);
    const struct boehm_layout *layout = &boehm->layout;
    struct survey survey = {
        .mono = mono,
        .heap = heap,
        .header_size = HEADER_MARKS + (layout->has_mark_bytes ? GRANULES : sizeof(struct marks)),
        .typed_kind = boehm_int(mono, layout->typed_kind),
        .collections = boehm_word(mono, layout->collections),
        .has_mark_bytes = layout->has_mark_bytes,
    };
    find_slot_starts(&survey);
    // Growing a long list takes time, and the last look was mostly just before the pause.
    size_t expected = boehm->listed_pages + boehm->listed_pages / 8 + NODE_PAGES;
    vector_reserve(&heap->blocks, expected);
    vector_reserve(&survey.headers, expected);
    read_index(&survey);
    boehm->listed_pages = heap->blocks.count;
    // The rest would be left out in silence, once the free pages had been taken off the count.
    bool is_read = heap->blocks.count <= MAX_BLOCKS
                       ? read_headers(&survey, error)
                       : error_raise(error, ERROR_PAST_A_LIMIT, "the heap has more than %d blocks",
                                     MAX_BLOCKS);
    vector_free(&survey.headers);
    vector_free(&survey.windows);
    map_free(&survey.window_numbers);
    free(survey.pages);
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
    heap->block_format =
        (struct block_format){.size = BOEHM_BLOCK_SIZE,
                              .pins_whole_slots = true,
                              .has_outside_headers = true,
                              .mark_shift = __builtin_ctz(BOEHM_GRANULE / OBJECT_ALIGNMENT)};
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
