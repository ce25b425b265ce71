#include "inspector/analysis/spaces/residency.h"

#include "inspector/model/decoder.h"
#include "support/sort.h"

enum {
    KIND_STACKS = AREA_TABLES + 1,
    KIND_COUNT
};

static void add_pages(uint64_t page_size, range_list *ranges, struct range range)
{
    struct range pages = {align_down(range.start, page_size), align_up(range.end, page_size)};
    if (!range_size(range))
        return;
    if (ranges->count && ranges->items[ranges->count - 1].end == pages.start)
        ranges->items[ranges->count - 1].end = pages.end;
    else
        vector_push(ranges, pages);
}

// Only mapped memory is asked about, however much a damaged range claims.
static uint64_t measure(struct target *target, range_list *ranges)
{
    const target_mapping_list *mappings = target_mappings(target);
    uint64_t bytes = 0;
    ranges_merge(ranges);
    VECTOR_EACH(range, ranges) {
        size_t first = vector_count_starting_by(mappings, range->start);
        for (size_t i = first - (first > 0);
             i < mappings->count && mappings->items[i].range.start < range->end; i++) {
            struct range mapped = range_overlap(*range, mappings->items[i].range);
            bytes += range_size(mapped) ? target_resident_bytes(target, mapped) : 0;
        }
    }
    vector_free(ranges);
    return bytes;
}

static uint64_t accounted_for(const struct residency *residency)
{
    return residency_managed(residency) + residency->tables + residency->stacks + residency->files;
}

const struct residency *residency_measure(struct heap *heap)
{
    struct residency *residency = &heap->residency;
    if (residency->is_known)
        return residency;
    uint64_t page_size = heap->decoder->arch->page_size;
    range_list ranges[KIND_COUNT] = {0};
    add_pages(page_size, &ranges[AREA_NURSERY], heap->nursery.range);
    VECTOR_EACH(block, &heap->blocks)
        add_pages(page_size, &ranges[AREA_MAJOR],
                  (struct range){*block, *block + heap->block_format.size});
    VECTOR_EACH(large, &heap->large)
        add_pages(page_size, &ranges[AREA_LARGE],
                  (struct range){large->address, large->address + large->size});
    VECTOR_EACH(area, &heap->areas)
        add_pages(page_size, &ranges[area->kind], area->range);
    VECTOR_EACH(thread, &heap->threads)
        add_pages(page_size, &ranges[KIND_STACKS], thread->stack);

    struct target *target = heap->decoder->target;
    *residency = (struct residency){
        .is_known = true,
        .is_from_core = !target_is_live(target),
        .has_files = target_is_live(target),
        .total = target_total_resident_bytes(target),
        .spaces = {[SPACE_NURSERY] = measure(target, &ranges[AREA_NURSERY]),
                   [SPACE_MAJOR] = measure(target, &ranges[AREA_MAJOR]),
                   [SPACE_LARGE] = measure(target, &ranges[AREA_LARGE])},
        .tables = measure(target, &ranges[AREA_TABLES]),
        .stacks = measure(target, &ranges[KIND_STACKS]),
    };
    // A core has some files' pages whether or not they were in memory, and lacks the others.
    uint64_t files = min_u64(target_file_resident_bytes(target), residency->total);
    if (residency->has_files)
        residency->files = files;
    else
        residency->total -= files;
    // The kernel's total lags a little behind its page tables.
    residency->total = max_u64(residency->total, accounted_for(residency));
    return residency;
}

uint64_t residency_managed(const struct residency *residency)
{
    return residency->spaces[SPACE_NURSERY] + residency->spaces[SPACE_MAJOR] +
           residency->spaces[SPACE_LARGE];
}

uint64_t residency_native(const struct residency *residency)
{
    return excess(residency->total, accounted_for(residency));
}

uint64_t residency_native_like(const struct residency *residency, const struct residency *other)
{
    return residency_native(residency) + (residency_mixes_files(other) ? residency->files : 0);
}
