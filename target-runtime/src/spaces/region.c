#include "target-runtime/src/spaces/region.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "target-runtime/src/object.h"
#include "target-runtime/src/spaces/card_table.h"
#include "target-runtime/src/spaces/quarantine.h"

/* Extents grow by this much: a huge page where pages are 4 KiB, and whole pages everywhere. */
#define STEP (2 * MIB)
#define COMPRESSED_SPAN (32 * GIB)

/* Covers every page that the range touches. What is only reserved stays out of core files. */
static bool make_accessible(uintptr_t start, size_t size)
{
    size_t offset = start % tenure_page_size();
    start -= offset;
    size += offset;
    if (mprotect((void *)start, size, PROT_READ | PROT_WRITE))
        return false;
    madvise((void *)start, size, MADV_DODUMP);
    return true;
}

/* Twice the limit, since the two regions cannot use each other's holes. */
static size_t wanted_span(size_t nursery_room)
{
    size_t extra = nursery_room + (tenure_quarantine ? 2 * tenure_quarantine_span() : 0);
    size_t span = round_up(2 * tenure_heap.max_heap_size + extra, STEP) + 3 * STEP;
    /* Under a limit on address space, leave half to the host and to the collector's tables. */
    struct rlimit limit;
    if (!getrlimit(RLIMIT_AS, &limit))
        span = min_size(span, limit.rlim_cur / 2 / STEP * STEP);
    return min_size(span, tenure_heap.compressed ? COMPRESSED_SPAN - STEP : MAX_SPAN);
}

static uint8_t *reserve_table(size_t size)
{
    uint8_t *table = tenure_map(size, PROT_NONE);
    if (table)
        madvise(table, size, MADV_DONTDUMP);
    return table;
}

static bool reserve_cards(uintptr_t start, size_t span)
{
    struct tenure_cards *cards = &tenure_heap.cards;
    *cards = (struct tenure_cards){
        .bytes = reserve_table(span >> TENURE_CARD_SHIFT),
        .young_strips = reserve_table(span >> TENURE_STRIP_SHIFT),
        .unmarked_strips = reserve_table(span >> TENURE_STRIP_SHIFT),
        .origin = start,
        .mask = UINTPTR_MAX >> 1,
    };
    return cards->bytes && cards->young_strips && cards->unmarked_strips;
}

static bool make_cards_accessible(uintptr_t start, size_t size)
{
    char *first = (char *)start;
    return make_accessible((uintptr_t)card_byte(first), size >> TENURE_CARD_SHIFT) &&
           make_accessible((uintptr_t)young_strip_byte(first), size >> TENURE_STRIP_SHIFT) &&
           make_accessible((uintptr_t)unmarked_strip_byte(first), size >> TENURE_STRIP_SHIFT);
}

bool tenure_reserve_heap(size_t nursery_size, size_t nursery_room)
{
    size_t least = round_up(nursery_size, STEP) + 2 * STEP;
    size_t span = max_size(wanted_span(nursery_room), least);
    void *memory;
    /* A smaller heap is better than none. */
    while ((memory = mmap(NULL, span + STEP, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
                          -1, 0)) == MAP_FAILED) {
        span = round_up(span / 2, STEP);
        if (span < least)
            return tenure_fail("cannot reserve address space for the heap: %s", strerror(errno));
    }
    tenure_heap.reservation =
        (struct tenure_range){.start = (uintptr_t)memory, .end = (uintptr_t)memory + span + STEP};
    madvise(memory, span + STEP, MADV_DONTDUMP);

    uintptr_t start = round_up((uintptr_t)memory, STEP);
    if (!reserve_cards(start, span))
        return false;
    if (!make_accessible(start, nursery_size))
        return tenure_fail("no memory for a nursery of %zu bytes", nursery_size);
    tenure_heap.max_heap_size = min_size(tenure_heap.max_heap_size, span);
    tenure_heap.reference_base = start - STEP; /* so that no object's offset is 0 */
    tenure_heap.nursery.start = start;
    tenure_heap.nursery.end = start + nursery_size;
    tenure_heap.nursery.size = nursery_size;
    tenure_heap.nursery.committed_bytes = nursery_size;
    size_t unneeded = span - min_size(span, max_size(tenure_heap.max_heap_size, least) + 3 * STEP);
    if (tenure_quarantine) /* It is of more use than the last part of a vast limit. */
        unneeded = max_size(unneeded, (span - least) / 8);
    tenure_heap.major.extent.start =
        start + round_up(nursery_size + min_size(nursery_room, unneeded), STEP);
    tenure_heap.major.extent.end = tenure_heap.major.extent.start;
    tenure_heap.large.extent.start = start + span;
    tenure_heap.large.extent.end = start + span;
    return true;
}

bool tenure_extend_nursery(uintptr_t end)
{
    if (!make_accessible(tenure_heap.nursery.end, end - tenure_heap.nursery.end))
        return false;
    tenure_heap.nursery.end = end;
    return true;
}

void tenure_heap_use_huge_pages(void)
{
    const struct tenure_range *reservation = &tenure_heap.reservation;
    madvise((void *)reservation->start, reservation->end - reservation->start, MADV_HUGEPAGE);
}

void tenure_release_heap(void)
{
    const struct tenure_range *reservation = &tenure_heap.reservation;
    if (reservation->start)
        munmap((void *)reservation->start, reservation->end - reservation->start);
}

static bool test_bit(const region_bitmap *bitmap, size_t unit)
{
    return bitmap->items[unit / 64] >> unit % 64 & 1;
}

static void flip_bit(region_bitmap *bitmap, size_t unit)
{
    bitmap->items[unit / 64] ^= UINT64_C(1) << unit % 64;
}

static size_t unit_count(const struct region *region)
{
    return (region->extent->end - region->extent->start) / region->unit_size;
}

/* The lowest address of the run [first, first + units). */
static void *run_address(const struct region *region, size_t first, size_t units)
{
    return (void *)(region->downward ? region->extent->end - (first + units) * region->unit_size
                                     : region->extent->start + first * region->unit_size);
}

static size_t unit_at(const struct region *region, uintptr_t address)
{
    return (region->downward ? region->extent->end - 1 - address
                             : address - region->extent->start) /
           region->unit_size;
}

/* The run may reach past the extent's present end. */
static size_t find_run(const struct region *region, size_t first, size_t units)
{
    size_t count = unit_count(region);
    for (size_t unit = first; unit < count && unit - first < units; unit++) {
        if (region->used.items[unit / 64] == UINT64_MAX)
            unit |= 63;
        if (test_bit(&region->used, unit))
            first = unit + 1;
    }
    return first;
}

static bool extend(struct region *region, size_t units)
{
    if (units <= unit_count(region))
        return true;
    struct tenure_extent *extent = region->extent;
    size_t size = round_up((units - unit_count(region)) * region->unit_size, STEP);
    if (size > tenure_heap.large.extent.start - tenure_heap.major.extent.end)
        return false;
    /* Or each survivor and each allocation would ask the system again. */
    if (region->refused_size && size >= region->refused_size &&
        region->refused_in == tenure_heap.collection)
        return false;
    uintptr_t start = region->downward ? extent->start - size : extent->end;
    size_t words = (unit_count(region) + size / region->unit_size) / 64;
    if (!TABLE_RESERVE(region->used, words) || !TABLE_RESERVE(region->committed, words) ||
        !make_cards_accessible(start, size) || !make_accessible(start, size)) {
        region->refused_size = size;
        region->refused_in = tenure_heap.collection;
        return false;
    }
    if (region->downward)
        PUBLISH(extent->start, start);
    else
        PUBLISH(extent->end, start + size);
    return true;
}

static void commit_batch(struct region *region, size_t member)
{
    size_t first = member - member % region->batch;
    for (size_t unit = first; unit < first + region->batch; unit++) {
        if (!test_bit(&region->committed, unit)) {
            flip_bit(&region->committed, unit);
            region->extent->committed_bytes += region->unit_size;
        }
    }
}

static size_t bytes_below_limit(void)
{
    return tenure_heap.max_heap_size - used_bytes();
}

/* Uncommitted units read as zero already. The rest go in as few pieces as possible, for speed. */
static void zero_run(const struct region *region, size_t first, size_t units)
{
    for (size_t end = first + units; first < end; first++) {
        size_t start = first;
        while (first < end && test_bit(&region->committed, first))
            first++;
        memset(run_address(region, start, first - start), 0, (first - start) * region->unit_size);
    }
}

/* Under a quarantine the search goes on from the last run, and starts over only when it must. */
static size_t find_fresh_run(struct region *region, size_t units)
{
    size_t first = find_run(region, region->cursors[0], units);
    if (units > bytes_below_limit() / region->unit_size)
        return first;
    if (first * region->unit_size > 2 * region->extent->used_bytes + tenure_quarantine_span() / 2 ||
        !extend(region, first + units))
        first = find_run(region, 0, units);
    return first;
}

/* Free units that are still committed count for a control group, until a full collection. */
static bool would_overcommit(const struct region *region, size_t first, size_t units)
{
    size_t fresh = 0;
    for (size_t unit = first; unit < first + units; unit++)
        fresh += !test_bit(&region->committed, unit);
    return fresh &&
           committed_bytes() + fresh * region->unit_size > tenure_heap.max_heap_size + STEP;
}

static struct tenure_range range_of(const void *memory, size_t size)
{
    return (struct tenure_range){.start = (uintptr_t)memory, .end = (uintptr_t)memory + size};
}

static void *take_run(struct region *region, size_t first, size_t units, bool zeroed)
{
    if (units > bytes_below_limit() / region->unit_size || !extend(region, first + units) ||
        would_overcommit(region, first, units))
        return NULL;
    if (tenure_quarantine)
        tenure_quarantine_open(
            range_of(run_address(region, first, units), units * region->unit_size));
    if (zeroed)
        zero_run(region, first, units);
    for (size_t unit = first; unit < first + units; unit++) {
        if (!test_bit(&region->committed, unit))
            commit_batch(region, unit);
        flip_bit(&region->used, unit);
    }
    region->extent->used_bytes += units * region->unit_size;
    return run_address(region, first, units);
}

void *tenure_region_take(struct region *region, size_t units, bool zeroed)
{
    size_t log = tenure_quarantine ? 0 : min_size(63 - __builtin_clzl(units), REGION_CURSORS - 1);
    size_t *cursor = &region->cursors[log];
    size_t first =
        tenure_quarantine ? find_fresh_run(region, units) : find_run(region, *cursor, units);
    void *run = take_run(region, first, units, zeroed);
    /* A single unit's cursor moves anyway, or each survivor would search a full region in vain. */
    if (run || units == 1)
        *cursor = run ? first + units : first;
    return run;
}

void *tenure_region_take_in_lane(struct region *region, struct lane *lane, size_t length)
{
    if (tenure_quarantine)
        return tenure_region_take(region, 1, false);
    if (lane->next == lane->end || find_run(region, lane->next, 1) != lane->next) {
        region->cursors[0] = find_run(region, region->cursors[0], 1);
        lane->next = find_run(region, max_size(region->cursors[0], region->lanes_end), 1);
        lane->end = region->lanes_end = lane->next + length;
    }
    void *unit = take_run(region, lane->next, 1, false);
    if (!unit)
        return tenure_region_take(region, 1, false);
    lane->next++;
    return unit;
}

struct tenure_range tenure_region_commit_ahead(struct region *region, size_t spare, size_t step)
{
    struct tenure_extent *extent = region->extent;
    if (tenure_quarantine ||
        extent->committed_bytes - extent->used_bytes >= min_size(spare, bytes_below_limit()))
        return (struct tenure_range){0};
    size_t first = region->cursors[0];
    for (size_t count = unit_count(region); first < count && test_bit(&region->committed, first);)
        first++;
    if (!extend(region, first + 1))
        return (struct tenure_range){0};
    size_t end = first;
    do
        flip_bit(&region->committed, end++);
    while (end % region->batch && (end - first) * region->unit_size < step &&
           !test_bit(&region->committed, end));
    size_t size = (end - first) * region->unit_size;
    extent->committed_bytes += size;
    uintptr_t start = (uintptr_t)run_address(region, first, end - first);
    return (struct tenure_range){.start = start, .end = start + size};
}

static void uncommit(struct region *region, size_t first, size_t units)
{
    for (size_t unit = first; unit < first + units; unit++) {
        if (test_bit(&region->committed, unit)) {
            flip_bit(&region->committed, unit);
            region->extent->committed_bytes -= region->unit_size;
        }
    }
}

void tenure_region_free(struct region *region, void *memory, size_t units)
{
    for (size_t i = 0; i < units; i++)
        flip_bit(&region->used, unit_at(region, (uintptr_t)memory + i * region->unit_size));
    struct tenure_range range = range_of(memory, units * region->unit_size);
    region->extent->used_bytes -= units * region->unit_size;
    if (tenure_quarantine) {
        uncommit(region, unit_at(region, region->downward ? range.end - 1 : range.start), units);
        tenure_quarantine_close(range);
    }
}

bool tenure_region_in_use(const struct region *region, uintptr_t address)
{
    return address >= region->extent->start && address < region->extent->end &&
           test_bit(&region->used, unit_at(region, address));
}

static bool is_spare(const struct region *region, size_t first, size_t units)
{
    bool committed = false;
    for (size_t unit = first; unit < first + units; unit++) {
        if (test_bit(&region->used, unit))
            return false;
        committed |= test_bit(&region->committed, unit);
    }
    return committed;
}

/* From the far end, because allocation starts again from the near one. */
void tenure_region_trim(struct region *region, size_t spare)
{
    struct tenure_extent *extent = region->extent;
    if (tenure_quarantine)
        return;
    memset(region->cursors, 0, sizeof region->cursors);
    size_t target = extent->used_bytes + spare;
    /* The system takes back whole pages, and one may hold several units. */
    size_t step = max_size(tenure_page_size() / region->unit_size, 1);
    size_t unit = unit_count(region);
    while (unit && extent->committed_bytes > target) {
        size_t end = unit;
        while (unit && extent->committed_bytes > target && is_spare(region, unit - step, step)) {
            unit -= step;
            uncommit(region, unit, step);
        }
        if (unit == end) {
            unit -= step;
            continue;
        }
        void *run = run_address(region, unit, end - unit);
        size_t size = (end - unit) * region->unit_size;
        /* Locked pages cannot be dropped, but an uncommitted unit must read as zero. */
        if (madvise(run, size, MADV_DONTNEED))
            memset(run, 0, size);
    }
}
