#include "inspector/analysis/findings/native_owners.h"

#include "inspector/analysis/walk/walk.h"

#include <assert.h>

enum {
    KIB = 1024,
    LEAST_SHARE = 4, // of the memory to be explained: one part in this many
    SAMPLES_PER_TYPE = 1024,
    MOST_SEARCHED = 512, // bytes of an object, or of a block that may be a handle to larger ones
    LEAST_POINTER = 1 << 16,
    POINTER_BITS = 48,
    // glibc puts a block's size in the word before it, and these flags in its low bits.
    BLOCK_ALIGNMENT = 16,
    BLOCK_HEADER = 16,
    LEAST_BLOCK = 32,
    PREVIOUS_IS_USED = 1,
    IS_MAPPED = 2,
    BLOCK_FLAGS = 7,
};

#define SHARED_BLOCK UINT64_MAX

struct survey {
    struct heap *heap;
    struct target *target;
    struct map claims; // by block: 1 + the index of its owner, or SHARED_BLOCK
    uint64_t *bytes;   // by index in heap.finalizers
};

static bool read_words(struct target *target, address_t address, uint64_t words[2])
{
    words[0] = words[1] = 0;
    return target_read_touched(target, address, words, BLOCK_HEADER) == BLOCK_HEADER;
}

// 0 unless `pointer` is a result of malloc that has not been freed.
static uint64_t block_size(const struct survey *survey, address_t pointer)
{
    enum space space;
    size_t index;
    uint64_t header[2], next[2];
    address_t start = pointer - BLOCK_HEADER;
    if (pointer % BLOCK_ALIGNMENT || pointer < LEAST_POINTER || pointer >> POINTER_BITS ||
        heap_locate(survey->heap, pointer, &space, &index) ||
        !read_words(survey->target, start, header))
        return 0;
    uint64_t size = header[1] & ~(uint64_t)BLOCK_FLAGS;
    if (size < LEAST_BLOCK || size % BLOCK_ALIGNMENT || size >> POINTER_BITS)
        return 0;
    // The first word of a mapped block is its distance from the start of its pages.
    if (header[1] & IS_MAPPED)
        return (start - header[0]) % PAGE_BYTES == 0 && (start + size) % PAGE_BYTES == 0 &&
                       read_words(survey->target, start + size - BLOCK_HEADER, next)
                   ? size
                   : 0;
    return read_words(survey->target, start + size, next) &&
                   (next[1] & (PREVIOUS_IS_USED | IS_MAPPED)) == PREVIOUS_IS_USED &&
                   !(next[1] >> POINTER_BITS)
               ? size
               : 0;
}

// What was never touched takes no memory, and explains none.
static uint64_t block_in_memory(const struct survey *survey, address_t pointer, uint64_t size)
{
    return size < 4 * (uint64_t)PAGE_BYTES
               ? size
               : target_resident_bytes(survey->target, (struct range){pointer, pointer + size});
}

// Returns the size of the block, if there is one that nobody has claimed before.
static uint64_t claim(struct survey *survey, size_t owner, address_t pointer)
{
    uint64_t *known = map_find(&survey->claims, pointer);
    if (known && (*known == SHARED_BLOCK || *known == owner + 1))
        return 0;
    uint64_t size = block_size(survey, pointer);
    if (!size)
        return 0;
    uint64_t bytes = block_in_memory(survey, pointer, size);
    if (known) {
        survey->bytes[*known - 1] -= min_u64(survey->bytes[*known - 1], bytes);
        *known = SHARED_BLOCK;
        return 0;
    }
    *map_at(&survey->claims, pointer) = owner + 1;
    survey->bytes[owner] += bytes;
    return size;
}

static void claim_for_object(struct survey *survey, size_t owner, const struct object *object)
{
    uint64_t inner[MOST_SEARCHED / sizeof(uint64_t)];
    // The first word names the type.
    for (size_t at = sizeof(address_t); at < min_u64(object->size, MOST_SEARCHED);
         at += sizeof(address_t)) {
        address_t pointer = load_u64(object->bytes + at);
        uint64_t size = claim(survey, owner, pointer);
        if (!size || size > MOST_SEARCHED)
            continue;
        size = target_read(survey->target, pointer, inner, size - sizeof(address_t));
        for (size_t i = 0; i < size / sizeof *inner; i++)
            claim(survey, owner, inner[i]);
    }
}

// Whether an object of a class that has `count` is measured. The choice follows no period, since
// programs do.
static bool is_sampled(size_t index, uint64_t count)
{
    return hash_bytes(&index, sizeof index) % count < SAMPLES_PER_TYPE;
}

void native_owners_measure(struct heap_bytes *heap_bytes)
{
    struct heap *heap = heap_bytes->heap;
    struct survey survey = {heap, heap->decoder->target,
                            .bytes = memory_new(heap->finalizers.count, sizeof *survey.bytes)};
    struct walk *walk = walk_create(heap_bytes);
    struct map counts = {0};
    struct object object;
    VECTOR_EACH(finalizer, &heap->finalizers)
        if (walk_find_start(walk, finalizer->object, &object))
            map_add(&counts, (uintptr_t)object.type);
    uint32_t *populations = memory_new(heap->finalizers.count, sizeof *populations);
    for (size_t i = 0; i < heap->finalizers.count; i++) {
        if (!walk_find_start(walk, heap->finalizers.items[i].object, &object) ||
            object.space == SPACE_LARGE)
            continue;
        populations[i] =
            (uint32_t)max_u64(*map_at(&counts, (uintptr_t)object.type), SAMPLES_PER_TYPE);
        if (is_sampled(i, populations[i]))
            claim_for_object(&survey, i, &object);
    }
    for (size_t i = 0; i < heap->finalizers.count; i++)
        if (survey.bytes[i])
            heap->finalizers.items[i].native_kib = (uint32_t)min_u64(
                survey.bytes[i] * populations[i] / SAMPLES_PER_TYPE / KIB, UINT32_MAX);
    free(populations);
    map_free(&counts);
    walk_destroy(walk);
    map_free(&survey.claims);
    free(survey.bytes);
}

bool native_owners_find(struct inspection *inspection, uint64_t native_bytes,
                        struct class_tally *owners, struct error *error)
{
    struct heap *heap = inspection->heap;
    assert(heap->parts & PART_FINALIZERS);
    const struct shortest_paths *reachable = inspection_shortest_paths(inspection, error);
    if (!reachable)
        return false;
    native_owners_measure(inspection->heap_bytes);
    const struct graph *graph = inspection->graph;
    struct tally *by_type = memory_new(heap->types.count, sizeof *by_type);
    VECTOR_EACH(finalizer, &heap->finalizers) {
        node_t node = graph_node(graph, finalizer->object);
        if (node != NO_NODE &&
            (finalizer->state == FINALIZER_READY || !shortest_paths_reach(reachable, node)))
            tally_add(&by_type[graph->types[node]],
                      (struct tally){1, (uint64_t)finalizer->native_kib * KIB});
    }
    *owners = (struct class_tally){0};
    for (size_t i = 0; i < heap->types.count; i++)
        if (by_type[i].bytes > max_u64(owners->tally.bytes, native_bytes / LEAST_SHARE))
            *owners = (struct class_tally){heap->types.items[i]->name, by_type[i]};
    owners->tally.bytes = min_u64(owners->tally.bytes, native_bytes);
    free(by_type);
    return true;
}
