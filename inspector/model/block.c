#include "inspector/model/block.h"

static bool any_mark(const struct block_format *format, const uint8_t *marks)
{
    for (uint32_t at = 0; at < format->size / OBJECT_ALIGNMENT / 8; at += sizeof(uint64_t))
        if (load_u64(marks + at))
            return true;
    return false;
}

bool block_read_inline_header(const struct heap *heap, size_t index, struct block *block)
{
    const struct block_format *format = &heap->block_format;
    const uint8_t *bytes = block->bytes;
    uint64_t slot_size = member_load(format->slot_size, bytes);
    uint64_t state = member_load(format->state, bytes);
    if (!slot_size || slot_size % OBJECT_ALIGNMENT ||
        slot_size > format->size - format->first_slot || state > 31) {
        block->damage = slot_size;
        return false;
    }
    block->links_start = heap->blocks.items[index];
    block->links_size = format->size;
    const uint8_t *marks = bytes + format->marks_offset;
    bool is_unswept = format->unswept_states >> state & 1;
    bool is_sweeping = format->sweeping_states >> state & 1;
    if (is_unswept || (is_sweeping && any_mark(format, marks)))
        block->marks = marks;
    block->header = (struct block_header){
        .slot_size = slot_size,
        .slots = (format->size - format->first_slot) / slot_size,
        .is_pinned = member_load(format->pinned, bytes) != 0,
        .has_references = member_load(format->has_references, bytes) != 0,
        .has_pinned = member_load(format->has_pinned, bytes) != 0,
        .is_to_space = member_load(format->is_to_space, bytes) != 0,
        .is_swept = !is_unswept && !is_sweeping,
    };
    if (block->header.is_swept)
        block->free_list = member_load(format->free_list, bytes);
    return true;
}

bool block_read_header(const struct heap *heap, size_t index, struct block *block)
{
    const struct block_format *format = &heap->block_format;
    if (!format->has_outside_headers)
        return block_read_inline_header(heap, index, block);
    struct outside_header header = heap->outside_headers.items[index];
    if (!header.slot_size || header.slot_size % OBJECT_ALIGNMENT ||
        header.slot_size > format->size - format->first_slot ||
        header.marks > heap->outside_marks.count / block_mark_words(format)) {
        block->damage = header.slot_size;
        return false;
    }
    block->links_start = heap->blocks.items[index];
    block->links_size = format->size;
    if (header.marks)
        block->marks = (const uint8_t *)(heap->outside_marks.items +
                                         (size_t)(header.marks - 1) * block_mark_words(format));
    block->mark_shift = format->mark_shift;
    block->may_hold_records = !(header.flags & OUTSIDE_HAS_ONLY_OBJECTS);
    block->header = (struct block_header){
        .slot_size = header.slot_size,
        .slots = (format->size - format->first_slot) / header.slot_size,
        .has_references = (header.flags & OUTSIDE_HAS_REFERENCES) != 0,
        .is_swept = (header.flags & OUTSIDE_IS_SWEPT) != 0,
    };
    return true;
}

struct range block_slot_around(const struct heap *heap, size_t index, address_t address)
{
    struct block block = {.address = heap->blocks.items[index]};
    if (!heap->block_format.has_outside_headers || !block_read_header(heap, index, &block))
        return (struct range){0};
    uint64_t first = heap->block_format.first_slot, size = block.header.slot_size;
    uint64_t slot = (address - block.address - first) / size, offset = first + slot * size;
    if (slot >= block.header.slots || !block_slot_is_marked(&block, offset))
        return (struct range){0};
    return (struct range){block.address + offset, block.address + offset + size};
}
