// A block of equal slots as its decoder describes it: its header, and which slots hold objects.
#ifndef INSPECTOR_MODEL_BLOCK_H
#define INSPECTOR_MODEL_BLOCK_H

#include "inspector/model/heap.h"

struct block_header {
    uint32_t slot_size; // a multiple of OBJECT_ALIGNMENT; 0 if the header is damaged
    uint16_t slots;     // they start at block_format.first_slot, and end within the block
    bool is_pinned : 1, has_references : 1, has_pinned : 1, is_to_space : 1, is_swept : 1;
};

// Occupancy is a rule and not a list, so that finding one object need not look at every slot.
struct block {
    address_t address;
    const uint8_t *bytes;
    // A slot is free if its first word is 0, or a link to one of these addresses.
    address_t links_start;
    uint64_t links_size;
    // If set, a slot holds an object only if its bit is set too: that is
    // (slot - address) / OBJECT_ALIGNMENT >> mark_shift.
    const uint8_t *marks;
    uint32_t mark_shift;
    address_t free_list; // the first link of a list that stays within the block; 0 if there is none
    struct block_header header;
    bool may_hold_records; // a slot that is not free need not be an object
    uint64_t damage;       // the slot size that a damaged header states
};

// The read_block of a collector whose blocks start with their header, as block_format describes.
bool block_read_inline_header(const struct heap *heap, size_t index, struct block *block);
// The same for either sort of header.
bool block_read_header(const struct heap *heap, size_t index, struct block *block);

// For outside headers: the slot of a block that `address` lies in. Empty if that is past its slots,
// or the marks show it to be dead.
struct range block_slot_around(const struct heap *heap, size_t index, address_t address);

// The length of one bitmap of marks.
static inline uint32_t block_mark_words(const struct block_format *format)
{
    return format->size / OBJECT_ALIGNMENT / 64 >> format->mark_shift;
}

static inline bool block_slot_is_free(const struct block *block, uint32_t offset)
{
    uint64_t word = load_u64(block->bytes + offset);
    return !word || word - block->links_start < block->links_size;
}

static inline bool block_slot_is_marked(const struct block *block, uint32_t offset)
{
    uint32_t bit = offset / OBJECT_ALIGNMENT >> block->mark_shift;
    return !block->marks || (block->marks[bit / 8] >> (bit % 8) & 1);
}

// True of every object, but also of what only a walk can tell from one, such as damage.
static inline bool block_slot_has_object(const struct block *block, uint32_t offset)
{
    return !block_slot_is_free(block, offset) && block_slot_is_marked(block, offset);
}

#endif
