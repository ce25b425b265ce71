#include "inspector/decoder/common.h"
#include "inspector/decoder/errors.h"
#include "inspector/decoder/mono/sgen/internal.h"
#include "support/sort.h"

// The tags of an entry in the list of blocks.
enum {
    BLOCK_HAS_REFERENCES = 1,
    BLOCK_IS_BEING_CHECKED = 2,
};

enum {
    FIRST_SLOT_ALIGNMENT = 16,
};

static address_t untagged(uint64_t entry)
{
    return entry & ~(address_t)POINTER_TAG_MASK;
}

static uint32_t state_bit(int64_t state)
{
    return UINT32_C(1) << (state & 31);
}

uint32_t sgen_block_size(struct mono *mono)
{
    struct variable size = sgen_layout(mono)->space.block.size;
    return size.address ? peek_variable(mono, size) : SGEN_DEFAULT_BLOCK_SIZE;
}

static struct block_format read_block_format(struct mono *mono)
{
    const struct space_layout *layout = &sgen_layout(mono)->space;
    uint32_t size = sgen_block_size(mono);
    uint32_t marks_size = size / OBJECT_ALIGNMENT / 8;
    // Blocks stay in the marking state until the sweeper comes by.
    bool are_marks_final = (int64_t)peek_variable(mono, layout->block.sweep_state) >=
                           layout->block.first_state_after_marking;
    return (struct block_format){
        .size = size,
        .first_slot = align_up(layout->block.mark_words.offset + marks_size, FIRST_SLOT_ALIGNMENT),
        .marks_offset = layout->block.mark_words.offset,
        .slot_size = layout->block.obj_size,
        .state = layout->block.state,
        .free_list = layout->block.free_list,
        .pinned = layout->block.pinned,
        .has_references = layout->block.has_references,
        .has_pinned = layout->block.has_pinned,
        .is_to_space = layout->block.is_to_space,
        .unswept_states = state_bit(layout->block.checking) |
                          state_bit(layout->block.need_sweeping) |
                          (are_marks_final ? state_bit(layout->block.marking) : 0),
        .sweeping_states = state_bit(layout->block.sweeping),
        .pins_whole_slots = true,
    };
}

static void read_formats(struct mono *mono, struct heap *heap)
{
    bool has_canaries = peek_variable(mono, sgen_layout(mono)->space.nursery.canaries);
    heap->objects = (struct object_format){
        .type_mask = ~(uint64_t)POINTER_TAG_MASK,
        .forwarded_bit = SGEN_FORWARDED_BIT,
        .reference_size = WORD_SIZE,
        .nursery_padding = has_canaries ? SGEN_CANARY_SIZE : 0,
        .max_small_size = SGEN_MAX_SMALL_OBJECT_SIZE,
    };
    heap->block_format = read_block_format(mono);
    heap->card_format = (struct card_format){
        .table = peek_variable(mono, sgen_layout(mono)->collector.cards),
        .index_mask = SGEN_CARD_COUNT - 1,
        .shift = SGEN_CARD_SHIFT,
    };
}

struct range sgen_nursery_range(struct mono *mono)
{
    const struct space_layout *layout = &sgen_layout(mono)->space;
    address_t section = peek_variable(mono, layout->nursery.section);
    return (struct range){peek(mono, section, layout->nursery.data),
                          peek(mono, section, layout->nursery.end_data)};
}

static void read_fragments(struct mono *mono, struct heap *heap, struct variable allocator)
{
    const struct space_layout *layout = &sgen_layout(mono)->space;
    if (!allocator.address)
        return;
    address_list fragments = {0};
    address_t first = peek(mono, allocator.address, layout->nursery.region_head);
    require_whole(heap, mono_read_chain(mono, first, layout->nursery.next_in_order, &fragments),
                  "list of nursery fragments");
    VECTOR_EACH(fragment, &fragments) {
        struct range unused = {peek(mono, *fragment, layout->nursery.fragment_next),
                               peek(mono, *fragment, layout->nursery.fragment_end)};
        unused = range_overlap(unused, heap->nursery.range);
        if (range_size(unused))
            vector_push(&heap->nursery.fragments, unused);
    }
    vector_free(&fragments);
}

static void read_tlabs(struct mono *mono, struct heap *heap)
{
    const struct mutator_layout *layout = &sgen_layout(mono)->mutator;
    const target_thread_list *kernel_threads = target_threads(mono->base.target);
    mono_thread_list threads = {0};
    require_whole(heap, mono_list_threads(mono, &threads), "list of threads");
    VECTOR_EACH(thread, &threads) {
        struct tlab tlab = {
            .range = {peek(mono, thread->info, layout->tlab_start),
                      peek(mono, thread->info, layout->tlab_end)},
            .next = peek(mono, thread->info, layout->tlab_next),
            .tid = thread->index == NO_THREAD ? 0 : kernel_threads->items[thread->index].tid,
        };
        tlab.range = range_overlap(tlab.range, heap->nursery.range);
        if (range_size(tlab.range) && tlab.range.start <= tlab.next && tlab.next <= tlab.range.end)
            vector_push(&heap->nursery.tlabs, tlab);
    }
    vector_free(&threads);
}

// Free fragments still hold the objects of the last cycle, so the walk must not enter them.
static void read_nursery(struct mono *mono, struct heap *heap)
{
    struct nursery *nursery = &heap->nursery;
    nursery->min_fragment_size = SGEN_MAX_NURSERY_WASTE;
    nursery->is_degraded = peek_variable(mono, sgen_layout(mono)->collector.degraded_mode) != 0;
    read_fragments(mono, heap, sgen_layout(mono)->space.nursery.mutator_allocator);
    read_fragments(mono, heap, sgen_layout(mono)->space.nursery.collector_allocator);
    ranges_merge(&nursery->fragments);
    read_tlabs(mono, heap);

    range_list holes = {0};
    vector_append(&holes, &nursery->fragments);
    VECTOR_EACH(tlab, &nursery->tlabs)
        vector_push(&holes, (struct range){tlab->next, tlab->range.end});
    ranges_subtract(nursery->range, &holes, &nursery->runs);
    vector_free(&holes);
    heap->committed[SPACE_NURSERY] = range_size(nursery->range);
}

static void read_blocks(struct mono *mono, struct heap *heap)
{
    const struct space_layout *layout = &sgen_layout(mono)->space;
    address_list *blocks = &heap->blocks;
    require_whole(heap, sgen_read_array_list(mono, layout->block.list.address, blocks),
                  "list of major blocks");
    size_t kept = 0;
    VECTOR_EACH(entry, blocks) {
        address_t block = untagged(*entry);
        // The sweeper frees an empty block before it takes it off the list. Its first word, which
        // has the slot size, is then zero or a link to another block.
        bool is_freed =
            (*entry & BLOCK_IS_BEING_CHECKED) &&
            (peek(mono, block, layout->block.obj_size) & (heap->block_format.size - 1)) == 0;
        if (block && !is_freed)
            blocks->items[kept++] = block;
    }
    blocks->count = kept;
    // Such a block may also be in use again already, and so be listed twice.
    addresses_sort_unique(blocks);
    heap->committed[SPACE_MAJOR] =
        (blocks->count + peek_variable(mono, layout->block.empty_count)) * heap->block_format.size;
}

bool sgen_read_spaces(struct mono *mono, struct heap *heap, struct error *error)
{
    uint64_t faults = fault_count(mono);
    bool has_started = peek_variable(mono, sgen_layout(mono)->space.nursery.section) != 0;
    if (!has_started && fault_count(mono) == faults) {
        return error_raise(error, ERROR_MONO_NOT_STARTED,
                           "Mono is loaded, but has not set up its heap yet");
    }
    heap->nursery.range = sgen_nursery_range(mono);
    read_formats(mono, heap);
    if (fault_count(mono) != faults) {
        return error_raise(error, ERROR_MONO_STATE_UNREADABLE,
                           "the state of Mono's collector at " ADDRESS_FORMAT " cannot be read",
                           mono->base.reader->last_fault);
    }
    read_nursery(mono, heap);
    read_blocks(mono, heap);
    sgen_read_large_objects(mono, heap);
    return heap_validate_spaces(heap, error);
}

// Each header points at its table, or has none yet.
static address_list read_table_pointers(struct mono *mono, struct heap *heap,
                                        const address_list *headers, int64_t offset)
{
    address_list places = {0};
    VECTOR_EACH(header, headers)
        vector_push(&places, *header + offset);
    address_list tables = {memory_new(places.count, WORD_SIZE), places.count, places.count};
    require_whole(heap, target_gather(mono->base.target, &places, WORD_SIZE, tables.items),
                  "mod-union tables");
    vector_free(&places);
    return tables;
}

static void read_block_mod_unions(struct mono *mono, struct heap *heap)
{
    const struct space_layout *layout = &sgen_layout(mono)->space;
    address_list blocks = {0};
    sgen_read_array_list(mono, layout->block.list.address, &blocks);
    size_t kept = 0;
    VECTOR_EACH(entry, &blocks)
        if (*entry & BLOCK_HAS_REFERENCES)
            blocks.items[kept++] = untagged(*entry);
    blocks.count = kept;
    addresses_sort_unique(&blocks);
    address_list tables = read_table_pointers(mono, heap, &blocks, layout->block.mod_union.offset);
    kept = 0;
    for (size_t i = 0; i < blocks.count; i++) {
        blocks.items[kept] = blocks.items[i];
        tables.items[kept] = tables.items[i];
        kept += tables.items[i] != 0;
    }
    blocks.count = tables.count = kept;
    decoder_read_block_mod_unions(&mono->base, heap, &blocks, &tables);
    vector_free(&blocks);
    vector_free(&tables);
}

static void read_large_mod_unions(struct mono *mono, struct heap *heap)
{
    const struct space_layout *layout = &sgen_layout(mono)->space;
    address_list objects = {0};
    VECTOR_EACH(large, &heap->large)
        vector_push(&objects, large->address);
    address_list tables = read_table_pointers(
        mono, heap, &objects, (int64_t)layout->large.mod_union.offset - layout->large.data.offset);
    for (size_t i = 0; i < tables.count; i++) {
        struct large_object large = heap->large.items[i];
        decoder_read_mod_union(&mono->base, heap,
                               (struct range){large.address, large.address + large.size},
                               tables.items[i]);
    }
    vector_free(&objects);
    vector_free(&tables);
}

void sgen_read_cards(struct mono *mono, struct heap *heap)
{
    // These cost a read of each block's header, and say nothing once marking is over.
    if (heap->is_marking) {
        read_block_mod_unions(mono, heap);
        read_large_mod_unions(mono, heap);
    }
    decoder_read_cards(&mono->base, heap, 0);
}
