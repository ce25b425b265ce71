#include "target-runtime/src/spaces/cards.h"

enum {
    WINDOW = 4,
    WORDS_PER_GROUP = 8,
    CARDS_PER_GROUP = WORDS_PER_GROUP * sizeof(tenure_word)
};

static bool group_is_clean(const uint8_t *cards)
{
    uint64_t dirt = 0;
    for (size_t i = 0; i < WORDS_PER_GROUP; i++)
        dirt |= ((const tenure_word *)cards)[i];
    return !dirt;
}

/* Dirty cards are scattered, so each waits its turn in a window while its memory is fetched. */
struct card_window {
    void (*visit)(struct card card);
    struct card cards[WINDOW];
    size_t added;
};

static void add_card(struct card_window *window, struct card card)
{
    if (!card.large_object)
        __builtin_prefetch(block_of(card.start));
    for (size_t offset = 0; offset <= TENURE_CARD_SIZE; offset += CACHE_LINE_SIZE)
        __builtin_prefetch(card.start + offset);
    struct card *oldest = &window->cards[window->added++ % WINDOW];
    if (oldest->start)
        window->visit(*oldest);
    *oldest = card;
}

static void consume_group(char *start, bool large, struct card_window *window)
{
    tenure_word *words = (tenure_word *)card_byte(start);
    for (size_t i = 0; i < WORDS_PER_GROUP; i++) {
        uint64_t dirt = words[i];
        words[i] = 0;
        /* A dirty card is 1, so each has one bit. */
        for (; dirt && window; dirt &= dirt - 1) {
            size_t index = i * sizeof dirt + (size_t)__builtin_ctzl(dirt) / 8;
            struct card card = {.start = start + index * TENURE_CARD_SIZE};
            if (!large || (card.large_object = tenure_large_find((uintptr_t)card.start)))
                add_card(window, card);
        }
    }
}

/* Writes only to dirty groups, so the system need not back the rest of the table. */
static void consume_extent(struct tenure_extent extent, bool large, struct card_window *window)
{
    for (char *start = (char *)extent.start; start < (char *)extent.end;
         start += CARDS_PER_GROUP * TENURE_CARD_SIZE)
        if (!group_is_clean(card_byte(start)))
            consume_group(start, large, window);
}

void tenure_cards_consume(void (*visit)(struct card card))
{
    struct card_window window = {.visit = visit};
    consume_extent(tenure_heap.major.extent, false, &window);
    consume_extent(tenure_heap.large.extent, true, &window);
    for (size_t i = 0; i < min_size(window.added, WINDOW); i++)
        visit(window.cards[i]);
}

void tenure_cards_clear(void)
{
    consume_extent(tenure_heap.major.extent, false, NULL);
    consume_extent(tenure_heap.large.extent, true, NULL);
}
