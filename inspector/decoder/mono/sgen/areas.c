#include "inspector/decoder/mono/sgen/internal.h"
#include "support/sort.h"

enum {
    EMPTY_BLOCKS_IN_PAUSE = 1024
};

static void add_area(struct heap *heap, address_t start, uint64_t size, enum area_kind kind)
{
    if (start && size)
        vector_push(&heap->areas, (struct area){{start, start + size}, kind});
}

static void read_empty_blocks(struct mono *mono, struct heap *heap, uint64_t limit)
{
    struct empty_blocks *list = &sgen_of(mono)->empty_blocks;
    const struct member link = {.size = WORD_SIZE, .exists = true};
    uint32_t size = heap->block_format.size;
    struct map seen = {0};
    for (; list->left && limit; list->left--, limit--) {
        address_t block = list->next;
        // A block that was reused since the pause starts with a header, which is no aligned link.
        if (!block || block % size || !map_add(&seen, block) ||
            !peek_uncached(mono, block, link, &list->next))
            break;
        add_area(heap, block, size, AREA_MAJOR);
    }
    map_free(&seen);
}

// Large objects up to about a megabyte are cut from shared sections.
static void add_section_rest(struct heap *heap, address_t start)
{
    struct range section = {start, start + SGEN_LOS_SECTION_SIZE};
    address_t next = start;
    for (size_t i = vector_count_starting_by(&heap->large, start);
         i < heap->large.count && range_contains(section, heap->large.items[i].address); i++) {
        const struct large_object *large = &heap->large.items[i];
        add_area(heap, next, range_size((struct range){next, large->address}), AREA_LARGE);
        next = large->address + large->size;
    }
    add_area(heap, next, range_size((struct range){next, section.end}), AREA_LARGE);
}

static void read_large_sections(struct mono *mono, struct heap *heap)
{
    const struct space_layout *layout = &sgen_layout(mono)->space;
    address_list sections = {0};
    require_whole(heap,
                  mono_read_chain(mono, peek_variable(mono, layout->large.sections),
                                  layout->large.next_section, &sections),
                  "list of large-object sections");
    addresses_sort_unique(&sections);
    VECTOR_EACH(section, &sections)
        if (*section % SGEN_LOS_SECTION_SIZE == 0)
            add_section_rest(heap, *section);
    vector_free(&sections);
}

void sgen_read_areas(struct mono *mono, struct heap *heap)
{
    const struct sgen_layout *layout = sgen_layout(mono);
    add_area(heap, heap->card_format.table, SGEN_CARD_COUNT, AREA_TABLES);
    add_area(heap, peek_variable(mono, layout->collector.shadow_cards), SGEN_CARD_COUNT,
             AREA_TABLES);
    // A dynamic nursery uses only the start of its reservation.
    struct range reserve = {heap->nursery.range.end,
                            peek_variable(mono, layout->space.nursery.reserved_end)};
    if (range_size(reserve) <= MAX_NURSERY_SIZE)
        add_area(heap, reserve.start, range_size(reserve), AREA_NURSERY);
    read_large_sections(mono, heap);
    sgen_of(mono)->empty_blocks =
        (struct empty_blocks){peek_variable(mono, layout->space.block.empty),
                              peek_variable(mono, layout->space.block.empty_count)};
    read_empty_blocks(mono, heap, EMPTY_BLOCKS_IN_PAUSE);
}

void sgen_finish_areas(struct mono *mono, struct heap *heap)
{
    read_empty_blocks(mono, heap, MAX_BLOCKS);
    sgen_of(mono)->empty_blocks.left = 0;
}
