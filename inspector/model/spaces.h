// Where a collector keeps its objects, as plain data that one walker can follow.
#ifndef INSPECTOR_MODEL_SPACES_H
#define INSPECTOR_MODEL_SPACES_H

#include "inspector/model/tags.h"
#include "support/vector.h"
#include "symbols/member.h"

enum space {
    SPACE_NURSERY,
    SPACE_MAJOR,
    SPACE_LARGE,
    SPACE_COUNT
};

enum {
    OBJECT_ALIGNMENT = 8
};

struct object_format {
    uint64_t type_mask;     // the bits of the first word that name the type
    uint64_t forwarded_bit; // when set, those bits are the address of the object's copy
    // A reference of `reference_size` bytes is null if 0, else base + (value << shift).
    uint32_t reference_size, reference_shift;
    address_t reference_base;
    uint32_t nursery_padding; // bytes after each nursery object, fillers excepted
    uint32_t max_small_size;  // no object in the nursery or in a block is bigger
    struct tag_format values;
};

static inline __attribute__((always_inline)) address_t
load_reference(const struct object_format *format, const uint8_t *slot)
{
    uint64_t value = format->reference_size == sizeof(uint64_t) ? load_u64(slot) : load_u32(slot);
    return value ? format->reference_base + (value << format->reference_shift) : 0;
}

// A block is aligned to its size.
struct block_format {
    uint32_t size, first_slot;
    // A conservative root keeps an object even from the padding between its end and its slot's.
    bool pins_whole_slots;
    bool has_outside_headers; // see heap.outside_headers
    uint32_t mark_shift;      // one of their marks stands for OBJECT_ALIGNMENT << this many bytes

    // For block_read_inline_header alone, and all 0 if the headers lie elsewhere.
    uint32_t marks_offset;
    struct member slot_size, state, free_list;
    struct member pinned, has_references, has_pinned, is_to_space;
    // Sets of values of `state`, one bit each.
    uint32_t unswept_states;  // only marked slots hold objects
    uint32_t sweeping_states; // the same while any mark is left; the free list is being rebuilt
};

// What a header that lies outside its block said at the stop. A heap with such headers also keeps
// the collector's own records among its objects, and a free list may lead from block to block.
struct outside_header {
    // 0, or the number from 1 of the block's bitmap in heap.outside_marks. Only marked slots then
    // hold objects.
    uint32_t marks;
    uint16_t slot_size;
    uint16_t flags;
};

// Snapshots depend on these numbers.
enum outside_flag {
    OUTSIDE_HAS_REFERENCES = 1 << 0,
    OUTSIDE_IS_SWEPT = 1 << 1,
    OUTSIDE_HAS_ONLY_OBJECTS = 1 << 2, // so a slot that is neither free nor an object is damage
};

// The card of a slot is the byte at table + (((slot - origin) >> shift) & index_mask).
struct card_format {
    address_t table, origin;
    uint64_t index_mask;
    uint32_t shift;
};

struct tlab {
    struct range range;
    address_t next;
    int32_t tid;
};

struct nursery {
    struct range range;
    // What is left between the holes, ascending. Here a zero word is skipped and all else is an
    // object or a filler.
    range_list runs;
    range_list fragments; // free, and not yet handed to a thread
    VECTOR(struct tlab) tlabs;
    uint32_t min_fragment_size; // the collector wastes a smaller gap between pinned objects
    bool is_degraded;           // new objects go straight to the major heap for lack of room
};

struct large_object {
    address_t address;
    uint64_t size; // may include padding
};

enum card_table {
    CARD_TABLE,
    CARD_MOD_UNION
};

struct card {
    address_t address; // aligned to the card size
    enum card_table table;
};

#endif
