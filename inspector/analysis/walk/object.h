// One object, and the reference slots in it.
#ifndef INSPECTOR_ANALYSIS_WALK_OBJECT_H
#define INSPECTOR_ANALYSIS_WALK_OBJECT_H

#include "inspector/model/heap.h"
#include "support/sort.h"

#define ALWAYS_INLINE inline __attribute__((always_inline))

struct object {
    address_t address;
    uint64_t size; // its own, rounded up to 8
    struct heap_type *type;
    const uint8_t *bytes; // of a large object, only the header until heap_bytes_load
    enum space space;
};

typedef VECTOR(struct object) object_list;

const char *space_name(enum space space);

struct tally {
    uint64_t count, bytes;
};

static inline void tally_add(struct tally *sum, struct tally more)
{
    sum->count += more.count;
    sum->bytes += more.bytes;
}

static inline struct tally objects_total(const object_list *objects)
{
    struct tally total = {0};
    VECTOR_EACH(object, objects)
        tally_add(&total, (struct tally){1, object->size});
    return total;
}

// For qsort: the largest first, then by address.
static inline int compare_objects_by_size(const void *a, const void *b)
{
    const struct object *left = a, *right = b;
    int order = compare_u64(right->size, left->size);
    return order ? order : compare_u64(left->address, right->address);
}

static inline uint32_t object_length(const struct object *object)
{
    const struct type_layout *layout = &object->type->layout;
    return layout->shape == SHAPE_PLAIN ? 0 : load_u32(object->bytes + layout->length_offset);
}

// Needs the bytes up to base_size or MAX_HEADER_SIZE, whichever is less.
static ALWAYS_INLINE uint64_t layout_size(const struct type_layout *layout, const uint8_t *bytes)
{
    uint64_t size = layout->base_size;
    if (layout->shape != SHAPE_PLAIN) {
        size += (uint64_t)layout->element_size * load_u32(bytes + layout->length_offset);
        if (layout->bounds_offset && load_u64(bytes + layout->bounds_offset))
            size = align_up(size, sizeof(uint32_t)) + 2 * sizeof(uint32_t) * layout->rank;
    }
    return align_up(size, OBJECT_ALIGNMENT);
}

// Whether a slot among a collector's records holds a whole object of this layout. An array's length
// is stored after its type, over whatever the slot held. And a whole block may be set aside unused,
// with its old bytes; an object that is given a block nearly fills it.
static inline bool layout_fits_slot(const struct type_layout *layout, const uint8_t *bytes,
                                    uint64_t room, uint32_t block_size)
{
    enum {
        MOST_PADDING = 32
    };
    uint64_t size = layout->base_size <= room ? layout_size(layout, bytes) : UINT64_MAX;
    return size <= room && (room != block_size || room - size <= MOST_PADDING);
}

static inline bool layout_has_references(const struct type_layout *layout)
{
    return layout->references.count || layout->has_more_slots || layout->holds_ephemerons;
}

static inline bool has_plain_references(const struct heap *heap)
{
    const struct object_format *format = &heap->objects;
    return format->reference_size == sizeof(address_t) && !format->reference_shift &&
           !format->reference_base;
}

enum {
    CACHED_ROWS = 512, // objects or elements that stay in the cache from one field to the next
    READ_AHEAD_BYTES = 16384,
};

// The plain references that are not null, in `count` objects or elements `stride` bytes apart.
static ALWAYS_INLINE uint64_t count_fields(const uint8_t *bytes, size_t count, size_t stride,
                                           struct offset_list fields)
{
    uint64_t references = 0;
    if (count == 1) {
        __builtin_prefetch(bytes + READ_AHEAD_BYTES);
        for (size_t i = 0; i < fields.count; i++)
            references += load_u64(bytes + fields.items[i]) != 0;
        return references;
    }
    for (size_t first = 0; fields.count && first < count; first += CACHED_ROWS) {
        size_t end = min_u64(count, first + CACHED_ROWS);
        for (size_t i = 0; i < fields.count; i++)
#pragma GCC unroll 4
            for (size_t row = first; row < end; row++)
                references += load_u64(bytes + fields.items[i] + row * stride) != 0;
    }
    return references;
}

typedef void reference_visitor(void *context, uint64_t offset, address_t target);

static ALWAYS_INLINE void visit_slots(const struct object_format *format, const uint8_t *bytes,
                                      uint64_t base, struct offset_list slots, struct range offsets,
                                      reference_visitor *visit, void *context)
{
    for (uint32_t i = 0; i < slots.count; i++) {
        uint64_t offset = base + slots.items[i];
        if (offset < offsets.start || (offsets.end != UINT64_MAX && offset >= offsets.end))
            continue;
        address_t target = load_reference(format, bytes + offset);
        if (target)
            visit(context, offset, target);
    }
}

// Goes through the special slots that start at `offsets` in an object. Set the first two members.
struct special_cursor {
    const struct object *object;
    struct range offsets;
    uint64_t element; // the offset of the element that it is in; 0 among the fields
    uint32_t index;   // of the next slot there
    // What special_next found.
    uint64_t offset;
    enum special_kind kind;
};

bool special_next(struct special_cursor *cursor);
// Steps to the next special slot that keeps an object alive, and returns that; 0 at the end.
address_t special_next_target(const struct heap *heap, struct special_cursor *cursor);
bool layout_has_conservative_words(const struct type_layout *layout);
// Whether the word at `offset` is one that keeps objects alive though it is no reference.
bool layout_is_conservative_at(const struct type_layout *layout, uint64_t offset);
// Visits what the weak slots and both halves of the ephemerons at `offsets` refer to.
void object_visit_weak_references_in(const struct heap *heap, const struct object *object,
                                     struct range offsets, reference_visitor *visit, void *context);

// Visits the strong references that are not null and lie at `offsets` in the object. Inlined, so
// that the visitor is too.
static ALWAYS_INLINE void object_visit_references_in(const struct heap *heap,
                                                     const struct object *object,
                                                     struct range offsets, reference_visitor *visit,
                                                     void *context)
{
    const struct type_layout *layout = &object->type->layout;
    visit_slots(&heap->objects, object->bytes, 0, layout->references, offsets, visit, context);
    if (!layout->has_more_slots)
        return;
    if (__builtin_expect(layout->specials.count || layout->element_specials.count, 0)) {
        // Through a copy, so that the caller's object can stay in registers.
        struct object copy = *object;
        struct special_cursor cursor = {.object = &copy, .offsets = offsets};
        for (address_t target; (target = special_next_target(heap, &cursor));)
            visit(context, cursor.offset, target);
        if (!layout->element_references.count)
            return;
    }
    uint64_t at = layout->elements_offset, stride = layout->element_size;
    uint64_t end = min_u64(offsets.end, at + stride * object_length(object));
    if (offsets.start > at)
        at += (offsets.start - at) / stride * stride;
    for (; at < end; at += stride)
        visit_slots(&heap->objects, object->bytes, at, layout->element_references, offsets, visit,
                    context);
}

static ALWAYS_INLINE void object_visit_references(const struct heap *heap,
                                                  const struct object *object,
                                                  reference_visitor *visit, void *context)
{
    object_visit_references_in(heap, object, (struct range){0, UINT64_MAX}, visit, context);
}

#endif
