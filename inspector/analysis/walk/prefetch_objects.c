#include "inspector/analysis/walk/prefetch_objects.h"

#include "inspector/analysis/walk/walk.h"
#include "inspector/model/decoder.h"
#include "support/parallel.h"

enum {
    LARGEST_NURSERY_READ = 16 << 20,
    HEADER_BATCH = 8192,
    MOST_SAMPLES = 256,
    // Learning this many types takes longer than reading a block does.
    TYPES_WORTH_A_BLOCK = 4,
};

// What cannot be decoded in a running target is neither damage nor a gap, and is not kept.
static struct walk *begin_walk(struct heap *heap)
{
    struct heap_bytes *heap_bytes = heap_bytes_create(heap, heap->decoder->target, NULL);
    heap_bytes->target_has_resumed = heap_bytes->is_read_once = true;
    struct walk *walk = walk_create_streaming(heap_bytes, NULL);
    if (!walk)
        heap_bytes_destroy(heap_bytes);
    return walk;
}

static void end_walk(struct walk *walk)
{
    if (walk)
        heap_bytes_destroy(walk->heap_bytes);
    walk_destroy(walk);
}

static void prefetch_batch(struct walk *walk, size_t first, size_t count, prefetched_list *objects)
{
    const struct large_object *listed = walk->heap->large.items + first;
    address_list addresses = {0};
    for (size_t i = 0; i < count; i++)
        vector_push(&addresses, listed[i].address);
    // A header that cannot be read stays zero, which names no type.
    uint8_t *headers = memory_new(count, MAX_HEADER_SIZE);
    target_gather(walk->heap_bytes->target, &addresses, MAX_HEADER_SIZE, headers);
    for (size_t i = 0; i < count; i++) {
        struct object object = {.address = listed[i].address,
                                .bytes = headers + i * MAX_HEADER_SIZE};
        // One that is only half written gives too small a size.
        if (walk_decode(walk, &object, listed[i].size) && object.size == listed[i].size)
            vector_push(objects,
                        (struct prefetched_object){object.address, object.size, object.type->key});
    }
    free(headers);
    vector_free(&addresses);
}

prefetched_list prefetch_large_objects(struct heap *heap)
{
    prefetched_list objects = {0};
    struct walk *walk = begin_walk(heap);
    for (size_t i = 0; walk && i < heap->large.count && !progress_is_cancelled(); i += HEADER_BATCH)
        prefetch_batch(walk, i, min_u64(HEADER_BATCH, heap->large.count - i), &objects);
    end_walk(walk);
    return objects;
}

// Returns how many new types the region had.
static size_t learn_from(struct walk *walk, enum space space, size_t index)
{
    size_t known = walk->heap->types.count;
    struct object object;
    walk_enter_streaming(walk, space, index);
    for (struct cursor cursor = walk_cursor(walk); cursor_next(&cursor, &object);)
        cursor_skip_alike(&cursor, &object);
    return walk->heap->types.count - known;
}

void prefetch_types(struct heap *heap)
{
    struct walk *walk = begin_walk(heap);
    if (!walk)
        return;
    if (range_size(heap->nursery.range) <= LARGEST_NURSERY_READ)
        learn_from(walk, SPACE_NURSERY, 0);
    size_t count = heap->blocks.count;
    // Odd, since the blocks of two classes that are made together often alternate.
    size_t stride = count / MOST_SAMPLES | 1;
    size_t unread = 0; // the first block after those that were read around a sample
    for (size_t sample = 0; sample < count && !progress_is_cancelled(); sample += stride) {
        if (learn_from(walk, SPACE_MAJOR, sample) < TYPES_WORTH_A_BLOCK)
            continue;
        size_t first = max_u64(unread, excess(sample, stride));
        unread = min_u64(sample + stride, count);
        for (size_t block = first; block < unread; block++)
            learn_from(walk, SPACE_MAJOR, block);
    }
    end_walk(walk);
}
