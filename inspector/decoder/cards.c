// Card tables. Distant addresses may share a card, so the way is always from objects to cards.
#include "inspector/decoder/common.h"
#include "support/sort.h"

enum {
    WINDOW_CARDS = 1 << 18,    // read at a time: one call serves many separate runs of blocks
    MOD_UNION_CARDS = 4096,    // likewise, of one large object
    MOD_UNION_BYTES = 1 << 21, // likewise, of blocks
    MAX_CARDS = 1 << 30,       // looked at; twice what MAX_BLOCKS needs
    MAX_DIRTY_CARDS = 1 << 24, // listed
};

struct card_window {
    void *bytes; // room for WINDOW_CARDS of each table
    struct range indices;
    address_t second_table; // or 0
    address_t last_read;    // in either table
};

static address_t card_address(const struct card_format *format, uint64_t number)
{
    return format->origin + (number << format->shift);
}

// The cards that `covered` touches, numbered from the origin as if the table never wrapped.
static struct range card_numbers(const struct card_format *format, struct range covered)
{
    if (!range_size(covered))
        return (struct range){0};
    return (struct range){(covered.start - format->origin) >> format->shift,
                          ((covered.end - 1 - format->origin) >> format->shift) + 1};
}

// `bytes` holds the cards of `numbers`. False once there are too many.
static bool add_dirty(struct heap *heap, const uint8_t *bytes, struct range numbers,
                      enum card_table table)
{
    size_t count = range_size(numbers);
    for (size_t i = 0; i < count; i++) {
        while (i + sizeof(uint64_t) < count && !load_u64(bytes + i))
            i += sizeof(uint64_t);
        if (!bytes[i])
            continue;
        if (heap->cards.count == MAX_DIRTY_CARDS) {
            heap_add_gap(heap, "only the first %d marked cards were read", MAX_DIRTY_CARDS);
            return false;
        }
        vector_push(&heap->cards,
                    (struct card){card_address(&heap->card_format, numbers.start + i), table});
    }
    return true;
}

static range_list old_card_numbers(const struct heap *heap)
{
    const struct card_format *format = &heap->card_format;
    range_list spans = {0};
    for (size_t i = 0; i < heap->blocks.count;) {
        struct range run = {heap->blocks.items[i], heap->blocks.items[i]};
        do
            run.end += heap->block_format.size;
        while (++i < heap->blocks.count && heap->blocks.items[i] == run.end);
        vector_push(&spans, card_numbers(format, run));
    }
    VECTOR_EACH(large, &heap->large) {
        struct range covered = {large->address, large->address + large->size};
        vector_push(&spans, card_numbers(format, covered));
    }
    ranges_merge(&spans);
    return spans;
}

static size_t read_table(struct decoder *decoder, struct card_window *window, address_t from,
                         void *bytes, size_t count)
{
    window->last_read = from;
    memset(bytes, 0, count);
    return target_read_touched(decoder->target, from, bytes, count);
}

// Returns how many of the window's `count` cards the second table has too.
static size_t merge_second_table(struct decoder *decoder, struct card_window *window,
                                 uint64_t index, size_t count)
{
    uint64_t *first = window->bytes, *second = first + WINDOW_CARDS / sizeof *first;
    count = read_table(decoder, window, window->second_table + index, second, count);
    for (size_t i = 0; i * sizeof *first < count; i++)
        first[i] |= second[i];
    return count;
}

// `wanted` holds the next card's number, and the end of the last span.
static void move_window(struct decoder *decoder, const struct card_format *format,
                        struct card_window *window, struct range wanted)
{
    uint64_t index = wanted.start & format->index_mask;
    size_t count = min_u64(range_size(wanted), WINDOW_CARDS);
    count = min_u64(count - 1, format->index_mask - index) + 1;
    count = read_table(decoder, window, format->table + index, window->bytes, count);
    if (count && window->second_table)
        count = merge_second_table(decoder, window, index, count);
    window->indices = (struct range){index, index + count};
}

static bool read_span(struct decoder *decoder, struct heap *heap, struct card_window *window,
                      struct range span, uint64_t last_end)
{
    const struct card_format *format = &heap->card_format;
    while (range_size(span)) {
        uint64_t index = span.start & format->index_mask;
        if (!range_contains(window->indices, index))
            move_window(decoder, format, window, (struct range){span.start, last_end});
        if (!range_size(window->indices)) {
            heap_add_gap(heap, "the card table cannot be read at " ADDRESS_FORMAT,
                         window->last_read);
            return true;
        }
        struct range piece = span;
        piece.end = span.start + min_u64(range_size(span), window->indices.end - index);
        const uint8_t *bytes = window->bytes;
        if (!add_dirty(heap, bytes + (index - window->indices.start), piece, CARD_TABLE))
            return false;
        span.start = piece.end;
    }
    return true;
}

COMPARATOR(compare_cards, struct card, ASCENDING(address) || ASCENDING(table))

void decoder_read_cards(struct decoder *decoder, struct heap *heap, address_t second_table)
{
    size_t mod_union_count = heap->cards.count;
    range_list spans = old_card_numbers(heap);
    struct card_window window = {.bytes = memory_new(WINDOW_CARDS, 2),
                                 .second_table = second_table};
    uint64_t total = 0;
    VECTOR_EACH(span, &spans) {
        total += range_size(*span);
        if (total > MAX_CARDS) {
            heap_add_gap(heap, "only the first %d cards were read", MAX_CARDS);
            break;
        }
        if (!read_span(decoder, heap, &window, *span, spans.items[spans.count - 1].end))
            break;
    }
    free(window.bytes);
    vector_free(&spans);
    if (mod_union_count)
        vector_sort(&heap->cards, compare_cards);
}

void decoder_read_mod_union(struct decoder *decoder, struct heap *heap, struct range covered,
                            address_t table)
{
    uint8_t bytes[MOD_UNION_CARDS];
    struct range numbers = card_numbers(&heap->card_format, covered);
    while (table && range_size(numbers)) {
        size_t count = min_u64(range_size(numbers), sizeof bytes);
        if (target_read(decoder->target, table, bytes, count) != count) {
            heap_add_gap(heap, "the mod-union cards of " ADDRESS_FORMAT " cannot be read",
                         covered.start);
            return;
        }
        struct range piece = {numbers.start, numbers.start + count};
        if (!add_dirty(heap, bytes, piece, CARD_MOD_UNION))
            return;
        numbers.start += count;
        table += count;
    }
}

void decoder_read_block_mod_unions(struct decoder *decoder, struct heap *heap,
                                   const address_list *blocks, const address_list *tables)
{
    uint32_t block_size = heap->block_format.size;
    size_t size = max_u64(1, block_size >> heap->card_format.shift);
    bool has_room = true;
    for (size_t first = 0, count; has_room && first < tables->count; first += count) {
        count = min_u64(tables->count - first, MOD_UNION_BYTES / size);
        uint8_t *bytes = memory_new(count, size);
        if (!target_gather(decoder->target, &(address_list){tables->items + first, count, 0}, size,
                           bytes))
            heap_add_gap(heap, "the mod-union cards of some blocks cannot be read");
        for (size_t i = 0; has_room && i < count; i++) {
            uint64_t card =
                (blocks->items[first + i] - heap->card_format.origin) >> heap->card_format.shift;
            has_room = add_dirty(heap, bytes + i * size, (struct range){card, card + size},
                                 CARD_MOD_UNION);
        }
        free(bytes);
    }
}
