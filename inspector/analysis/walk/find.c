// Finding the object at an address.
#include "inspector/analysis/walk/walk.h"

#include "support/sort.h"

// Decodes an object that is known to start at `address`, from a copy of the nursery.
static bool find_young_at(struct walk *walk, address_t address, struct object *object)
{
    const struct heap_bytes *heap_bytes = walk->heap_bytes;
    *object =
        (struct object){.address = address,
                        .bytes = heap_bytes->nursery + (address - walk->heap->nursery.range.start),
                        .space = SPACE_NURSERY};
    return walk_decode(walk, object, heap_bytes->nursery_end - address);
}

static bool find_young(struct walk *walk, address_t address, struct object *object)
{
    struct heap_bytes *heap_bytes = walk->heap_bytes;
    if (!heap_bytes->has_nursery_starts) {
        walk_enter(walk, SPACE_NURSERY, 0);
        while (walk_next(walk, object))
            vector_push(&heap_bytes->nursery_starts, object->address);
        heap_bytes->has_nursery_starts = true;
    }
    size_t before = vector_count_starting_by(&heap_bytes->nursery_starts, address);
    return before && find_young_at(walk, heap_bytes->nursery_starts.items[before - 1], object);
}

// The only object that `address` can lie in. It may end before `address`.
static bool find_nearest(struct walk *walk, address_t address, struct object *object)
{
    enum space space;
    size_t index;
    if (!heap_locate(walk->heap, address, &space, &index))
        return false;
    if (space == SPACE_NURSERY)
        return find_young(walk, address, object);
    walk_enter(walk, space, index);
    walk_narrow(walk, (struct range){address, address + 1});
    return walk_next(walk, object);
}

bool walk_find(struct walk *walk, address_t address, struct object *object)
{
    return find_nearest(walk, address, object) && address - object->address < object->size;
}

bool walk_find_pinned(struct walk *walk, address_t address, struct object *object)
{
    if (!find_nearest(walk, address, object))
        return false;
    if (object->space == SPACE_NURSERY || !walk->heap->block_format.pins_whole_slots)
        return address - object->address < object->size;
    return object->space == SPACE_LARGE || address - object->address < walk->block.header.slot_size;
}

bool heap_bytes_find(struct heap_bytes *heap_bytes, address_t address, struct object *object)
{
    struct walk *walk = walk_create(heap_bytes);
    bool is_found = walk_find(walk, address, object);
    walk_destroy(walk);
    return is_found;
}

void walk_prepare_find(struct walk *walk, address_t address)
{
    struct object object;
    if (range_contains(walk->heap->nursery.range, address))
        heap_bytes_nursery(walk->heap_bytes);
    else
        walk_find(walk, address, &object);
}

bool walk_find_start(struct walk *walk, address_t address, struct object *object)
{
    struct range nursery = walk->heap->nursery.range;
    if (!range_contains(nursery, address))
        return walk_find_pinned(walk, address, object);
    if (walk->heap_bytes->nursery)
        return walk_find(walk, address, object) && object->address == address;
    uint8_t header[MAX_HEADER_SIZE] = {0};
    size_t size = min_u64(sizeof header, nursery.end - address);
    if (target_read_touched(walk->heap_bytes->target, address, header, size) < size)
        heap_bytes_note_missing(walk->heap_bytes, SPACE_NURSERY);
    *object = (struct object){.address = address, .bytes = header, .space = SPACE_NURSERY};
    bool is_found = load_u64(header) &&
                    walk_decode(walk, object, walk->heap->objects.max_small_size) &&
                    object->type->layout.shape != SHAPE_FILLER;
    object->bytes = NULL;
    return is_found;
}

address_t walk_follow_forwarding(struct walk *walk, address_t address)
{
    const struct object_format *format = &walk->heap->objects;
    enum space space;
    size_t index;
    if (!heap_locate(walk->heap, address, &space, &index) || address % OBJECT_ALIGNMENT)
        return address;
    const struct heap_bytes *heap_bytes = walk->heap_bytes;
    uint64_t word = 0;
    if (space == SPACE_NURSERY && heap_bytes->nursery && address < heap_bytes->nursery_end)
        word = load_u64(heap_bytes->nursery + (address - walk->heap->nursery.range.start));
    else if (space == SPACE_MAJOR && heap_bytes->blocks[index])
        word = load_u64(heap_bytes->blocks[index] + (address - walk->heap->blocks.items[index]));
    return word & format->forwarded_bit ? word & format->type_mask : address;
}
