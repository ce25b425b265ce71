#include "inspector/analysis/walk/walk.h"

#include "inspector/model/decoder.h"
#include "support/parallel.h"

// Small enough to stay in the processor's cache between the read and the walk.
enum {
    SCRATCH_SIZE = 256 * 1024,
    MAX_BATCH = SCRATCH_SIZE / PAGE_BYTES,
    // Large objects are handed out to the cores in about this many batches.
    LARGE_BATCHES = 1024,
    // Cores that read under one page table, which maps 2 MiB, wait for each other's lock.
    LONGEST_BLOCK_UNIT = 8 << 20,
    LEAST_BLOCK_UNITS = 32, // for each core
};

const char *space_name(enum space space)
{
    static const char *const NAMES[SPACE_COUNT] = {"nursery", "major", "large"};
    return NAMES[space];
}

struct walk *walk_create(struct heap_bytes *heap_bytes)
{
    struct walk *walk = memory_new(1, sizeof *walk);
    walk->heap_bytes = heap_bytes;
    walk->heap = heap_bytes->heap;
    return walk;
}

struct walk *walk_create_streaming(struct heap_bytes *heap_bytes, struct error *error)
{
    uint8_t *scratch = pages_new(SCRATCH_SIZE, 1, error);
    if (!scratch)
        return NULL;
    struct walk *walk = walk_create(heap_bytes);
    walk->scratch = scratch;
    return walk;
}

void walk_destroy(struct walk *walk)
{
    if (walk)
        free(walk->scratch);
    free(walk);
}

static void enter(struct walk *walk, enum space space, size_t index, const uint8_t *block_bytes)
{
    const struct heap *heap = walk->heap;
    struct block *block = &walk->block;
    walk->space = space;
    walk->index = index;
    walk->run = walk->at = 0;
    walk->window = (struct range){0};
    *block = (struct block){.address = block_bytes ? heap->blocks.items[index] : 0,
                            .bytes = block_bytes};
    if (block_bytes && !heap->decoder->operations->read_block(heap, index, block))
        heap_bytes_note_damage(
            walk->heap_bytes,
            (struct damage){block->address, DAMAGE_BLOCK_HEADER, block->damage, NULL});
    walk->slot = heap->block_format.first_slot;
    walk->slots_end = walk->slot + block->header.slots * block->header.slot_size;
}

void walk_enter(struct walk *walk, enum space space, size_t index)
{
    enter(walk, space, index,
          space == SPACE_MAJOR ? heap_bytes_block(walk->heap_bytes, index) : NULL);
}

void walk_enter_region(struct walk *walk, size_t region)
{
    size_t blocks = walk->heap->blocks.count;
    if (region > blocks)
        walk_enter(walk, SPACE_LARGE, region - 1 - blocks);
    else
        walk_enter(walk, region ? SPACE_MAJOR : SPACE_NURSERY, region ? region - 1 : 0);
}

void walk_enter_streaming(struct walk *walk, enum space space, size_t index)
{
    const uint8_t *bytes = NULL;
    if (space == SPACE_MAJOR)
        heap_bytes_stream_blocks(walk->heap_bytes, index, 1, walk->scratch, &bytes);
    enter(walk, space, index, bytes);
}

void walk_narrow(struct walk *walk, struct range range)
{
    if (walk->slot >= walk->slots_end)
        return;
    uint32_t size = walk->block.header.slot_size;
    address_t first = walk->block.address + walk->slot;
    if (range.start > first)
        walk->slot += (range.start - first) / size * size;
    walk->slots_end = min_u64(walk->slots_end, range.end - walk->block.address);
}

// Brings the nursery's bytes from `at` on into the window, as many as an object could need.
static bool slide_window(struct walk *walk, address_t run_end)
{
    struct heap_bytes *heap_bytes = walk->heap_bytes;
    if (min_u64(run_end, walk->at + MAX_BLOCK_SIZE) <= walk->window.end)
        return true;
    if (!walk->scratch || heap_bytes->copy || heap_bytes->nursery ||
        !target_is_live(heap_bytes->target)) {
        walk->window_bytes = heap_bytes_nursery(heap_bytes);
        walk->window = (struct range){walk->heap->nursery.range.start, heap_bytes->nursery_end};
    } else {
        size_t wanted = min_u64(SCRATCH_SIZE, walk->heap->nursery.range.end - walk->at);
        walk->window_bytes = memset(walk->scratch, 0, wanted);
        size_t read = target_read_touched(heap_bytes->target, walk->at, walk->scratch, wanted);
        walk->window = (struct range){walk->at, walk->at + read};
        if (read < min_u64(wanted, run_end - walk->at))
            heap_bytes_note_missing(heap_bytes, SPACE_NURSERY);
    }
    return walk->at + sizeof(uint64_t) <= walk->window.end;
}

// The size of an object that a collection has copied; only the copy still says what it is.
static uint64_t forwarded_size(struct walk *walk, const struct object *object, uint64_t room)
{
    uint64_t mask = walk->heap->objects.type_mask, word = 0;
    target_read(walk->heap_bytes->target, load_u64(object->bytes) & mask, &word, sizeof word);
    const struct heap_type *type = walk_type_of(walk, word & mask);
    return type && type->layout.base_size <= room ? layout_size(&type->layout, object->bytes) : 0;
}

// Returns how far to step, or 0 if the run cannot be followed. Leaves no type unless it found an
// object.
static uint64_t decode_young(struct walk *walk, struct object *object, address_t run_end)
{
    const struct object_format *format = &walk->heap->objects;
    uint64_t word = load_u64(object->bytes);
    if (!word)
        return OBJECT_ALIGNMENT;
    uint64_t at_hand = min_u64(run_end, walk->window.end) - object->address;
    uint64_t room = min_u64(at_hand, format->max_small_size);
    if ((word & format->forwarded_bit) && walk->heap->is_collecting) {
        uint64_t size = forwarded_size(walk, object, room);
        return size ? size + format->nursery_padding : 0;
    }
    const struct heap_type *type = walk_type_of(walk, word & format->type_mask);
    if (type && type->layout.shape == SHAPE_FILLER && type->layout.base_size <= at_hand)
        return layout_size(&type->layout, object->bytes);
    if (walk_decode(walk, object, room))
        return object->size + format->nursery_padding;
    object->type = NULL;
    return 0;
}

static struct object young_object_at(const struct walk *walk)
{
    return (struct object){.address = walk->at,
                           .bytes = walk->window_bytes + (walk->at - walk->window.start),
                           .space = SPACE_NURSERY};
}

static bool next_young(struct walk *walk, struct object *object)
{
    const range_list *runs = &walk->heap->nursery.runs;
    for (; walk->run < runs->count; walk->run++) {
        struct range run = runs->items[walk->run];
        walk->at = max_u64(walk->at, run.start);
        while (walk->at < run.end && slide_window(walk, run.end)) {
            *object = young_object_at(walk);
            uint64_t step = decode_young(walk, object, run.end);
            walk->at = step ? min_u64(walk->at + step, run.end) : run.end;
            if (object->type)
                return true;
        }
    }
    return false;
}

static bool take_prefetched(struct walk *walk, struct large_object large, struct object *object)
{
    const prefetched_list *prefetched = &walk->heap_bytes->prefetched;
    size_t index = walk->next_prefetched;
    if (index >= prefetched->count || prefetched->items[index].address != large.address)
        index = vector_count_starting_by(prefetched, large.address) - 1;
    if (index >= prefetched->count || prefetched->items[index].address != large.address ||
        prefetched->items[index].size != large.size)
        return false;
    walk->next_prefetched = index + 1;
    *object = (struct object){.address = large.address,
                              .size = large.size,
                              .type = walk_type_of(walk, prefetched->items[index].type_key),
                              .space = SPACE_LARGE};
    return object->type && !object->type->layout.name_path;
}

// For a slot that may be free or hold one of the collector's records.
static bool names_a_type(struct walk *walk, uint64_t word)
{
    if (walk->types[type_cache_line(word)].key == word)
        return walk->types[type_cache_line(word)].type;
    return word_may_be_type(walk->heap, word) && walk_type_of(walk, word);
}

static bool holds_whole_object(struct walk *walk, const uint8_t *bytes, uint64_t room)
{
    return names_a_type(walk, load_u64(bytes)) &&
           layout_fits_slot(&walk_type_of(walk, load_u64(bytes))->layout, bytes, room,
                            walk->heap->block_format.size);
}

static bool is_link(const struct heap *heap, uint64_t word)
{
    enum space space;
    size_t index;
    return heap_locate(heap, word, &space, &index);
}

bool walk_next_outside_blocks(struct walk *walk, struct object *object)
{
    if (walk->space == SPACE_NURSERY)
        return next_young(walk, object);
    if (walk->run++)
        return false;
    struct large_object large = walk->heap->large.items[walk->index];
    if (walk->needs_no_bytes && take_prefetched(walk, large, object))
        return true;
    *object = (struct object){
        .address = large.address,
        .bytes = walk->scratch
                     ? heap_bytes_stream_large_header(walk->heap_bytes, walk->index, walk->scratch)
                     : heap_bytes_large_header(walk->heap_bytes, walk->index),
        .space = SPACE_LARGE};
    if (object->bytes && walk->heap->block_format.has_outside_headers &&
        !holds_whole_object(walk, object->bytes, large.size))
        return false;
    // A collector lists a large object just before it writes the header.
    return object->bytes && load_u64(object->bytes) && walk_decode(walk, object, large.size);
}

bool walk_decode_in_block(struct walk *walk, uint32_t offset, struct object *object)
{
    *object = (struct object){.address = walk->block.address + offset,
                              .bytes = walk->block.bytes + offset,
                              .space = SPACE_MAJOR};
    uint32_t room = walk->block.header.slot_size;
    if (walk->heap->block_format.has_outside_headers &&
        !holds_whole_object(walk, object->bytes, room) &&
        (walk->block.may_hold_records || is_link(walk->heap, load_u64(object->bytes))))
        return false;
    return walk_decode(walk, object, room);
}

bool walk_next(struct walk *walk, struct object *object)
{
    struct cursor cursor = walk_cursor(walk);
    bool is_found = cursor_next(&cursor, object);
    walk->slot = cursor.slot;
    return is_found;
}

// Its units of work are the nursery, then batches of large objects, then batches of blocks. Those
// that may take long go first.
struct whole_walk {
    struct heap_bytes *heap_bytes;
    region_visitor *visit;
    void *context;
    bool needs_no_bytes;
    size_t large_batch, block_unit; // how many are in one
    size_t first_block_unit;
    struct walk *walks[MAX_WORKERS];
};

static void visit_region(const struct whole_walk *whole, struct walk *walk, enum space space,
                         size_t index, const uint8_t *block_bytes)
{
    enter(walk, space, index, block_bytes);
    whole->visit(whole->context, walk);
}

static void walk_unit(void *context, unsigned worker, size_t unit)
{
    const struct whole_walk *whole = context;
    struct walk *walk = whole->walks[worker];
    const struct heap *heap = walk->heap;
    if (unit == 0) {
        visit_region(whole, walk, SPACE_NURSERY, 0, NULL);
    } else if (unit < whole->first_block_unit) {
        size_t end = min_u64(unit * whole->large_batch, heap->large.count);
        for (size_t i = (unit - 1) * whole->large_batch; i < end; i++)
            visit_region(whole, walk, SPACE_LARGE, i, NULL);
    } else {
        size_t first = (unit - whole->first_block_unit) * whole->block_unit;
        size_t end = min_u64(first + whole->block_unit, heap->blocks.count);
        for (size_t count; first < end; first += count) {
            count = min_u64(SCRATCH_SIZE / heap->block_format.size, end - first);
            const uint8_t *bytes[MAX_BATCH];
            heap_bytes_stream_blocks(whole->heap_bytes, first, count, walk->scratch, bytes);
            for (size_t i = 0; i < count; i++)
                __builtin_prefetch(bytes[i]);
            for (size_t i = 0; i < count; i++)
                visit_region(whole, walk, SPACE_MAJOR, first + i, bytes[i]);
            heap_bytes_release_blocks(whole->heap_bytes, first, count);
        }
    }
}

static size_t batches_for(size_t count, size_t batch)
{
    return (count + batch - 1) / batch;
}

static bool walk_whole(struct whole_walk *whole, struct error *error)
{
    const struct heap *heap = whole->heap_bytes->heap;
    if (!heap_bytes_check_file(whole->heap_bytes, error))
        return false;
    whole->large_batch = heap->large.count / LARGE_BATCHES + 1;
    uint64_t share =
        heap->blocks.count * heap->block_format.size / LEAST_BLOCK_UNITS / parallel_workers();
    whole->block_unit =
        min_u64(align_up(share + 1, SCRATCH_SIZE), LONGEST_BLOCK_UNIT) / heap->block_format.size;
    whole->first_block_unit = 1 + batches_for(heap->large.count, whole->large_batch);
    unsigned ready = 0;
    for (; ready < parallel_workers(); ready++) {
        struct walk *walk = whole->walks[ready] = walk_create_streaming(whole->heap_bytes, error);
        if (!walk)
            break;
        walk->worker = ready;
        walk->needs_no_bytes = whole->needs_no_bytes;
    }
    size_t units = whole->first_block_unit + batches_for(heap->blocks.count, whole->block_unit);
    bool succeeded = ready == parallel_workers() && parallel_for(units, walk_unit, whole, error);
    while (ready)
        walk_destroy(whole->walks[--ready]);
    return succeeded;
}

bool walk_heap(struct heap_bytes *heap_bytes, region_visitor *visit, void *context,
               struct error *error)
{
    struct whole_walk whole = {.heap_bytes = heap_bytes, .visit = visit, .context = context};
    return walk_whole(&whole, error);
}

bool walk_heap_sizes(struct heap_bytes *heap_bytes, region_visitor *visit, void *context,
                     struct error *error)
{
    struct whole_walk whole = {
        .heap_bytes = heap_bytes, .visit = visit, .context = context, .needs_no_bytes = true};
    return walk_whole(&whole, error);
}
