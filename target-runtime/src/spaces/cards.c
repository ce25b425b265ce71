#include "target-runtime/src/spaces/cards.h"

#include <string.h>

_Static_assert(SET_SIZE / TENURE_CARD_SIZE == sizeof(tenure_word), "a set's cards are one word");

static bool is_clean(const char *block)
{
    const tenure_word *cards = (tenure_word *)card_byte(block);
    uint64_t dirty = 0;
    for (size_t i = 0; i < TENURE_CARDS_PER_BLOCK / sizeof(tenure_word); i++)
        dirty |= cards[i];
    return !dirty;
}

/* Each byte is 0 or 1, and this multiplication gathers their low bits in the top one. */
static uint32_t bit_for_each(uint64_t bytes)
{
    return (uint32_t)(bytes * UINT64_C(0x0102040810204080) >> 56);
}

/* These write only to what is dirty, so the system need not back the rest of the tables. */

static uint32_t consume_strips(uint8_t *bytes)
{
    const tenure_word *words = (tenure_word *)bytes;
    uint32_t members = 0;
    for (size_t i = 0; i < STRIPS_PER_SET / sizeof *words; i++)
        members |= bit_for_each(words[i]) << i * sizeof *words;
    if (members)
        memset(bytes, 0, STRIPS_PER_SET);
    return members;
}

static void consume_set(char *start, bool was_marking, strip_visitor *visit)
{
    tenure_word *cards = (tenure_word *)card_byte(start);
    if (!*cards)
        return;
    *cards = 0;
    struct strip_set young = {start, consume_strips(young_strip_byte(start))};
    struct strip_set unmarked = {start,
                                 was_marking ? consume_strips(unmarked_strip_byte(start)) : 0};
    if (visit && young.members | unmarked.members)
        visit(young, unmarked);
}

/* The dirty blocks are listed a few at a time, so that their strips can be fetched meanwhile. */
static void consume_between(uintptr_t start, uintptr_t end, bool was_marking, strip_visitor *visit)
{
    enum {
        BATCH = 64
    };
    for (char *block = (char *)start; block < (char *)end;) {
        char *dirty[BATCH];
        size_t count = 0;
        for (; block < (char *)end && count < BATCH; block += TENURE_BLOCK_SIZE) {
            dirty[count] = block;
            count += !is_clean(block);
        }
        for (size_t i = 0; i < count; i++) {
            __builtin_prefetch(young_strip_byte(dirty[i]), 1);
            __builtin_prefetch(young_strip_byte(dirty[i]) + CACHE_LINE_SIZE, 1);
        }
        for (size_t i = 0; i < count; i++)
            for (size_t offset = 0; offset < TENURE_BLOCK_SIZE; offset += SET_SIZE)
                consume_set(dirty[i] + offset, was_marking, visit);
    }
}

/*
 * The thread that collects scans what is visited first, and its helpers the rest. A large table is
 * what a program is likeliest to read again, so it should stay in that thread's cache.
 */
void tenure_cards_consume(bool was_marking, strip_visitor *visit)
{
    consume_between(tenure_heap.large.extent.start, tenure_heap.large.extent.end, was_marking,
                    visit);
    consume_between(tenure_heap.major.extent.start, tenure_heap.major.extent.end, was_marking,
                    visit);
}

void tenure_cards_clean(struct tenure_block *block)
{
    consume_between((uintptr_t)block, (uintptr_t)block + TENURE_BLOCK_SIZE, true, NULL);
}
