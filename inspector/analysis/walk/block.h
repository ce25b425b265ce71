// A major block's header, and which of its slots hold objects.
#ifndef INSPECTOR_ANALYSIS_WALK_BLOCK_H
#define INSPECTOR_ANALYSIS_WALK_BLOCK_H

#include "inspector/model/heap.h"

struct block_header {
    uint32_t slot_size; // 0 if the header is damaged
    uint16_t slots;
    bool is_pinned : 1, has_references : 1, has_pinned : 1, is_to_space : 1, is_swept : 1;
};

struct block {
    address_t address;
    const uint8_t *bytes;
    const uint8_t *marks; // NULL unless only marked slots hold objects
    uint32_t size;
    struct block_header header;
};

// False if the header makes no sense; the block then has no slots.
bool block_open(const struct block_format *format, address_t address, const uint8_t *bytes,
                struct block *block);

static inline bool block_slot_is_free(const struct block *block, uint32_t offset)
{
    uint64_t word = load_u64(block->bytes + offset);
    return !word || word - block->address < block->size;
}

static inline bool block_slot_has_object(const struct block *block, uint32_t offset)
{
    uint32_t bit = offset / OBJECT_ALIGNMENT;
    return !block_slot_is_free(block, offset) &&
           (!block->marks || (block->marks[bit / 8] >> (bit % 8) & 1));
}

#endif
