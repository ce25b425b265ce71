#include "inspector/decoder/malloc/arenas.h"

#include "support/sort.h"

enum {
    WORD = 8,
    MOST_DATA = 4 << 20, // searched in one mapping
    MAX_ARENAS = 1 << 14,
    MAX_HEAPS = 1 << 18,

    ARENA_FLAGS = 4,
    IS_IN_PIECES = 2,
    // Places in an arena, counted from its bins.
    BIN_COUNT = 127,
    BIN_SIZE = 16,
    TOP_BEFORE = 16,
    FAST_BINS_BEFORE = 96,
    FAST_BIN_COUNT = 10,
    MOST_BEFORE = 128,
    NEXT_AFTER = 2048,
    SYSTEM_BYTES_AFTER = NEXT_AFTER + 24,
    END_AFTER = SYSTEM_BYTES_AFTER + 16,

    // Every arena but the first has a chain of heaps, each with this header.
    HEAP_ALIGNMENT = 64 << 20,
    HEAP_ARENA = 0,
    HEAP_PREVIOUS = 8,
    HEAP_SIZE = 16,

    // libc's parameters have the number of mapped chunks, its limit, their bytes, and then the
    // start of the main heap.
    MAPPED_LIMIT = 65536,
    NEAREST_LIMIT = 28,
    FARTHEST_LIMIT = 36,
    MAPPED_BYTES_AFTER = 12,
};

struct search {
    struct reader *reader;
    struct arenas *arenas;
    struct range data;    // the mapping that has the main arena
    uint64_t bins_offset; // in an arena
};

// A bin heads a ring of chunks, and stands in it for a chunk that starts a header before it.
static bool are_bins(struct reader *reader, address_t bins)
{
    for (address_t bin = bins; bin < bins + (uint64_t)BIN_COUNT * BIN_SIZE; bin += BIN_SIZE) {
        address_t head = bin - CHUNK_HEADER;
        address_t first = reader_word(reader, bin), last = reader_word(reader, bin + WORD);
        if (first == head && last == head)
            continue;
        // Either end will do, since a thread may be changing the other.
        if (!first || !last || (first | last) % WORD ||
            (reader_word(reader, first + CHUNK_HEADER + WORD) != head &&
             reader_word(reader, last + CHUNK_HEADER) != head))
            return false;
    }
    return true;
}

// The arenas are a ring, which closes at the start of the main one. Releases differ in how far
// before the bins that is.
static bool list_arenas(struct search *search, address_t bins, address_list *all)
{
    for (uint64_t offset = TOP_BEFORE; offset <= MOST_BEFORE; offset += WORD) {
        address_t first = bins - offset, arena = first;
        all->count = 0;
        do {
            vector_push(all, arena);
            arena = reader_word(search->reader, arena + offset + NEXT_AFTER);
        } while (arena && arena != first && all->count < MAX_ARENAS &&
                 reader_word(search->reader, align_down(arena, HEAP_ALIGNMENT)) == arena);
        search->bins_offset = offset;
        if (arena == first)
            return true;
    }
    return false;
}

static bool is_mapped(struct target *target, struct range range)
{
    const target_mapping_list *mappings = target_mappings(target);
    size_t i = vector_count_starting_by(mappings, range.start);
    for (i -= i > 0; i < mappings->count && range_size(range) &&
                     range_contains(mappings->items[i].range, range.start);
         i++)
        range.start = mappings->items[i].range.end;
    return !range_size(range);
}

static bool add_run(struct search *search, struct range range, address_t top)
{
    range.start = align_up(range.start, CHUNK_ALIGNMENT);
    if (!range_size(range) || (top && !range_contains(range, top)) ||
        search->arenas->runs.count >= MAX_HEAPS || !is_mapped(search->reader->target, range))
        return false;
    vector_push(&search->arenas->runs, (struct chunk_run){range, top});
    return true;
}

static void count_mapped_chunks(struct search *search, address_t heap_start)
{
    struct reader *reader = search->reader;
    for (address_t at = search->data.start; at < search->data.end; at += WORD) {
        if (reader_word(reader, at) != heap_start)
            continue;
        for (address_t limit = at - FARTHEST_LIMIT; limit <= at - NEAREST_LIMIT; limit += 4) {
            if (reader_unsigned(reader, limit, 4) != MAPPED_LIMIT)
                continue;
            search->arenas->counts_mapped = true;
            search->arenas->mapped_count = reader_unsigned(reader, limit - 4, 4);
            search->arenas->mapped_bytes =
                reader_word(reader, align_up(limit + MAPPED_BYTES_AFTER, WORD));
            return;
        }
    }
}

static bool add_main_heap(struct search *search, address_t arena, address_t top,
                          uint64_t system_bytes)
{
    if (reader_unsigned(search->reader, arena + ARENA_FLAGS, 4) & IS_IN_PIECES) {
        search->arenas->unlisted_bytes = system_bytes;
        search->arenas->unlisted_top = top;
        return true;
    }
    address_t end = top + (reader_word(search->reader, top + CHUNK_SIZE_OFFSET) & ~CHUNK_FLAGS);
    count_mapped_chunks(search, end - system_bytes);
    return add_run(search, (struct range){end - system_bytes, end}, top);
}

// The oldest heap has the arena right after its header, which tells the size of every header.
static bool add_chained_heaps(struct search *search, address_t arena, address_t top)
{
    struct reader *reader = search->reader;
    address_t oldest = align_down(arena, HEAP_ALIGNMENT);
    for (address_t heap = align_down(top, HEAP_ALIGNMENT);;
         heap = reader_word(reader, heap + HEAP_PREVIOUS), top = 0) {
        uint64_t size = reader_word(reader, heap + HEAP_SIZE);
        address_t start =
            heap == oldest ? arena + search->bins_offset + END_AFTER : heap + (arena - oldest);
        if (heap % HEAP_ALIGNMENT || reader_word(reader, heap + HEAP_ARENA) != arena ||
            size > HEAP_ALIGNMENT || !add_run(search, (struct range){start, heap + size}, top))
            return false;
        if (heap == oldest)
            return true;
    }
}

static void add_arena(struct search *search, address_t arena)
{
    struct arenas *arenas = search->arenas;
    address_t bins = arena + search->bins_offset;
    address_t top = reader_word(search->reader, bins - TOP_BEFORE);
    uint64_t system_bytes = reader_word(search->reader, bins + SYSTEM_BYTES_AFTER);
    arenas->system_bytes += system_bytes;
    arenas->is_damaged |= !(arenas->count++ ? add_chained_heaps(search, arena, top)
                                            : add_main_heap(search, arena, top, system_bytes));
    for (size_t i = 0; search->bins_offset > FAST_BINS_BEFORE && i < FAST_BIN_COUNT; i++) {
        address_t first = reader_word(search->reader, bins - FAST_BINS_BEFORE + i * WORD);
        if (first)
            vector_push(&arenas->fast_chunks, first);
    }
}

static void drop_overlaps(struct arenas *arenas)
{
    size_t kept = 0;
    vector_sort(&arenas->runs, compare_leading_address);
    VECTOR_EACH(run, &arenas->runs)
        if (!kept || arenas->runs.items[kept - 1].range.end <= run->range.start)
            arenas->runs.items[kept++] = *run;
    arenas->is_damaged |= kept < arenas->runs.count;
    arenas->runs.count = kept;
}

static bool search_mapping(struct reader *reader, struct range data, struct arenas *arenas)
{
    struct search search = {
        reader, arenas, .data = {data.start, data.start + min_u64(range_size(data), MOST_DATA)}};
    address_t bins = data.start;
    while (bins < search.data.end && !are_bins(reader, bins))
        bins += WORD;
    // Another allocator may have taken over before this one got any memory.
    if (bins >= search.data.end || !reader_word(reader, bins + SYSTEM_BYTES_AFTER))
        return false;
    address_list all = {0};
    if (list_arenas(&search, bins, &all)) {
        VECTOR_EACH(arena, &all)
            add_arena(&search, *arena);
    } else {
        arenas->is_damaged = true;
    }
    vector_free(&all);
    drop_overlaps(arenas);
    return true;
}

static bool is_libc(const char *path)
{
    return text_matches("libc.so*", basename(path)) || text_matches("libc-2.*", basename(path));
}

bool arenas_find(struct reader *reader, struct arenas *arenas)
{
    const target_mapping_list *mappings = target_mappings(reader->target);
    const char *program = target_program(reader->target);
    bool has_libc = false;
    *arenas = (struct arenas){0};
    VECTOR_EACH(mapping, mappings)
        has_libc |= mapping->path && is_libc(mapping->path);
    // A static program has libc's data among its own.
    VECTOR_EACH(mapping, mappings)
        if (mapping->path && mapping->is_writable &&
            (has_libc ? is_libc(mapping->path) : program && !strcmp(mapping->path, program)) &&
            search_mapping(reader, mapping->range, arenas))
            return true;
    return false;
}

void arenas_free(struct arenas *arenas)
{
    vector_free(&arenas->runs);
    vector_free(&arenas->fast_chunks);
}
