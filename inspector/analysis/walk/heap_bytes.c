#include "inspector/analysis/walk/heap_bytes.h"

#include "support/sort.h"

enum {
    // Below this, memory comes from an arena; above, from pages that cost nothing until touched.
    MAPPING_THRESHOLD = 128 * 1024,
    // Reading a hole in the nursery of this size costs about as much as one more call.
    HOLE_WORTH_SKIPPING = 64 * 1024,
    LARGE_RELEASED_TOGETHER = 256,
    // Whoever loads one element of a large array usually wants the next ones too.
    LARGE_READ_AHEAD = 16 * 1024,
};

struct heap_bytes *heap_bytes_create(struct heap *heap, struct target *target,
                                     struct copy_buffer *copy)
{
    struct heap_bytes *heap_bytes = memory_new(1, sizeof *heap_bytes);
    heap_bytes->heap = heap;
    heap->bytes = heap_bytes;
    heap_bytes->target = target;
    heap_bytes->copy = copy;
    heap_bytes->blocks = memory_new(heap->blocks.count, sizeof *heap_bytes->blocks);
    heap_bytes->large = memory_new(heap->large.count, sizeof *heap_bytes->large);
    pthread_mutex_init(&heap_bytes->lock, NULL);
    pthread_mutex_init(&heap_bytes->guests.lock, NULL);
    return heap_bytes;
}

void heap_bytes_destroy(struct heap_bytes *heap_bytes)
{
    if (!heap_bytes)
        return;
    if (heap_bytes->heap->bytes == heap_bytes)
        heap_bytes->heap->bytes = NULL;
    VECTOR_EACH(allocation, &heap_bytes->allocations)
        free(allocation->iov_base);
    arena_free(&heap_bytes->small_allocations);
    vector_free(&heap_bytes->allocations);
    for (size_t i = 0; i < heap_bytes->heap->large.count; i++)
        free(heap_bytes->large[i].loaded.items);
    vector_free(&heap_bytes->prefetched);
    vector_free(&heap_bytes->damage);
    vector_free(&heap_bytes->nursery_starts);
    map_free(&heap_bytes->damaged_addresses);
    guest_types_free(&heap_bytes->guests);
    pthread_mutex_destroy(&heap_bytes->lock);
    copy_buffer_destroy(heap_bytes->copy);
    free(heap_bytes->blocks);
    free(heap_bytes->large);
    free(heap_bytes);
}

// Zeroed room, for as long as heap_bytes lasts, for a copy of the bytes at `source`.
static uint8_t *allocate(struct heap_bytes *heap_bytes, address_t source, uint64_t size)
{
    uint8_t *bytes = heap_bytes->copy ? copy_buffer_take(heap_bytes->copy, source, size) : NULL;
    if (bytes)
        return bytes;
    if (size < MAPPING_THRESHOLD) {
        pthread_mutex_lock(&heap_bytes->lock);
        bytes = arena_new(&heap_bytes->small_allocations, size, 1);
        pthread_mutex_unlock(&heap_bytes->lock);
        return bytes;
    }
    uint64_t skew = source % PAGE_BYTES;
    bytes = pages_new(skew + size, 1, NULL);
    if (!bytes)
        return NULL;
    pthread_mutex_lock(&heap_bytes->lock);
    vector_push(&heap_bytes->allocations, (struct iovec){bytes, skew + size});
    pthread_mutex_unlock(&heap_bytes->lock);
    return bytes + skew;
}

static void note_damaged_file(struct heap_bytes *heap_bytes)
{
    if (target_damage(heap_bytes->target))
        heap_add_gap(heap_bytes->heap, "%s", target_damage(heap_bytes->target));
}

bool heap_bytes_check_file(struct heap_bytes *heap_bytes, struct error *error)
{
    if (!target_check_all(heap_bytes->target, error))
        return false;
    note_damaged_file(heap_bytes);
    return true;
}

void heap_bytes_note_missing(struct heap_bytes *heap_bytes, enum space space)
{
    static const char *const PARTS[] = {"part of the nursery", "some major blocks",
                                        "some large objects"};
    note_damaged_file(heap_bytes);
    heap_add_gap(heap_bytes->heap, "%s could not be read%s", PARTS[space],
                 heap_bytes->target_has_resumed ? ": the collector freed them after the pause"
                                                : "");
}

void heap_bytes_note_damage(struct heap_bytes *heap_bytes, struct damage damage)
{
    if (target_lost_reads(heap_bytes->target, NULL)) {
        heap_add_gap(heap_bytes->heap, "some objects could not be decoded");
        return;
    }
    pthread_mutex_lock(&heap_bytes->lock);
    bool is_real = !heap_bytes->target_has_resumed ||
                   (heap_bytes->nursery_is_exact &&
                    range_contains(heap_bytes->heap->nursery.range, damage.address));
    if (is_real && heap_bytes->damage.count < MAX_DAMAGE_KEPT &&
        map_add(&heap_bytes->damaged_addresses, damage.address))
        vector_push(&heap_bytes->damage, damage);
    pthread_mutex_unlock(&heap_bytes->lock);
}

// Returns where the readable part ends.
static address_t read_runs(struct heap_bytes *heap_bytes, uint8_t *bytes)
{
    const struct nursery *nursery = &heap_bytes->heap->nursery;
    uint64_t longest_hole = HOLE_WORTH_SKIPPING;
    for (size_t i = 0; i < nursery->runs.count;) {
        size_t first = i;
        struct range span = nursery->runs.items[i++];
        while (i < nursery->runs.count && nursery->runs.items[i].start - span.end < longest_hole)
            span.end = nursery->runs.items[i++].end;
        size_t read =
            target_read_touched(heap_bytes->target, span.start,
                                bytes + (span.start - nursery->range.start), range_size(span));
        if (read == range_size(span))
            continue;
        if (i == first + 1)
            return (span.start + read) / OBJECT_ALIGNMENT * OBJECT_ALIGNMENT;
        // A collector may keep its holes inaccessible.
        longest_hole = 0;
        i = first;
    }
    return nursery->range.end;
}

const uint8_t *heap_bytes_nursery(struct heap_bytes *heap_bytes)
{
    struct range range = heap_bytes->heap->nursery.range;
    if (heap_bytes->nursery_end || !range_size(range))
        return heap_bytes->nursery;
    heap_bytes->nursery_end = range.end;
    heap_bytes->nursery_is_exact = !heap_bytes->target_has_resumed;
    heap_bytes->nursery = target_view(heap_bytes->target, range.start, range_size(range));
    if (!heap_bytes->nursery) {
        uint8_t *bytes = allocate(heap_bytes, range.start, range_size(range));
        heap_bytes->nursery = bytes;
        heap_bytes->nursery_end = bytes ? read_runs(heap_bytes, bytes) : range.start;
    }
    if (heap_bytes->nursery_end < range.end)
        heap_bytes_note_missing(heap_bytes, SPACE_NURSERY);
    return heap_bytes->nursery;
}

static size_t count_adjacent(const struct heap *heap, size_t first, size_t most)
{
    const address_t *addresses = heap->blocks.items + first;
    size_t count = 1;
    while (count < most && addresses[count] == addresses[0] + count * heap->block_format.size)
        count++;
    return count;
}

// Reads blocks that follow one another in the target, and goes on past any that is unreadable.
static void read_adjacent(struct heap_bytes *heap_bytes, size_t first, size_t count, uint8_t *room,
                          const uint8_t **bytes)
{
    size_t size = heap_bytes->heap->block_format.size;
    for (size_t done = 0; done < count;) {
        size_t read = target_read(heap_bytes->target, heap_bytes->heap->blocks.items[first + done],
                                  room + done * size, (count - done) * size);
        for (size_t end = done + read / size; done < end; done++)
            bytes[done] = room + done * size;
        if (done < count) {
            heap_bytes_note_missing(heap_bytes, SPACE_MAJOR);
            bytes[done++] = NULL;
        }
    }
}

static const uint8_t *block_at_hand(struct heap_bytes *heap_bytes, size_t index)
{
    const struct heap *heap = heap_bytes->heap;
    if (!heap_bytes->blocks[index] && !target_is_live(heap_bytes->target))
        heap_bytes->blocks[index] =
            target_view(heap_bytes->target, heap->blocks.items[index], heap->block_format.size);
    return heap_bytes->blocks[index];
}

const uint8_t *heap_bytes_block(struct heap_bytes *heap_bytes, size_t index)
{
    if (block_at_hand(heap_bytes, index))
        return heap_bytes->blocks[index];
    // Read aside first, so that a list of blocks that are not there costs no memory.
    _Alignas(PAGE_BYTES) uint8_t scratch[MAX_BLOCK_SIZE];
    const uint8_t *bytes;
    size_t size = heap_bytes->heap->block_format.size;
    read_adjacent(heap_bytes, index, 1, scratch, &bytes);
    uint8_t *kept = bytes ? allocate(heap_bytes, 0, size) : NULL;
    if (kept)
        heap_bytes->blocks[index] = memcpy(kept, bytes, size);
    return kept;
}

void heap_bytes_stream_blocks(struct heap_bytes *heap_bytes, size_t first, size_t count,
                              uint8_t *scratch, const uint8_t **bytes)
{
    size_t size = heap_bytes->heap->block_format.size;
    for (size_t i = 0, adjacent; i < count; i += adjacent) {
        adjacent = 1;
        bytes[i] = block_at_hand(heap_bytes, first + i);
        if (bytes[i])
            continue;
        size_t most = count_adjacent(heap_bytes->heap, first + i, count - i);
        while (adjacent < most && !heap_bytes->blocks[first + i + adjacent])
            adjacent++;
        uint8_t *kept = heap_bytes->copy ? allocate(heap_bytes, 0, adjacent * size) : NULL;
        read_adjacent(heap_bytes, first + i, adjacent, kept ? kept : scratch + i * size, bytes + i);
        if (kept)
            memcpy(heap_bytes->blocks + first + i, bytes + i, adjacent * sizeof *bytes);
    }
}

void heap_bytes_release_blocks(struct heap_bytes *heap_bytes, size_t first, size_t count)
{
    if (!heap_bytes->is_read_once || target_is_live(heap_bytes->target))
        return;
    const address_t *addresses = heap_bytes->heap->blocks.items + first;
    size_t size = heap_bytes->heap->block_format.size;
    for (size_t i = 0, adjacent; i < count; i += adjacent) {
        adjacent = count_adjacent(heap_bytes->heap, first + i, count - i);
        const uint8_t *view = target_view(heap_bytes->target, addresses[i], adjacent * size);
        if (view)
            target_release_view(heap_bytes->target, view, adjacent * size);
    }
}

const uint8_t *heap_bytes_large_header(struct heap_bytes *heap_bytes, size_t index)
{
    struct large_bytes *large = &heap_bytes->large[index];
    struct large_object object = heap_bytes->heap->large.items[index];
    if (large->bytes)
        return large->bytes;
    const uint8_t *view = target_view(heap_bytes->target, object.address, object.size);
    if (view) {
        *large = (struct large_bytes){.bytes = view, .capacity = object.size, .is_whole = true};
        return view;
    }
    uint8_t header[MAX_HEADER_SIZE];
    size_t size = min_u64(object.size, sizeof header);
    uint8_t *kept = target_read(heap_bytes->target, object.address, header, size) == size
                        ? allocate(heap_bytes, 0, size)
                        : NULL;
    if (kept)
        *large = (struct large_bytes){
            .bytes = memcpy(kept, header, size), .capacity = size, .is_whole = size == object.size};
    else
        heap_bytes_note_missing(heap_bytes, SPACE_LARGE);
    return kept;
}

// Neighbours in the core share pages, so they are released together, once all have been read.
static void release_large_before(struct heap_bytes *heap_bytes, size_t end)
{
    const uint8_t *start = NULL, *stop = NULL;
    for (size_t i = excess(end, LARGE_RELEASED_TOGETHER); i < end; i++) {
        struct large_object object = heap_bytes->heap->large.items[i];
        const uint8_t *view = target_view(heap_bytes->target, object.address, object.size);
        start = view && (!start || view < start) ? view : start;
        stop = view && (!stop || view + object.size > stop) ? view + object.size : stop;
    }
    if (start)
        target_release_view(heap_bytes->target, start, stop - start);
}

const uint8_t *heap_bytes_stream_large_header(struct heap_bytes *heap_bytes, size_t index,
                                              uint8_t *scratch)
{
    if (!heap_bytes->is_read_once || heap_bytes->large[index].bytes)
        return heap_bytes_large_header(heap_bytes, index);
    struct large_object object = heap_bytes->heap->large.items[index];
    size_t size = min_u64(object.size, MAX_HEADER_SIZE);
    if (target_read(heap_bytes->target, object.address, scratch, size) < size) {
        heap_bytes_note_missing(heap_bytes, SPACE_LARGE);
        return NULL;
    }
    if (index % LARGE_RELEASED_TOGETHER == 0 && !target_is_live(heap_bytes->target))
        release_large_before(heap_bytes, index);
    return scratch;
}

bool heap_bytes_has_region(const struct heap_bytes *heap_bytes, address_t address)
{
    enum space space;
    size_t index;
    if (!heap_bytes->target_has_resumed || !heap_locate(heap_bytes->heap, address, &space, &index))
        return true;
    return space == SPACE_NURSERY ? heap_bytes->nursery_is_exact
           : space == SPACE_MAJOR ? heap_bytes->blocks[index] != NULL
                                  : heap_bytes->large[index].bytes != NULL;
}

static bool is_loaded(const struct large_bytes *large, struct range offsets)
{
    size_t before = vector_count_starting_by(&large->loaded, offsets.start);
    return large->is_whole || (before && large->loaded.items[before - 1].end >= offsets.end);
}

// Adds `offsets` to the list, joined with every range that it touches.
static void note_loaded(range_list *loaded, struct range offsets)
{
    size_t end = vector_count_starting_by(loaded, offsets.end), first = end;
    for (; first && loaded->items[first - 1].end >= offsets.start; first--)
        offsets = (struct range){min_u64(offsets.start, loaded->items[first - 1].start),
                                 max_u64(offsets.end, loaded->items[first - 1].end)};
    vector_reserve(loaded, loaded->count + 1);
    memmove(loaded->items + first + 1, loaded->items + end, (loaded->count - end) * sizeof offsets);
    loaded->items[first] = offsets;
    loaded->count += 1 - (end - first);
}

static bool load_large(struct heap_bytes *heap_bytes, size_t index, struct range offsets,
                       bool may_read)
{
    struct large_bytes *large = &heap_bytes->large[index];
    struct large_object object = heap_bytes->heap->large.items[index];
    // The header stays as it was first read: the object's size was checked against it.
    struct range body = {MAX_HEADER_SIZE, object.size};
    offsets = range_overlap(offsets, body);
    if (!range_size(offsets) || is_loaded(large, offsets))
        return true;
    if (!may_read)
        return false;
    if (large->capacity < object.size) {
        uint8_t last;
        uint8_t *room =
            target_read_touched(heap_bytes->target, object.address + offsets.end - 1, &last, 1)
                ? allocate(heap_bytes, object.address, object.size)
                : NULL;
        if (!room)
            return false;
        large->bytes = memcpy(room, large->bytes, large->capacity);
        large->capacity = object.size;
    }
    uint64_t wanted = min_u64(max_u64(offsets.end, offsets.start + LARGE_READ_AHEAD), body.end);
    size_t read =
        target_read_touched(heap_bytes->target, object.address + offsets.start,
                            (uint8_t *)large->bytes + offsets.start, wanted - offsets.start);
    large->is_whole = read == range_size(body);
    if (read && !large->is_whole) {
        note_loaded(&large->loaded, (struct range){offsets.start, offsets.start + read});
        large->is_whole = is_loaded(large, body);
    }
    return read >= range_size(offsets);
}

bool heap_bytes_load_part(struct heap_bytes *heap_bytes, struct object *object,
                          struct range offsets)
{
    if (object->space != SPACE_LARGE)
        return true;
    size_t index = vector_count_starting_by(&heap_bytes->heap->large, object->address) - 1;
    bool succeeded = load_large(heap_bytes, index, offsets, !heap_bytes->target_has_resumed);
    object->bytes = heap_bytes->large[index].bytes;
    // After the resume no read was tried, and the caller knows best what is then missing.
    if (!succeeded && !heap_bytes->target_has_resumed)
        heap_bytes_note_missing(heap_bytes, SPACE_LARGE);
    return succeeded;
}

bool heap_bytes_load(struct heap_bytes *heap_bytes, struct object *object)
{
    return heap_bytes_load_part(heap_bytes, object, (struct range){0, UINT64_MAX});
}

// A large object never moves, so if its start is as it was in the pause, it has not been freed.
void heap_bytes_load_constant(struct heap_bytes *heap_bytes, const struct object *object,
                              uint64_t size)
{
    if (object->space != SPACE_LARGE || !heap_bytes->target_has_resumed)
        return;
    size_t index = vector_count_starting_by(&heap_bytes->heap->large, object->address) - 1;
    struct large_bytes *large = &heap_bytes->large[index];
    struct range offsets = {0, size};
    if (!large->bytes || load_large(heap_bytes, index, offsets, false))
        return;
    load_large(heap_bytes, index, offsets, true);
    uint8_t header[MAX_HEADER_SIZE];
    if (target_read(heap_bytes->target, object->address, header, sizeof header) < sizeof header ||
        memcmp(header, large->bytes, sizeof header) != 0) {
        large->is_whole = false;
        large->loaded.count = 0;
    }
}
