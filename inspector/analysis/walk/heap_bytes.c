#include "inspector/analysis/walk/heap_bytes.h"

#include "support/sort.h"

enum {
    // Below this, memory comes from malloc; above, from pages that cost nothing until touched.
    MAPPING_THRESHOLD = 128 * 1024,
    // Reading a hole in the nursery of this size costs about as much as one more call.
    HOLE_WORTH_SKIPPING = 64 * 1024,
    LARGE_RELEASED_TOGETHER = 256,
};

struct image *image_create(struct heap *heap, struct target *target, struct store *store)
{
    struct image *image = memory_new(1, sizeof *image);
    image->heap = heap;
    image->target = target;
    image->store = store;
    image->blocks = memory_new(heap->blocks.count, sizeof *image->blocks);
    image->large = memory_new(heap->large.count, sizeof *image->large);
    pthread_mutex_init(&image->lock, NULL);
    return image;
}

void image_destroy(struct image *image)
{
    if (!image)
        return;
    VECTOR_EACH(allocation, &image->allocations) {
        if (allocation->iov_len < MAPPING_THRESHOLD)
            free(allocation->iov_base);
        else
            pages_free(allocation->iov_base, allocation->iov_len, 1);
    }
    vector_free(&image->allocations);
    vector_free(&image->damage);
    vector_free(&image->nursery_starts);
    map_free(&image->damaged_addresses);
    pthread_mutex_destroy(&image->lock);
    store_destroy(image->store);
    free(image->blocks);
    free(image->large);
    free(image);
}

// Zeroed room, for as long as the image lasts, for a copy of the bytes at `source`.
static uint8_t *allocate(struct image *image, address_t source, uint64_t size)
{
    uint8_t *bytes = image->store ? store_take(image->store, source, size) : NULL;
    if (bytes)
        return bytes;
    uint64_t skew = size < MAPPING_THRESHOLD ? 0 : source % PAGE_BYTES;
    bytes = size < MAPPING_THRESHOLD ? memory_new(size, 1) : pages_new(skew + size, 1, NULL);
    if (!bytes)
        return NULL;
    pthread_mutex_lock(&image->lock);
    vector_push(&image->allocations, (struct iovec){bytes, skew + size});
    pthread_mutex_unlock(&image->lock);
    return bytes + skew;
}

void image_note_missing(struct image *image, enum space space)
{
    static const char *const PARTS[] = {"part of the nursery", "some major blocks",
                                        "some large objects"};
    if (!image->is_adrift)
        heap_add_gap(image->heap, "%s could not be read", PARTS[space]);
}

void image_note_damage(struct image *image, struct damage damage)
{
    pthread_mutex_lock(&image->lock);
    bool is_real =
        !image->is_adrift ||
        (image->nursery_is_exact && range_contains(image->heap->nursery.range, damage.address));
    if (is_real && image->damage.count < MAX_DAMAGE_KEPT &&
        map_add(&image->damaged_addresses, damage.address))
        vector_push(&image->damage, damage);
    pthread_mutex_unlock(&image->lock);
}

// Returns where the readable part ends.
static address_t read_runs(struct image *image, uint8_t *bytes)
{
    const struct nursery *nursery = &image->heap->nursery;
    for (size_t i = 0; i < nursery->runs.count;) {
        struct range span = nursery->runs.items[i++];
        while (i < nursery->runs.count &&
               nursery->runs.items[i].start - span.end < HOLE_WORTH_SKIPPING)
            span.end = nursery->runs.items[i++].end;
        size_t read =
            target_read_touched(image->target, span.start,
                                bytes + (span.start - nursery->range.start), range_size(span));
        if (read < range_size(span))
            return (span.start + read) / OBJECT_ALIGNMENT * OBJECT_ALIGNMENT;
    }
    return nursery->range.end;
}

const uint8_t *image_nursery(struct image *image)
{
    struct range range = image->heap->nursery.range;
    if (image->nursery_end || !range_size(range))
        return image->nursery;
    image->nursery_end = range.end;
    image->nursery_is_exact = !image->is_adrift;
    image->nursery = target_view(image->target, range.start, range_size(range));
    if (!image->nursery) {
        uint8_t *bytes = allocate(image, range.start, range_size(range));
        image->nursery = bytes;
        image->nursery_end = bytes ? read_runs(image, bytes) : range.start;
    }
    if (image->nursery_end < range.end)
        image_note_missing(image, SPACE_NURSERY);
    return image->nursery;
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
static void read_adjacent(struct image *image, size_t first, size_t count, uint8_t *room,
                          const uint8_t **bytes)
{
    size_t size = image->heap->block_format.size;
    for (size_t done = 0; done < count;) {
        size_t read = target_read(image->target, image->heap->blocks.items[first + done],
                                  room + done * size, (count - done) * size);
        for (size_t end = done + read / size; done < end; done++)
            bytes[done] = room + done * size;
        if (done < count) {
            image_note_missing(image, SPACE_MAJOR);
            bytes[done++] = NULL;
        }
    }
}

static const uint8_t *block_at_hand(struct image *image, size_t index)
{
    const struct heap *heap = image->heap;
    if (!image->blocks[index] && !target_is_live(image->target))
        image->blocks[index] =
            target_view(image->target, heap->blocks.items[index], heap->block_format.size);
    return image->blocks[index];
}

const uint8_t *image_block(struct image *image, size_t index)
{
    if (block_at_hand(image, index))
        return image->blocks[index];
    // Read aside first, so that a list of blocks that are not there costs no memory.
    _Alignas(PAGE_BYTES) uint8_t scratch[MAX_BLOCK_SIZE];
    const uint8_t *bytes;
    size_t size = image->heap->block_format.size;
    read_adjacent(image, index, 1, scratch, &bytes);
    uint8_t *kept = bytes ? allocate(image, 0, size) : NULL;
    if (kept)
        image->blocks[index] = memcpy(kept, bytes, size);
    return kept;
}

void image_stream_blocks(struct image *image, size_t first, size_t count, uint8_t *scratch,
                         const uint8_t **bytes)
{
    size_t size = image->heap->block_format.size;
    for (size_t i = 0, adjacent; i < count; i += adjacent) {
        adjacent = 1;
        bytes[i] = block_at_hand(image, first + i);
        if (bytes[i])
            continue;
        size_t most = count_adjacent(image->heap, first + i, count - i);
        while (adjacent < most && !image->blocks[first + i + adjacent])
            adjacent++;
        uint8_t *kept = image->store ? allocate(image, 0, adjacent * size) : NULL;
        read_adjacent(image, first + i, adjacent, kept ? kept : scratch + i * size, bytes + i);
        if (kept)
            memcpy(image->blocks + first + i, bytes + i, adjacent * sizeof *bytes);
    }
}

void image_release_blocks(struct image *image, size_t first, size_t count)
{
    if (!image->is_read_once || target_is_live(image->target))
        return;
    const address_t *addresses = image->heap->blocks.items + first;
    size_t size = image->heap->block_format.size;
    for (size_t i = 0, adjacent; i < count; i += adjacent) {
        adjacent = count_adjacent(image->heap, first + i, count - i);
        const uint8_t *view = target_view(image->target, addresses[i], adjacent * size);
        if (view)
            target_release_view(image->target, view, adjacent * size);
    }
}

const uint8_t *image_large_header(struct image *image, size_t index)
{
    struct large_bytes *large = &image->large[index];
    struct large_object object = image->heap->large.items[index];
    if (large->bytes)
        return large->bytes;
    const uint8_t *view = target_view(image->target, object.address, object.size);
    if (view) {
        *large = (struct large_bytes){view, object.size, true};
        return view;
    }
    uint8_t header[MAX_HEADER_SIZE];
    size_t size = min_u64(object.size, sizeof header);
    uint8_t *kept = target_read(image->target, object.address, header, size) == size
                        ? allocate(image, 0, size)
                        : NULL;
    if (kept)
        *large = (struct large_bytes){memcpy(kept, header, size), size, size == object.size};
    else
        image_note_missing(image, SPACE_LARGE);
    return kept;
}

// Neighbours in the core share pages, so they are released together, once all have been read.
static void release_large_before(struct image *image, size_t end)
{
    const uint8_t *start = NULL, *stop = NULL;
    for (size_t i = end - min_u64(end, LARGE_RELEASED_TOGETHER); i < end; i++) {
        struct large_object object = image->heap->large.items[i];
        const uint8_t *view = target_view(image->target, object.address, object.size);
        start = view && (!start || view < start) ? view : start;
        stop = view && (!stop || view + object.size > stop) ? view + object.size : stop;
    }
    if (start)
        target_release_view(image->target, start, stop - start);
}

const uint8_t *image_stream_large_header(struct image *image, size_t index, uint8_t *scratch)
{
    if (!image->is_read_once || image->large[index].bytes)
        return image_large_header(image, index);
    struct large_object object = image->heap->large.items[index];
    size_t size = min_u64(object.size, MAX_HEADER_SIZE);
    if (target_read(image->target, object.address, scratch, size) < size) {
        image_note_missing(image, SPACE_LARGE);
        return NULL;
    }
    if (index % LARGE_RELEASED_TOGETHER == 0 && !target_is_live(image->target))
        release_large_before(image, index);
    return scratch;
}

static bool load_large(struct image *image, size_t index, struct range offsets)
{
    struct large_bytes *large = &image->large[index];
    struct large_object object = image->heap->large.items[index];
    // The header stays as it was first read: the object's size was checked against it.
    offsets = range_overlap(offsets, (struct range){MAX_HEADER_SIZE, object.size});
    if (large->is_whole || !range_size(offsets))
        return true;
    // What was loaded in the stop is not read again from a process that has run on.
    if (image->is_adrift)
        return large->capacity == object.size;
    if (large->capacity < object.size) {
        uint8_t last;
        uint8_t *room =
            target_read_touched(image->target, object.address + offsets.end - 1, &last, 1)
                ? allocate(image, object.address, object.size)
                : NULL;
        if (!room)
            return false;
        *large =
            (struct large_bytes){memcpy(room, large->bytes, large->capacity), object.size, false};
    }
    size_t size = range_size(offsets);
    if (target_read_touched(image->target, object.address + offsets.start,
                            (uint8_t *)large->bytes + offsets.start, size) < size)
        return false;
    large->is_whole = size + MAX_HEADER_SIZE == object.size;
    return true;
}

bool image_load_part(struct image *image, struct object *object, struct range offsets)
{
    if (object->space != SPACE_LARGE)
        return true;
    size_t index = vector_count_starting_by(&image->heap->large, object->address) - 1;
    bool is_loaded = load_large(image, index, offsets);
    object->bytes = image->large[index].bytes;
    if (!is_loaded)
        image_note_missing(image, SPACE_LARGE);
    return is_loaded;
}

bool image_load(struct image *image, struct object *object)
{
    return image_load_part(image, object, (struct range){0, UINT64_MAX});
}
