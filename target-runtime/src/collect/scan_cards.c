/* Scans dirty cards in a pause. */
#include "target-runtime/src/collect/scan.h"

enum {
    BATCH = 32,    /* strips, at least, unless they run out */
    LOOK_AHEAD = 8 /* sets */
};

TENURE_INLINE void scan_part(void *context, char *object, const char *low, const char *high)
{
    const struct scanner *scanner = context;
    const struct tenure_descriptor *descriptor = descriptor_of(object);
    for (size_t i = 0; i < descriptor->reference_count; i++) {
        char *slot = object + descriptor->reference_offsets[i];
        if (slot >= low && slot < high)
            scan_reference(context, slot);
    }
    if (descriptor->has_more_slots)
        tenure_scan_further_part(scanner->tracer, scanner->mode, object, low, high);
}

static uint32_t compress(uintptr_t address)
{
    return (address - tenure_inline_state.reference_base) >> TENURE_REFERENCE_SHIFT;
}

/*
 * A bit for each word of the strip that might refer to the nursery. Most objects on a dirty strip
 * do not, and comparing every word costs less than asking their classes where the slots are. A
 * tagged value keeps the lower half of an address, give or take the lowest three bits.
 */
TENURE_INLINE uint32_t maybe_young_words(const char *strip, bool compressed)
{
    uintptr_t first = tenure_heap.nursery.start;
    uintptr_t last = tenure_heap.nursery.end - 1;
    uint32_t candidates = arch_find_in_range(strip, false, (uint32_t)first, (uint32_t)last);
    if (compressed)
        candidates |= arch_find_in_range(strip, false, compress(first), compress(last)) |
                      arch_find_in_range(strip, true, compress(first), compress(last));
    return candidates;
}

TENURE_INLINE char *first_candidate(char *strip, uint32_t candidates)
{
    return strip + (size_t)__builtin_ctz(candidates) * sizeof(tenure_word);
}

/* `halves` has a bit for each half of the word at which a reference starts. */
TENURE_INLINE void scan_word(struct scanner *scanner, char *word, uint64_t halves)
{
    if (halves & 1)
        scan_reference(scanner, word);
    if (scanner->compressed && halves & 2)
        scan_reference(scanner, word + sizeof(tenure_half_word));
}

TENURE_INLINE void scan_strip_in_block(struct scanner *scanner, char *strip)
{
    const struct tenure_block *block = block_of(strip);
    const char *end = strip + TENURE_STRIP_SIZE;
    for (uint32_t candidates = maybe_young_words(strip, scanner->compressed); candidates;) {
        char *word = first_candidate(strip, candidates);
        size_t index = slot_index(block, word);
        if (index >= block->slot_count)
            return;
        char *object = block_slot(block, index);
        if (slot_is_object(object)) {
            uint64_t map = descriptor_of(object)->reference_map;
            size_t offset = (size_t)(word - object);
            if (map && offset < MAX_MAPPED_SIZE) {
                scan_word(scanner, word, map >> offset / sizeof(tenure_half_word));
                candidates &= candidates - 1;
                continue;
            }
            scan_part(scanner, object, strip, end);
        }
        const char *next = object + block->slot_size;
        if (next >= end)
            return;
        candidates &= UINT32_MAX << (size_t)(next - strip) / sizeof(tenure_word);
    }
}

TENURE_INLINE void scan_strips_in_large(struct scanner *scanner, struct strip_set set, char *object)
{
    const struct tenure_descriptor *descriptor = descriptor_of(object);
    const char *elements = object + descriptor->api.base_size;
    bool is_all_references =
        descriptor->element_type == TENURE_REFERENCE && set.start >= elements &&
        set.start + SET_SIZE <= elements + tenure_length(object) * descriptor->api.element_size;
    while (set.members) {
        char *strip = take_first_strip(&set);
        uint32_t candidates = maybe_young_words(strip, scanner->compressed);
        if (is_all_references) {
            for (; candidates; candidates &= candidates - 1)
                scan_word(scanner, first_candidate(strip, candidates), 3);
        } else if (candidates) {
            scan_part(scanner, object, strip, strip + TENURE_STRIP_SIZE);
        }
    }
}

TENURE_INLINE void scan_strips(struct scanner scanner, struct strip_set set, char *large_owner)
{
    if (scanner.mode == TRACE_MAJOR)
        each_marked_on_strips(set, large_owner, scan_part, &scanner);
    else if (large_owner)
        scan_strips_in_large(&scanner, set, large_owner);
    else
        while (set.members)
            scan_strip_in_block(&scanner, take_first_strip(&set));
}

static bool is_strip_set(uintptr_t item)
{
    return (item & WORK_KIND_MASK) == WORK_STRIPS;
}

/* The sets to scan now, followed by those that the next batch will start with. */
struct batch {
    size_t count;
    size_t known;
    uintptr_t items[BATCH + LOOK_AHEAD];
};

static void take_batch(work_stack *stack, struct batch *batch)
{
    size_t top = stack->count;
    size_t count = 0;
    for (size_t strips = 0; strips < BATCH && top && is_strip_set(stack->items[top - 1]);) {
        batch->items[count] = stack->items[--top];
        strips += strip_count(strip_set_of(batch->items[count++]));
    }
    stack->count = top;
    batch->count = count;
    while (count < batch->count + LOOK_AHEAD && top && is_strip_set(stack->items[top - 1]))
        batch->items[count++] = stack->items[--top];
    batch->known = count;
}

/* Dirty strips are scattered, so each set is fetched while those before it are scanned. */
TENURE_INLINE void scan_batch(struct scanner scanner, const struct batch *batch)
{
    char *large_owner = NULL;
    for (size_t i = 0; i < batch->count; i++) {
        if (i + LOOK_AHEAD < batch->known) {
            struct strip_set next = strip_set_of(batch->items[i + LOOK_AHEAD]);
            __builtin_prefetch(block_of(next.start));
            prefetch_strips(next);
        }
        struct strip_set set = strip_set_of(batch->items[i]);
        large_owner = find_large_owner(&set, large_owner);
        scan_strips(scanner, set, large_owner);
    }
}

void tenure_scan_cards(struct tracer *tracer)
{
    struct batch batch;
    take_batch(&tracer->work, &batch);
    size_t before = tracer->work.count;
    /* While marking is open, the marker deals with what these cards refer to among old objects. */
    bool major = tenure_tracing.mode == TRACE_MAJOR;
    if (major && tenure_heap.compressed)
        scan_batch((struct scanner){tracer, TRACE_MAJOR, true}, &batch);
    else if (major)
        scan_batch((struct scanner){tracer, TRACE_MAJOR, false}, &batch);
    else if (tenure_heap.compressed)
        scan_batch((struct scanner){tracer, TRACE_MINOR, true}, &batch);
    else
        scan_batch((struct scanner){tracer, TRACE_MINOR, false}, &batch);
    reverse_from(&tracer->work, before);
}
