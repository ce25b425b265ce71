// Going through the objects of the heap, one region at a time.
#ifndef INSPECTOR_ANALYSIS_WALK_WALK_H
#define INSPECTOR_ANALYSIS_WALK_WALK_H

#include "inspector/analysis/walk/heap_bytes.h"
#include "inspector/model/block.h"

enum {
    TYPE_CACHE_BITS = 10
};

// Regions are numbered: the nursery, then each block, then each large object.
static inline size_t heap_region_count(const struct heap *heap)
{
    return 1 + heap->blocks.count + heap->large.count;
}

static inline size_t heap_region_of(const struct heap *heap, enum space space, size_t index)
{
    return space == SPACE_NURSERY ? 0 : 1 + index + (space == SPACE_LARGE ? heap->blocks.count : 0);
}

struct walk {
    struct heap_bytes *heap_bytes;
    const struct heap *heap;
    unsigned worker;
    enum space space;
    size_t index; // of the block or large object

    struct block block;
    uint32_t slot, slots_end; // offsets in the block

    size_t run; // in the nursery; for a large object, whether it was given
    address_t at;
    struct range window;
    const uint8_t *window_bytes;
    uint8_t *scratch;       // if set, what heap_bytes does not keep is streamed through it
    bool needs_no_bytes;    // so a large object may be taken from what was prefetched
    size_t next_prefetched; // where the next large object is likely to be in that list

    struct {
        address_t key;
        struct heap_type *type;
    } types[1 << TYPE_CACHE_BITS];
    struct guest_cache guests;
};

struct walk *walk_create(struct heap_bytes *heap_bytes);
void walk_destroy(struct walk *walk);
void walk_enter(struct walk *walk, enum space space, size_t index);
// The same, by the region's number.
void walk_enter_region(struct walk *walk, size_t region);

// A walk that reads each region into a buffer of its own, unless heap_bytes has it or keeps it.
struct walk *walk_create_streaming(struct heap_bytes *heap_bytes, struct error *error);
void walk_enter_streaming(struct walk *walk, enum space space, size_t index);

typedef void region_visitor(void *context, struct walk *walk);

// Enters every region once, on all cores. False if cancelled.
bool walk_heap(struct heap_bytes *heap_bytes, region_visitor *visit, void *context,
               struct error *error);
// The same for a visitor that needs only addresses, types and sizes: an object may come without
// its bytes, which can save a system call for each large one.
bool walk_heap_sizes(struct heap_bytes *heap_bytes, region_visitor *visit, void *context,
                     struct error *error);

bool walk_next_outside_blocks(struct walk *walk, struct object *object);

static ALWAYS_INLINE size_t type_cache_line(address_t key)
{
    return key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - TYPE_CACHE_BITS);
}

static ALWAYS_INLINE struct heap_type *walk_type_of(struct walk *walk, address_t key)
{
    size_t line = type_cache_line(key);
    if (walk->types[line].key != key) {
        walk->types[line].key = key;
        walk->types[line].type = heap_type_of(walk->heap_bytes->heap, key);
    }
    return walk->types[line].type;
}

// Completes an object whose address and bytes are set, and that has `room` bytes to lie in. False
// if it was copied elsewhere by a collection under way, or is damaged.
static ALWAYS_INLINE bool walk_decode(struct walk *walk, struct object *object, uint64_t room)
{
    const struct object_format *format = &walk->heap->objects;
    uint64_t word = load_u64(object->bytes);
    if ((word & format->forwarded_bit) && walk->heap->is_collecting)
        return false;
    struct heap_type *type = object->type = walk_type_of(walk, word & format->type_mask);
    if (!type) {
        heap_bytes_note_damage(walk->heap_bytes,
                               (struct damage){object->address, DAMAGE_TYPE, word, NULL});
        return false;
    }
    uint64_t size = type->layout.base_size;
    if (size <= room)
        size = layout_size(&type->layout, object->bytes);
    object->size = size;
    if (size > room)
        heap_bytes_note_damage(walk->heap_bytes,
                               (struct damage){object->address, DAMAGE_SIZE, size, type});
    else if (__builtin_expect(type->layout.name_path != NULL, 0))
        object->type = guest_type_of(walk->heap_bytes, &walk->guests, object);
    return size <= room;
}

// A walk's place in its region, as a local that the compiler can keep in registers. Loops over
// the whole heap use one; the walk itself does not move meanwhile.
struct cursor {
    struct walk *walk;
    struct block block;
    uint32_t slot, slots_end;
    // Neighbours mostly share a type, and then need no look-up, unless a field names each one.
    uint64_t word;
    struct heap_type *type;
};

static ALWAYS_INLINE struct cursor walk_cursor(struct walk *walk)
{
    return (struct cursor){walk, walk->block, walk->slot, walk->slots_end, 0, NULL};
}

// Out of line, and through a copy, so that the caller's object can stay in registers too.
bool walk_decode_in_block(struct walk *walk, uint32_t offset, struct object *object);

// Types may take turns in a block. An object that is alone in one is left to the full check.
static ALWAYS_INLINE void cursor_recall_type(struct cursor *cursor, uint64_t word)
{
    const struct block_header *header = &cursor->block.header;
    size_t line = type_cache_line(word);
    struct heap_type *type = cursor->walk->types[line].type;
    if (cursor->walk->types[line].key == word && type && !type->layout.name_path &&
        type->layout.base_size <= header->slot_size && header->slots > 1) {
        cursor->word = word;
        cursor->type = type;
    }
}

// The next object of the region, by ascending address.
static ALWAYS_INLINE bool cursor_next(struct cursor *cursor, struct object *object)
{
    const struct block *block = &cursor->block;
    uint32_t slot_size = block->header.slot_size;
    struct object found;
    while (cursor->slot < cursor->slots_end) {
        uint32_t offset = cursor->slot;
        cursor->slot += slot_size;
        if (!block_slot_has_object(block, offset))
            continue;
        const uint8_t *bytes = block->bytes + offset;
        if (__builtin_expect(load_u64(bytes) != cursor->word, 0))
            cursor_recall_type(cursor, load_u64(bytes));
        if (__builtin_expect(load_u64(bytes) == cursor->word && cursor->type, 1)) {
            *object =
                (struct object){block->address + offset, layout_size(&cursor->type->layout, bytes),
                                cursor->type, bytes, SPACE_MAJOR};
            if (__builtin_expect(object->size <= slot_size, 1))
                return true;
        }
        if (walk_decode_in_block(cursor->walk, offset, &found)) {
            cursor->word = load_u64(bytes);
            cursor->type = found.type->layout.name_path ? NULL : found.type;
            *object = found;
            return true;
        }
    }
    if (cursor->walk->space == SPACE_MAJOR || !walk_next_outside_blocks(cursor->walk, &found))
        return false;
    *object = found;
    return true;
}

// Steps over the objects that follow `last`, which it has just given, and are known to have its
// type and size. Returns their number. They fill the next slots of the block.
static ALWAYS_INLINE uint32_t cursor_skip_alike(struct cursor *cursor, const struct object *last)
{
    if (!cursor->type || cursor->type->layout.bounds_offset || cursor->block.marks)
        return 0;
    const struct type_layout *layout = &cursor->type->layout;
    size_t length_offset = layout->shape == SHAPE_PLAIN ? 0 : layout->length_offset;
    uint32_t length = load_u32(last->bytes + length_offset), count = 0;
    const uint8_t *at = cursor->block.bytes + cursor->slot;
    for (; at < cursor->block.bytes + cursor->slots_end && load_u64(at) == cursor->word &&
           load_u32(at + length_offset) == length;
         at += cursor->block.header.slot_size)
        count++;
    cursor->slot = at - cursor->block.bytes;
    return count;
}

// The same as cursor_next, moving the walk itself.
bool walk_next(struct walk *walk, struct object *object);

// Narrows the walk of a block to the slots that overlap `range`.
void walk_narrow(struct walk *walk, struct range range);

// The object that `address` lies in. The walk is left in no particular region.
bool walk_find(struct walk *walk, address_t address, struct object *object);
// The object that the collector pins for a conservative root with this value.
bool walk_find_pinned(struct walk *walk, address_t address, struct object *object);
// The same for one look-up, with a walk of its own.
bool heap_bytes_find(struct heap_bytes *heap_bytes, address_t address, struct object *object);
// As walk_find, but a nursery address is trusted to be an object's start, so that the nursery need
// not be read or even walkable. Such an object may come without its bytes.
bool walk_find_start(struct walk *walk, address_t address, struct object *object);
// Reads the bytes that walk_find will need, and leaves walking the nursery until after the pause.
void walk_prepare_find(struct walk *walk, address_t address);
// During a collection: where the object at `address` was copied to, or else `address`.
address_t walk_follow_forwarding(struct walk *walk, address_t address);

#endif
