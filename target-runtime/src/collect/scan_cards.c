/* Scans dirty cards in a pause. */
#include "target-runtime/src/collect/scan.h"

enum {
    BATCH = 2 * TENURE_CARDS_PER_BLOCK, /* cards, at least, unless they run out */
    LOOK_AHEAD = 6
};

TENURE_INLINE void scan_part(void *context, char *object, const char *low, const char *high)
{
    each_slot_within(object, low, high, scan_reference, context, NULL);
    if (UNLIKELY(descriptor_of(object)->has_special_slots))
        tenure_scan_special(*(struct scanner *)context, object, low, high);
}

static uint32_t compress(uintptr_t address)
{
    return (address - tenure_inline_state.reference_base) >> TENURE_REFERENCE_SHIFT;
}

/*
 * A bit for each word of the card that might refer to the nursery. Most objects on a dirty card do
 * not, and comparing every word costs less than asking their classes where the slots are. A tagged
 * value keeps the lower half of an address, give or take the lowest three bits.
 */
TENURE_INLINE uint64_t suspect_words(const char *card, bool compressed)
{
    uintptr_t first = tenure_heap.nursery.start;
    uintptr_t last = tenure_heap.nursery.end - 1;
    uint64_t suspects = arch_find_in_range(card, false, (uint32_t)first, (uint32_t)last);
    if (compressed)
        suspects |= arch_find_in_range(card, false, compress(first), compress(last)) |
                    arch_find_in_range(card, true, compress(first), compress(last));
    return suspects;
}

TENURE_INLINE char *first_suspect(struct card card, uint64_t suspects)
{
    return card.start + (size_t)__builtin_ctzl(suspects) * sizeof(tenure_word);
}

TENURE_INLINE void scan_suspects_in_block(struct scanner *scanner, struct card card,
                                          uint64_t suspects)
{
    const struct tenure_block *block = block_of(card.start);
    const char *end = card.start + TENURE_CARD_SIZE;
    while (suspects) {
        size_t index = slot_index(block, first_suspect(card, suspects));
        if (index >= block->slot_count)
            return;
        char *object = block_slot(block, index);
        if (slot_is_object(object))
            scan_part(scanner, object, card.start, end);
        const char *next = object + block->slot_size;
        if (next >= end)
            return;
        suspects &= UINT64_MAX << (size_t)(next - card.start) / sizeof(tenure_word);
    }
}

TENURE_INLINE void scan_suspects_in_large(struct scanner *scanner, struct card card,
                                          uint64_t suspects)
{
    char *object = card.large_object;
    const struct tenure_descriptor *descriptor = descriptor_of(object);
    const char *end = card.start + TENURE_CARD_SIZE;
    const char *elements = object + descriptor->api.base_size;
    if (descriptor->element_type != TENURE_REFERENCE || card.start < elements ||
        end > elements + tenure_length(object) * descriptor->api.element_size) {
        scan_part(scanner, object, card.start, end);
        return;
    }
    for (; suspects; suspects &= suspects - 1) {
        char *word = first_suspect(card, suspects);
        scan_reference(scanner, word);
        if (scanner->compressed)
            scan_reference(scanner, word + sizeof(tenure_half_word));
    }
}

TENURE_INLINE void scan_card(struct scanner scanner, struct card card)
{
    if (scanner.mode == TRACE_MAJOR) {
        each_marked_on_card(card, scan_part, &scanner);
        return;
    }
    uint64_t suspects = suspect_words(card.start, scanner.compressed);
    if (!card.large_object)
        scan_suspects_in_block(&scanner, card, suspects);
    else if (suspects)
        scan_suspects_in_large(&scanner, card, suspects);
}

/* Dirty cards are scattered, so each is fetched while those before it are scanned. */
TENURE_INLINE void scan_batch(struct scanner scanner, const struct card *cards, size_t count)
{
    for (size_t i = 0; i < count + LOOK_AHEAD; i++) {
        if (i < count)
            prefetch_card(cards[i]);
        if (i >= LOOK_AHEAD)
            scan_card(scanner, cards[i - LOOK_AHEAD]);
    }
}

static size_t take_batch(work_stack *stack, struct card *cards)
{
    size_t count = 0;
    struct card card = {0};
    while (count < BATCH && stack->count &&
           (stack->items[stack->count - 1] & WORK_KIND_MASK) == WORK_CARDS) {
        for (struct card_set set = card_set_of(stack->items[--stack->count]); set.members;) {
            card = card_at(take_first_card(&set), card);
            if (card.large_object || !is_large(card.start))
                cards[count++] = card;
        }
    }
    return count;
}

void tenure_scan_cards(struct tracer *tracer)
{
    struct card cards[BATCH + TENURE_CARDS_PER_BLOCK];
    size_t count = take_batch(&tracer->work, cards);
    size_t before = tracer->work.count;
    /* While marking is open, the marker deals with what these cards refer to among old objects. */
    bool major = tenure_tracing.mode == TRACE_MAJOR;
    if (major && tenure_heap.compressed)
        scan_batch((struct scanner){tracer, TRACE_MAJOR, true}, cards, count);
    else if (major)
        scan_batch((struct scanner){tracer, TRACE_MAJOR, false}, cards, count);
    else if (tenure_heap.compressed)
        scan_batch((struct scanner){tracer, TRACE_MINOR, true}, cards, count);
    else
        scan_batch((struct scanner){tracer, TRACE_MINOR, false}, cards, count);
    tenure_reverse_from(&tracer->work, before);
}
