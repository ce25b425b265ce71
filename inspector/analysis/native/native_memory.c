#include "inspector/analysis/native/native_memory.h"

#include "inspector/analysis/dotnet/native_fields.h"
#include "inspector/analysis/native/pointers.h"
#include "inspector/analysis/spaces/residency.h"
#include "inspector/model/decoder.h"
#include "support/group.h"
#include "support/parallel.h"
#include "support/sort.h"

#include <assert.h>

enum {
    // Malloc writes to both ends of a block, so only a longer one can have untouched pages.
    LEAST_MEASURED = 4 * PAGE_BYTES,
    // Pointers are followed through blocks up to this size, and so many bytes in all.
    LARGEST_FOLLOWED = 4096,
    MOST_FOLLOWED = 64 << 20,
    LEAST_ASSEMBLY = 2048,
    MOST_SHARING = 3, // objects that point at one block through one field, and may own it
    MOST_MISSES = 16, // in a row, among the blocks of one size
};

// What is known of a block.
struct mark {
    uint32_t owned;  // 1 + the index in native.owned of the block that leads to it; 0 if none does
    uint32_t parent; // the block that it was reached from
    uint8_t use;     // USE_COUNT for the collector's tables, which are not native memory
    bool is_direct;  // a field points at it
    bool is_shared;  // several owned blocks lead to it, so it belongs to none
};

struct survey {
    struct heap *heap;
    struct target *target;
    const struct malloc_heap *blocks;
    runtime_block_list runtime_blocks;
    struct mark *marks;
    struct native_tally kinds[USE_COUNT + 1];
};

static void add_range(range_list *ranges, struct range range)
{
    if (ranges->count && ranges->items[ranges->count - 1].end == range.start)
        ranges->items[ranges->count - 1].end = range.end;
    else
        vector_push(ranges, range);
}

// The collector's tables are left out, since they may be from malloc.
static range_list list_managed_ranges(const struct heap *heap)
{
    range_list ranges = {0};
    add_range(&ranges, heap->nursery.range);
    VECTOR_EACH(block, &heap->blocks)
        add_range(&ranges, (struct range){*block, *block + heap->block_format.size});
    VECTOR_EACH(large, &heap->large)
        add_range(&ranges, (struct range){align_down(large->address, PAGE_BYTES),
                                          align_up(large->address + large->size, PAGE_BYTES)});
    VECTOR_EACH(area, &heap->areas)
        if (area->kind != AREA_TABLES)
            add_range(&ranges, area->range);
    VECTOR_EACH(thread, &heap->threads)
        add_range(&ranges, thread->stack);
    return ranges;
}

bool native_read_blocks(struct heap_bytes *heap_bytes, struct malloc_heap *blocks,
                        struct error *error)
{
    range_list managed = list_managed_ranges(heap_bytes->heap);
    bool succeeded = malloc_heap_read(heap_bytes->target, &managed, blocks, error);
    vector_free(&managed);
    if (succeeded && blocks->is_walked && target_is_live(heap_bytes->target))
        native_pointers_prepare(heap_bytes, blocks);
    return succeeded;
}

static void mark_use(struct survey *survey, address_t address, unsigned use)
{
    const struct malloc_block *block = malloc_heap_find(survey->blocks, address);
    if (block)
        survey->marks[block - survey->blocks->blocks.items].use = use;
}

// They come first, since managed objects point into them too.
static void mark_runtime_blocks(struct survey *survey)
{
    struct heap *heap = survey->heap;
    VECTOR_EACH(block, &survey->runtime_blocks)
        mark_use(survey, block->address, block->use);
    VECTOR_EACH(area, &heap->areas)
        mark_use(survey, area->range.start, USE_COUNT);
}

typedef VECTOR(uint32_t) index_list;

// A block that many objects point at in the same way is freed by none of them. That is not
// so of arrays, since a list leaves a copy behind each time that it grows.
static void drop_borrowers(struct native_memory *native)
{
    struct native_pointer *pointers = native->pointers.items;
    uint32_t *uses = memory_new(native->fields.count + 1, sizeof *uses);
    size_t kept = 0;
    for (size_t first = 0, end; first < native->pointers.count; first = end) {
        for (end = first;
             end < native->pointers.count && pointers[end].block == pointers[first].block; end++)
            uses[pointers[end].field] = 0;
        for (size_t i = first; i < end; i++)
            uses[pointers[i].field]++;
        for (size_t i = first; i < end; i++)
            if (uses[pointers[i].field] <= MOST_SHARING ||
                native->fields.items[pointers[i].field].name[0] == '[')
                pointers[kept++] = pointers[i];
    }
    native->pointers.count = kept;
    free(uses);
}

static index_list list_owned_blocks(struct survey *survey)
{
    struct native_memory *native = &survey->heap->native;
    index_list owned = {0};
    size_t kept = 0;
    VECTOR_EACH(pointer, &native->pointers) {
        struct mark *mark = &survey->marks[pointer->block];
        if (mark->use != USE_MALLOC)
            continue;
        if (!mark->is_direct) {
            vector_push(&owned, pointer->block);
            vector_push(&native->owned, (struct owned_block){0});
            *mark = (struct mark){owned.count, pointer->block, .is_direct = true};
        }
        pointer->block = mark->owned - 1;
        native->pointers.items[kept++] = *pointer;
    }
    native->pointers.count = kept;
    return owned;
}

static void reach(struct survey *survey, uint32_t parent, address_t value, index_list *reached)
{
    const struct malloc_block *block =
        value % MALLOC_HEADER ? NULL : malloc_heap_find(survey->blocks, value);
    if (!block || value != block->address + MALLOC_HEADER)
        return;
    uint32_t index = block - survey->blocks->blocks.items, owned = survey->marks[parent].owned;
    struct mark *mark = &survey->marks[index];
    if (mark->use != USE_MALLOC || mark->is_direct)
        return;
    if (!mark->owned) {
        *mark = (struct mark){owned, .parent = parent};
        vector_push(reached, index);
    }
    mark->is_shared |= mark->owned != owned;
}

// A handle is often a small structure, and the memory is behind it. The process may have run on,
// but a word that leads to a block of the pause is still good evidence.
static void follow_pointers(struct survey *survey, index_list *reached)
{
    struct reader reader;
    uint64_t words[LARGEST_FOLLOWED / sizeof(uint64_t)], total = 0;
    reader_init(&reader, survey->target);
    for (size_t i = 0; i < reached->count && total < MOST_FOLLOWED; i++) {
        uint32_t index = reached->items[i];
        struct malloc_block block = survey->blocks->blocks.items[index];
        // Its last word lies in the next block's header.
        size_t size = block.size - sizeof *words;
        if (size > sizeof words ||
            !reader_bytes(&reader, block.address + MALLOC_HEADER, words, size))
            continue;
        total += size;
        for (size_t k = 0; k < size / sizeof *words; k++)
            reach(survey, index, words[k], reached);
    }
    reader_deinit(&reader);
    VECTOR_EACH(index, reached) {
        struct mark *mark = &survey->marks[*index];
        if (mark->is_shared || !survey->marks[mark->parent].owned)
            mark->owned = 0;
    }
}

// Before 6.0, Mono forgets the image of an assembly that is loaded again, and never frees it.
static void mark_lost_images(struct survey *survey)
{
    struct map misses = {0};
    for (size_t i = 0; i < survey->blocks->blocks.count; i++) {
        struct malloc_block block = survey->blocks->blocks.items[i];
        struct mark *mark = &survey->marks[i];
        if (block.size < LEAST_ASSEMBLY || mark->use != USE_MALLOC || mark->owned)
            continue;
        uint64_t *missed = map_at(&misses, block.size);
        uint8_t start[ASSEMBLY_MARK_SIZE] = {0};
        if (*missed < MOST_MISSES)
            target_read_touched(survey->target, block.address + MALLOC_HEADER, start, sizeof start);
        *missed = starts_assembly(start) ? 0 : *missed + 1;
        mark->use = *missed ? USE_MALLOC : USE_IMAGES;
    }
    map_free(&misses);
}

COMPARATOR(compare_sizes, struct native_size, DESCENDING(tally.bytes) || DESCENDING(size))

// Returns the resident bytes of the blocks that are in arenas.
static uint64_t tally_blocks(struct survey *survey)
{
    struct native_memory *native = &survey->heap->native;
    const range_list *arenas = &survey->blocks->arena_ranges;
    struct map all = {0}, unowned = {0};
    uint64_t in_arenas = 0;
    for (size_t i = 0, arena = 0; i < survey->blocks->blocks.count; i++) {
        struct malloc_block block = survey->blocks->blocks.items[i];
        const struct mark *mark = &survey->marks[i];
        struct native_tally tally = {1, block.size, block.size};
        if (block.size >= LEAST_MEASURED)
            tally.resident = target_resident_bytes(
                survey->target, (struct range){block.address, block.address + block.size});
        while (arena < arenas->count && arenas->items[arena].end <= block.address)
            arena++;
        if (arena < arenas->count && range_contains(arenas->items[arena], block.address))
            in_arenas += tally.resident;
        native_tally_add(&survey->kinds[mark->use], tally);
        if (mark->use != USE_MALLOC)
            continue;
        struct native_size *size = vector_group(&native->sizes, &all, block.size);
        size->size = block.size;
        native_tally_add(&size->tally, tally);
        if (mark->owned) {
            assert(native->owned.items);
            struct owned_block *owned = &native->owned.items[mark->owned - 1];
            native_tally_add(&owned->tally, tally);
            owned->indirect += mark->is_direct ? 0 : block.size;
        } else {
            size = vector_group(&native->unowned_sizes, &unowned, block.size);
            size->size = block.size;
            native_tally_add(&size->tally, tally);
        }
    }
    vector_sort(&native->sizes, compare_sizes);
    vector_sort(&native->unowned_sizes, compare_sizes);
    map_free(&all);
    map_free(&unowned);
    return in_arenas;
}

static bool survey_blocks(struct survey *survey, struct heap_bytes *heap_bytes,
                          const struct census *census, struct error *error)
{
    if (!native_pointers_find(heap_bytes, census, survey->blocks, error))
        return false;
    survey->marks = memory_new(survey->blocks->blocks.count, sizeof *survey->marks);
    mark_runtime_blocks(survey);
    drop_borrowers(&survey->heap->native);
    index_list reached = list_owned_blocks(survey);
    follow_pointers(survey, &reached);
    if (survey->runtime_blocks.count)
        mark_lost_images(survey);
    uint64_t used = tally_blocks(survey), resident = 0;
    VECTOR_EACH(range, &survey->blocks->arena_ranges)
        resident += target_resident_bytes(survey->target, *range);
    // What was not walked must not pass for free.
    uint64_t unused = survey->blocks->totals.free;
    survey->kinds[USE_FREE] =
        (struct native_tally){0, unused, min_u64(excess(resident, used), unused)};
    vector_free(&reached);
    free(survey->marks);
    return true;
}

// One library can make every stack executable.
static void measure_code(struct survey *survey)
{
    range_list managed = list_managed_ranges(survey->heap);
    ranges_merge(&managed);
    VECTOR_EACH(mapping, target_mappings(survey->target)) {
        size_t before = vector_count_starting_by(&managed, mapping->range.end - 1);
        if (!mapping->path && mapping->is_executable && mapping->is_writable &&
            (!before || managed.items[before - 1].end <= mapping->range.start))
            native_tally_add(
                &survey->kinds[USE_CODE],
                (struct native_tally){0, range_size(mapping->range),
                                      target_resident_bytes(survey->target, mapping->range)});
    }
    vector_free(&managed);
}

COMPARATOR(compare_kinds, struct native_kind_tally, DESCENDING(tally.resident) || ASCENDING(use))

static void list_kinds(struct survey *survey)
{
    const struct residency *residency = residency_measure(survey->heap);
    struct native_memory *native = &survey->heap->native;
    struct native_tally *kinds = survey->kinds;
    // Small blocks were taken to be resident, but may be swapped out, or all zeros in a core.
    uint64_t rest = residency_native(residency);
    for (unsigned use = USE_CODE + 1; use-- > 0;) {
        kinds[use].resident = min_u64(kinds[use].resident, rest);
        rest -= kinds[use].resident;
    }
    kinds[USE_OTHER].resident = rest;
    kinds[USE_FILES].resident = residency->files;
    VECTOR_EACH(mapping, target_mappings(survey->target))
        if (residency->has_files && mapping->path)
            kinds[USE_FILES].bytes += range_size(mapping->range);
    for (unsigned use = 0; use < USE_COUNT; use++)
        if (kinds[use].bytes || kinds[use].resident)
            vector_push(&native->kinds, (struct native_kind_tally){use, kinds[use]});
    vector_sort(&native->kinds, compare_kinds);
}

bool native_measure(struct heap_bytes *heap_bytes, const struct census *census,
                    const struct malloc_heap *blocks, struct error *error)
{
    struct heap *heap = heap_bytes->heap;
    struct survey survey = {heap, heap_bytes->target, .blocks = blocks};
    native_memory_free(&heap->native);
    heap->native = (struct native_memory){.allocator = blocks->allocator,
                                          .is_walked = blocks->is_walked,
                                          .damage = blocks->damage,
                                          .malloc = blocks->totals};
    if (heap->class_operations && heap->class_operations->read_native_memory)
        heap->class_operations->read_native_memory(heap->decoder, heap, &survey.runtime_blocks);
    bool succeeded = !blocks->is_walked || survey_blocks(&survey, heap_bytes, census, error);
    vector_free(&survey.runtime_blocks);
    if (!succeeded)
        return false;
    measure_code(&survey);
    list_kinds(&survey);
    heap->native.is_known = true;
    return true;
}

struct native_tally native_kind(const struct native_memory *native, enum native_use use)
{
    VECTOR_EACH(kind, &native->kinds)
        if (kind->use == use)
            return kind->tally;
    return (struct native_tally){0};
}

struct native_tally native_unowned(const struct native_memory *native)
{
    struct native_tally total = {0};
    VECTOR_EACH(size, &native->unowned_sizes)
        native_tally_add(&total, size->tally);
    return total;
}
