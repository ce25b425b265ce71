#include "inspector/decoder/malloc/malloc_heap.h"

#include "inspector/decoder/malloc/arenas.h"
#include "inspector/model/limits.h"
#include "support/parallel.h"
#include "support/sort.h"

enum {
    PREVIOUS_IS_USED = 1,
    IS_MAPPED = 2,
    LEAST_CHUNK = 32,
    MOST_BARE_HEADERS = 3,
    LARGEST_FAST_CHUNK = 176,
    LINK_SHIFT = 12,
    WINDOW = 256 << 10,
    LARGE_CHUNK = 8 << 10, // after one, the next header is read alone
    LONGEST_SKIP = 1 << 30,
    CHUNKS_IN_FLIGHT = 2, // mapped and not yet counted by libc, or the reverse
};

struct walker {
    struct target *target;
    struct malloc_heap *heap;
    uint8_t *bytes;
    struct range window;
    struct range last_chunk; // that was sound
    uint64_t unfound_bytes;  // of a main arena that is in pieces
};

// NULL if it cannot be read. The read goes on up to `end` if that is near.
static const uint8_t *header_at(struct walker *walker, address_t chunk, address_t end)
{
    if (chunk < walker->window.start || chunk + CHUNK_HEADER > walker->window.end) {
        size_t size = min_u64(end - chunk, WINDOW);
        memset(walker->bytes, 0, size);
        size = target_read_touched(walker->target, chunk, walker->bytes, size);
        walker->window = (struct range){chunk, chunk + size};
        if (size < CHUNK_HEADER)
            return NULL;
    }
    return walker->bytes + (chunk - walker->window.start);
}

static bool add_block(struct malloc_heap *heap, struct malloc_block block)
{
    if (heap->blocks.count == MAX_LIST_LENGTH)
        return false;
    vector_push(&heap->blocks, block);
    return true;
}

// Whether a chunk is in use shows only in the next one. A run without the top chunk ends with a
// page, in a few bare headers.
static bool walk_run(struct walker *walker, const struct chunk_run *run)
{
    struct malloc_heap *heap = walker->heap;
    struct malloc_block last = {0};
    // Reading ahead pays only among small chunks, so it doubles for as long as they last.
    uint64_t ahead = 0;
    walker->last_chunk = (struct range){run->range.start, run->range.start};
    for (address_t at = run->range.start; run->range.end - at >= CHUNK_HEADER; at += last.size) {
        ahead =
            last.size >= LARGE_CHUNK ? 0 : min_u64(ahead + 2 * last.size + PAGE_BYTES / 8, WINDOW);
        const uint8_t *header =
            header_at(walker, at, at + min_u64(ahead + CHUNK_HEADER, run->range.end - at));
        if (!header)
            return false;
        uint64_t word = load_u64(header + CHUNK_SIZE_OFFSET), size = word & ~CHUNK_FLAGS;
        uint64_t rest_of_page = PAGE_BYTES - at % PAGE_BYTES;
        if ((word & IS_MAPPED) || size % CHUNK_ALIGNMENT || size > run->range.end - at ||
            (size < LEAST_CHUNK && rest_of_page > MOST_BARE_HEADERS * CHUNK_HEADER))
            return false;
        if (!(word & PREVIOUS_IS_USED))
            heap->totals.free += last.size;
        else if (last.size >= LEAST_CHUNK && !add_block(heap, last))
            return false;
        walker->last_chunk = (struct range){at, at + max_u64(size, CHUNK_HEADER)};
        if (at == run->top) {
            heap->totals.free += size;
            return true;
        }
        if (size < LEAST_CHUNK && (!size || rest_of_page == CHUNK_HEADER))
            return rest_of_page == CHUNK_HEADER;
        last = (struct malloc_block){at, size};
    }
    return false;
}

static struct malloc_block *block_at(struct malloc_heap *heap, address_t address)
{
    size_t count = vector_count_starting_by(&heap->blocks, address);
    return count && heap->blocks.items[count - 1].address == address
               ? &heap->blocks.items[count - 1]
               : NULL;
}

// To their neighbours, the chunks in a fast bin are in use. Some builds of any release mix each
// link with its own address.
static void drop_fast_chunks(struct reader *reader, const struct arenas *arenas,
                             struct malloc_heap *heap)
{
    VECTOR_EACH(first, &arenas->fast_chunks) {
        struct malloc_block *block = block_at(heap, *first);
        while (block && block->size && block->size <= LARGEST_FAST_CHUNK) {
            heap->totals.free += block->size;
            block->size = 0;
            address_t slot = block->address + CHUNK_HEADER, link = reader_word(reader, slot);
            block = block_at(heap, link ^ (slot >> LINK_SHIFT));
            block = block ? block : block_at(heap, link);
        }
    }
    vector_filter(block, &heap->blocks, block->size);
}

static bool has_all_mapped(const struct arenas *arenas, const struct malloc_heap *heap)
{
    return arenas->counts_mapped && heap->totals.mapped_count >= arenas->mapped_count &&
           heap->totals.mapped >= arenas->mapped_bytes;
}

// Reserved memory may be vast, so the steps over it grow.
static address_t skip_untouched(struct target *target, address_t at, address_t end)
{
    for (uint64_t step = WINDOW; at < end; step = min_u64(2 * step, LONGEST_SKIP)) {
        address_t next = at + min_u64(step, end - at);
        if (target_resident_bytes(target, (struct range){at, next}))
            break;
        at = next;
    }
    return at;
}

// Takes the piece of the main arena that may start `range`. Returns how far it has looked.
static address_t try_piece(struct walker *walker, struct range range, address_t top)
{
    struct malloc_heap *heap = walker->heap;
    uint64_t blocks = heap->blocks.count, free_bytes = heap->totals.free;
    bool is_sound = walk_run(walker, &(struct chunk_run){range, top});
    struct range piece = {range.start, walker->last_chunk.end};
    if (is_sound && range_size(piece) <= walker->unfound_bytes) {
        walker->unfound_bytes -= range_size(piece);
        vector_push(&heap->arena_ranges, piece);
        return piece.end;
    }
    heap->blocks.count = blocks;
    heap->totals.free = free_bytes;
    // Not past the last chunk, whose size may be any number.
    return max_u64(walker->last_chunk.start, range.start + 1);
}

// Mapped chunks are on no list, and the kernel joins neighbouring mappings. Each starts a page, as
// does each piece of a main arena.
static void find_mapped_chunks(struct walker *walker, const struct arenas *arenas,
                               struct range range, address_t mapping_end)
{
    struct malloc_heap *heap = walker->heap;
    uint64_t page = target_arch(walker->target)->page_size;
    bool expects_chunk = true;
    for (address_t at = align_up(range.start, page);
         range_contains(range, at) && !has_all_mapped(arenas, heap) && !progress_is_cancelled();) {
        if (!expects_chunk && !range_contains(walker->window, at))
            at = skip_untouched(walker->target, at, range.end);
        const uint8_t *header =
            at < range.end ? header_at(walker, at, expects_chunk ? at + CHUNK_HEADER : range.end)
                           : NULL;
        if (!header)
            return;
        uint64_t word = load_u64(header + CHUNK_SIZE_OFFSET), size = word - IS_MAPPED;
        if (walker->unfound_bytes && !load_u64(header) &&
            word % CHUNK_ALIGNMENT == PREVIOUS_IS_USED) {
            at = align_up(try_piece(walker, (struct range){at, mapping_end}, arenas->unlisted_top),
                          page);
            expects_chunk = true;
            continue;
        }
        expects_chunk = !load_u64(header) && size && size % page == 0 && size <= mapping_end - at &&
                        add_block(heap, (struct malloc_block){at, size});
        heap->totals.mapped_count += expects_chunk;
        heap->totals.mapped += expects_chunk ? size : 0;
        at += expects_chunk ? size : page;
    }
}

static void search_mappings(struct walker *walker, const struct arenas *arenas, range_list *foreign)
{
    struct malloc_heap *heap = walker->heap;
    range_list anonymous = {0}, rest = {0};
    VECTOR_EACH(mapping, target_mappings(walker->target))
        if (!mapping->path && mapping->is_writable && !mapping->is_executable &&
            !mapping->is_shared)
            vector_push(&anonymous, mapping->range);
    ranges_merge(&anonymous);
    vector_append(foreign, &heap->arena_ranges);
    ranges_subtract((struct range){0, UINT64_MAX}, foreign, &rest);
    address_t searched = 0;
    VECTOR_EACH(mapped, &anonymous) {
        size_t i = vector_count_starting_by(&rest, mapped->start);
        for (i -= i > 0; i < rest.count && rest.items[i].start < mapped->end; i++) {
            struct range range = range_overlap(*mapped, rest.items[i]);
            size_t known = heap->blocks.count;
            range.start = max_u64(range.start, searched);
            find_mapped_chunks(walker, arenas, range, mapped->end);
            // A block may have a thread's stack in it, and so end in a later range.
            if (heap->blocks.count > known)
                searched = heap->blocks.items[heap->blocks.count - 1].address +
                           heap->blocks.items[heap->blocks.count - 1].size;
        }
    }
    vector_free(&anonymous);
    vector_free(&rest);
    vector_sort_by_address(&heap->blocks);
    vector_sort_by_address(&heap->arena_ranges);
}

static bool walk(struct reader *reader, const struct arenas *arenas, range_list *foreign,
                 struct malloc_heap *heap, struct error *error)
{
    struct walker walker = {reader->target, heap, .bytes = memory_new(WINDOW, 1),
                            .unfound_bytes = arenas->unlisted_bytes};
    bool is_whole = !arenas->is_damaged;
    progress_begin("reading malloc's heap", arenas->runs.count);
    VECTOR_EACH(run, &arenas->runs) {
        is_whole &=
            progress_advance(1, NULL) && walk_run(&walker, run) && walker.last_chunk.end > run->top;
        vector_push(&heap->arena_ranges, run->range);
    }
    search_mappings(&walker, arenas, foreign);
    drop_fast_chunks(reader, arenas, heap);
    free(walker.bytes);
    heap->totals.arenas = arenas->count;
    heap->totals.used = excess(arenas->system_bytes, heap->totals.free);
    if (!is_whole || walker.unfound_bytes)
        heap->damage = "part of malloc's heap could not be read: it is damaged, or a thread was "
                       "changing it";
    else if (heap->totals.mapped_count + CHUNKS_IN_FLIGHT < arenas->mapped_count)
        heap->damage = "some of malloc's large blocks were not found";
    return progress_advance(0, error);
}

static const char *name_other_allocator(struct target *target)
{
    static const char *const NAMES[][2] = {
        {"libjemalloc*", "jemalloc"}, {"libtcmalloc*", "tcmalloc"},
        {"libmimalloc*", "mimalloc"}, {"libasan*", "AddressSanitizer"},
        {"ld-musl-*", "musl"},        {"libc.musl-*", "musl"},
    };
    VECTOR_EACH(mapping, target_mappings(target))
        for (size_t i = 0; mapping->path && i < COUNT_OF(NAMES); i++)
            if (text_matches(NAMES[i][0], basename(mapping->path)))
                return NAMES[i][1];
    return NULL;
}

bool malloc_heap_read(struct target *target, range_list *foreign, struct malloc_heap *heap,
                      struct error *error)
{
    struct reader reader;
    struct arenas arenas;
    reader_init(&reader, target);
    *heap = (struct malloc_heap){.is_walked = arenas_find(&reader, &arenas)};
    // Beside another allocator, glibc's still serves those who name it.
    heap->allocator = name_other_allocator(target);
    if (!heap->allocator && heap->is_walked)
        heap->allocator = "glibc";
    bool succeeded = !heap->is_walked || walk(&reader, &arenas, foreign, heap, error);
    arenas_free(&arenas);
    reader_deinit(&reader);
    return succeeded;
}

bool malloc_has_less(struct target *target, uint64_t bytes)
{
    struct reader reader;
    struct arenas arenas;
    reader_init(&reader, target);
    bool has_less = arenas_find(&reader, &arenas) && !name_other_allocator(target) &&
                    arenas.counts_mapped && arenas.system_bytes + arenas.mapped_bytes < bytes;
    arenas_free(&arenas);
    reader_deinit(&reader);
    return has_less;
}

void malloc_heap_free(struct malloc_heap *heap)
{
    vector_free(&heap->arena_ranges);
    vector_free(&heap->blocks);
}

const struct malloc_block *malloc_heap_find(const struct malloc_heap *heap, address_t address)
{
    if (!heap->blocks.count || address < heap->blocks.items[0].address)
        return NULL;
    const struct malloc_block *block = &heap->blocks.items[heap->blocks.count - 1];
    if (address < block->address)
        block = &heap->blocks.items[vector_count_starting_by(&heap->blocks, address) - 1];
    return address - block->address < block->size ? block : NULL;
}
